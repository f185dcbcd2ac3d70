import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type AppConfig,
  type AppConfigOptions,
  accepts,
  loadAppConfig,
  targetsOf,
  untransformed,
  unwired,
  WEB,
} from "../../flutter/app-config.ts";
import { mayIgnore } from "../../flutter/ignored-settings.ts";
import { nativePlatforms, roleIn } from "../../flutter/wiring/index.ts";
import { NO_ROLE, type Role } from "../../flutter/wiring/platform.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";

/** Whether a plain release build gets a feature. It is `missing` if the config asks for it in vain. */
export interface Status {
  readonly state: "on" | "off" | "missing";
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

/** For each platform of a Flutter app, what `flutter build` and the IDEs get when they are started without dart-build. */
export async function examinePlatforms(
  root: string,
  given: AppConfigOptions,
  obstacles: Obstacles,
): Promise<PlatformFinding[]> {
  const findings: PlatformFinding[] = [];
  for (const name of [...nativePlatforms(root), ...(existsSync(join(root, "web")) ? [WEB.name] : [])]) {
    const app = await loadAppConfig(root, "release", { ...given, targets: targetsOf(name) });
    findings.push(examinePlatform(root, name, app, obstacles));
  }
  return findings;
}

function examinePlatform(root: string, name: string, app: AppConfig, obstacles: Obstacles): PlatformFinding {
  try {
    const role = roleIn(root, name) ?? NO_ROLE;
    return {
      name,
      transforms: transformsIn(name, role, app, obstacles),
      compression: compressionIn(name, role, app, obstacles),
    };
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    return { name, transforms: missing(error.diagnostic), compression: missing(error.diagnostic) };
  }
}

function transformsIn(name: string, role: Role, app: AppConfig, { transforms }: Obstacles): Status {
  if (app.transforms.length === 0) return { state: "off", reason: "The config has none." };
  if (role.compiles)
    return transforms ? missing(transforms) : { state: "on", reason: app.transforms.join(", ") };
  const gap = name === WEB.name ? WEB : unwired(name);
  if (accepts(app, gap)) return { state: "off", reason: `${gap.reason}, and the config accepts that.` };
  return missing(untransformed(app, gap) as Problem);
}

function compressionIn(name: string, role: Role, app: AppConfig, { compression }: Obstacles): Status {
  if (name === WEB.name) return { state: "off", reason: "Flutter cannot load a compressed app on the web." };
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
