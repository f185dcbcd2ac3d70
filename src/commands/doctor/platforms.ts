import {
  type AppConfig,
  type AppConfigOptions,
  accepts,
  loadPlatformConfig,
  PLAIN_WEB,
  untransformed,
  unwired,
} from "../../flutter/app-config.ts";
import { mayIgnore } from "../../flutter/ignored-settings.ts";
import { platformsOf, roleIn } from "../../flutter/wiring/index.ts";
import { flutterModule } from "../../flutter/wiring/module.ts";
import { NO_ROLE, type Role } from "../../flutter/wiring/platform.ts";
import { web } from "../../flutter/wiring/web.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";

/**
 * Whether a plain release build gets a feature. It is `missing` if the config asks for it in vain, and `guarded` if
 * such a build fails instead.
 */
export interface Status {
  readonly state: "on" | "off" | "missing" | "guarded";
  readonly reason: string;
  readonly fix?: string;
}

export interface PlatformFinding {
  readonly name: string;
  readonly transforms: Status;
  readonly compression: Status;
}

/** What stands in the way on this machine, whatever the app's projects say. */
export interface Obstacles {
  readonly transforms: Problem | undefined;
  /** A platform that cannot be compressed has no key. */
  readonly compression: Readonly<Record<string, Problem | undefined>>;
}

const NO_TRANSFORMS: Status = { state: "off", reason: "The config has none." };

/** For each platform of a Flutter app, what `flutter build` and the IDEs get when they are started without dart-build. */
export async function examinePlatforms(
  root: string,
  given: AppConfigOptions,
  obstacles: Obstacles,
): Promise<PlatformFinding[]> {
  const findings: PlatformFinding[] = [];
  for (const name of platformsOf(root)) {
    const app = await loadPlatformConfig(root, "release", name, given);
    findings.push(examinePlatform(root, name, app, obstacles));
  }
  return findings;
}

function examinePlatform(root: string, name: string, app: AppConfig, obstacles: Obstacles): PlatformFinding {
  try {
    if (name === "module") return examineModule(root, app, obstacles);
    const role = roleIn(root, name) ?? NO_ROLE;
    return {
      name,
      transforms:
        name === "web" ? transformsOnWeb(root, app, obstacles) : transformsIn(name, role, app, obstacles),
      compression: compressionIn(name, role, app, obstacles),
    };
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    return { name, transforms: missing(error.diagnostic), compression: missing(error.diagnostic) };
  }
}

function examineModule(root: string, app: AppConfig, { transforms: obstacle }: Obstacles): PlatformFinding {
  const only = "A host app's build follows the config only if the host names dart-build's starter.";
  const guard: Status = flutterModule.isInstalled(root)
    ? { state: "guarded", reason: `${only} Any other fails.` }
    : { state: "missing", reason: `${only} The module is unguarded.`, fix: 'Run "dart-build init --wire".' };
  const isRequired = app.compress && !mayIgnore(app, "compress");
  return {
    name: "module",
    transforms: app.transforms.length === 0 ? NO_TRANSFORMS : obstacle ? missing(obstacle) : guard,
    compression: {
      state: isRequired ? "missing" : "off",
      reason: "A host app's build has no step that compresses.",
      ...(isRequired && { fix: 'Put allowIgnored: ["compress"] in the config.' }),
    },
  };
}

function transformsIn(name: string, role: Role, app: AppConfig, { transforms }: Obstacles): Status {
  if (app.transforms.length === 0) return NO_TRANSFORMS;
  if (role.compiles)
    return transforms ? missing(transforms) : { state: "on", reason: app.transforms.join(", ") };
  const gap = unwired(name);
  if (accepts(app, gap)) return { state: "off", reason: `${gap.reason}, and the config accepts that.` };
  return missing(untransformed(app, gap) as Problem);
}

function transformsOnWeb(root: string, app: AppConfig, { transforms }: Obstacles): Status {
  if (app.transforms.length === 0) return NO_TRANSFORMS;
  if (transforms) return missing(transforms);
  const only = `Only "dart-build flutter build web" has: ${app.transforms.join(", ")}.`;
  if (accepts(app, PLAIN_WEB))
    return { state: "off", reason: `${only} The config lets a plain build go without them.` };
  if (web.isInstalled(root)) return { state: "guarded", reason: `${only} A plain build fails.` };
  return {
    state: "missing",
    reason: `${only} The web is unguarded, so a plain build ships without them.`,
    fix: 'Run "dart-build init --wire".',
  };
}

function compressionIn(name: string, role: Role, app: AppConfig, { compression }: Obstacles): Status {
  if (name === "web") return { state: "off", reason: "Flutter cannot load a compressed app on the web." };
  const isRequired = app.compress && !mayIgnore(app, "compress");
  if (!Object.hasOwn(compression, name)) {
    const reason = `Flutter cannot load a compressed app on ${name}.`;
    const fix = `Put allowIgnored: ["compress:${name}"] in the config.`;
    return isRequired ? { state: "missing", reason, fix } : { state: "off", reason };
  }
  if (!app.compress && role.compresses !== "always")
    return { state: "off", reason: "The config does not ask for it." };
  if (role.compresses === "never")
    return {
      state: isRequired ? "missing" : "off",
      reason: "The project is not wired in.",
      fix: 'Run "dart-build init --wire".',
    };
  const obstacle = compression[name];
  if (obstacle) return missing(obstacle);
  return {
    state: "on",
    reason: role.compresses === "always" ? "by the project's own step" : "by the config",
  };
}

function missing({ message, hint }: Problem): Status {
  return { state: "missing", reason: message, fix: hint };
}
