import { resolve } from "node:path";
import { type BuildOptions, outline } from "../builds.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Config } from "../config/schema.ts";
import { findDefaultFlavor } from "../dart/project/default-flavor.ts";
import type { HideStringsOptions } from "../plugins/transforms/hide-strings/index.ts";
import type { Diagnostic, Problem } from "../system/diagnostics/diagnostic.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { digestData, hashFile } from "../system/digest.ts";
import { isFile } from "../system/files/paths.ts";
import { codeDigest, manualPage } from "../system/installation.ts";
import type { Mode } from "../targets/target.ts";
import { type Ignored, ignoredByCompiler, ignoredByStep, ignoredOnWeb } from "./ignored-settings.ts";
import { platformOf, targetOf } from "./platforms.ts";
import { isDigest, makeStamp } from "./starter.ts";
import { type StepSettings, stepSettingsOf } from "./step-settings.ts";

/** What a Flutter app's config asks of a build that Flutter drives. */
export interface AppConfig {
  readonly options: ResolvedOptions;
  readonly config: Config;
  /** Such as `ios`. */
  readonly platform: string;
  readonly step: StepSettings;
  /** What Flutter's own step cannot do, whatever it is told. */
  readonly ignored: readonly Ignored[];
  /** What is also lost if Flutter's step does not compile through dart-build. */
  readonly needsCompiler: readonly Ignored[];
  /** Whether generators or other plugins have work to do before a compile. */
  readonly prepares: boolean;
  /** Whether the config may be another one on another platform. */
  readonly readsTargets: boolean;
  /** The names of the plugins that change the kernel. */
  readonly transforms: readonly string[];
  /** The texts that must not ship, as each use of `hide-strings` lists them. */
  readonly forbidden: readonly (readonly string[])[];
  readonly compress: boolean;
  /** The value of the define `STAMP`. Without a config there is none, and Flutter needs no starter. */
  readonly stamp: string | undefined;
}

/** A config may be a function of the entry point, the flavor and the targets, so they are those of the build. */
export type AppConfigOptions = Pick<
  BuildOptions,
  "config" | "env" | "flutterSdk" | "entry" | "flavor" | "targets" | "format"
>;

const DEFAULT_ENTRY = "lib/main.dart";

const GENERATORS = ["generate", "build-runner", "stale-outputs"];

/** The config for one of Flutter's platforms. The web has two compilers, and gets what the config asks of either. */
export async function loadPlatformConfig(
  root: string,
  mode: Mode,
  platform: string | undefined,
  given: AppConfigOptions = {},
): Promise<AppConfig> {
  if (platform !== "web")
    return loadAppConfig(root, mode, { ...given, targets: platform ? [targetOf(platform)] : undefined });
  const js = await loadAppConfig(root, mode, { ...given, targets: ["web-js"], format: "js" });
  const wasm = await loadAppConfig(root, mode, { ...given, targets: ["web-wasm"], format: "wasm" });
  const isRepeatable = [js, wasm].every(({ stamp }) => isDigest(stamp));
  return {
    ...js,
    ignored: [...new Map([...js.ignored, ...wasm.ignored].map((each) => [each.name, each])).values()],
    transforms: [...new Set([...js.transforms, ...wasm.transforms])],
    forbidden: [...js.forbidden, ...wasm.forbidden],
    stamp: js.stamp && makeStamp(digestData([js.stamp, wasm.stamp]), isRepeatable),
  };
}

export async function loadAppConfig(
  root: string,
  mode: Mode,
  given: AppConfigOptions = {},
): Promise<AppConfig> {
  const { env = process.env, config = env.DART_BUILD_CONFIG || undefined } = given;
  const planned = await outline({
    ...given,
    cwd: root,
    project: root,
    entry: given.entry || DEFAULT_ENTRY,
    mode,
    targets: given.targets ?? [targetOf()],
    format: given.format ?? "bundle",
    // Flutter fetches a platform's tools only as it builds, so none may be asked for.
    until: "kernel",
    config,
    env,
  });
  const { options, files, reads, readsTargets, transforms, tapping } = planned;
  const platform = platformOf(options.targets[0] as string);
  const hasDefaultEntry = options.entry === resolve(root, DEFAULT_ENTRY);
  const defaultFlavor = findDefaultFlavor(root)?.flavor;
  const othersIn = (hook: Parameters<typeof tapping>[0]): string[] =>
    tapping(hook).flatMap(({ name, builtIn }) => (builtIn ? [] : name));
  const names = [...new Set([...transforms.map(({ plugin }) => plugin), ...othersIn("compileKernel")])];
  const digest = digestData([
    codeDigest,
    files.filter(isFile).map((file) => hashFile(file)),
    reads ?? null,
    options.defines,
    transforms.map(({ plugin, cacheKey }) => [plugin, cacheKey ?? null]),
  ]);
  // Only a cacheKey promises that a plugin does the same again. Any other may read the clock, or the repository.
  const isKeyed = (name: string): boolean =>
    transforms.some(({ plugin, cacheKey }) => plugin === name && cacheKey !== undefined);
  const isRepeatable =
    reads !== undefined && [...names, ...othersIn("run"), ...othersIn("toolArgs")].every(isKeyed);
  const tellsPlatform = given.targets && (readsTargets || planned.hasOwnPlugins);
  return {
    options,
    config: planned.config,
    platform,
    step: stepSettingsOf(planned, root),
    ignored:
      platform === "web"
        ? ignoredOnWeb(planned, defaultFlavor)
        : ignoredByStep(planned, platform, { flavor: given.flavor, defaultFlavor, hasDefaultEntry }),
    needsCompiler: ignoredByCompiler(planned),
    prepares: tapping("run").some(({ name, builtIn }) => !builtIn || GENERATORS.includes(name)),
    readsTargets,
    transforms: names,
    forbidden: tapping("verify")
      .filter(({ name, builtIn }) => builtIn && name === "hide-strings" && mode !== "debug")
      .map((plugin) => (plugin.options as HideStringsOptions).forbid ?? []),
    compress: tapping("genSnapshot").some(({ name, builtIn }) => builtIn && name === "compress"),
    stamp: options.configFile && makeStamp(digest, isRepeatable, tellsPlatform ? platform : undefined),
  };
}

/** A way of building in which the transforms cannot run. */
export interface Gap {
  /** As `allowUntransformed` spells it. */
  readonly name: string;
  readonly reason: string;
  /** What would bring the transforms in, if anything can. */
  readonly remedy?: string;
}

export const PLAIN_WEB: Gap = {
  name: "web",
  reason: 'A plain "flutter build web" compiles without dart-build',
  remedy: 'Build with "dart-build flutter build web".',
};

/** The guard cannot tell these two commands apart. */
export const PLAIN_DEBUG_WEB: Gap = {
  name: "web",
  reason: 'A plain "flutter build web --debug", or "flutter run" in a browser, compiles without dart-build',
  remedy:
    'Use "dart-build flutter build web", or "dart-build flutter run" with --profile, --release or --wasm.',
};

export const DEBUG_WEB: Gap = {
  name: "web",
  reason: "For a browser, Flutter compiles debug runs and tests in a way that takes no transforms",
  remedy: "Run the app with --profile, --release or --wasm, and tests without a browser.",
};

/** Reloads come from Flutter's own resident compiler, which no native project can configure. */
const RELOAD: Gap = {
  name: "reload",
  reason: 'Under a plain "flutter run", hot reload and restart compile without dart-build',
  remedy: `Use "dart-build flutter run", or give the IDE the arguments in ${manualPage("integration.md")}.`,
};

type Configured = Pick<AppConfig, "options" | "transforms">;

export function accepts({ options }: Pick<AppConfig, "options">, gap: Gap): boolean {
  return options.allowUntransformed?.includes(gap.name) ?? false;
}

/** What is wrong with building through `gap`, unless nothing would be lost or the config accepts the loss. */
export function untransformed(config: Configured, gap: Gap): Problem | undefined {
  if (config.transforms.length === 0 || accepts(config, gap)) return undefined;
  return {
    code: "transforms-not-applied",
    message: `${gap.reason}, so the app would lack the work of: ${config.transforms.join(", ")}.`,
    hint: `${gap.remedy ? `${gap.remedy} ` : ""}To go on without it, put allowUntransformed: ["${gap.name}"] in the config.`,
  };
}

export function refuseUntransformed(config: Configured, gap: Gap): void {
  const problem = untransformed(config, gap);
  if (problem) throw new UsageError(problem);
}

/** The debug app itself has the transforms, and a native build cannot tell whether a reload will follow. */
export function reloadWarnings(config: Configured): Diagnostic[] {
  const problem = untransformed(config, RELOAD);
  return problem ? [{ ...problem, code: "transforms-at-risk", severity: "warning" }] : [];
}

/** A native build in which Flutter compiles with its own compiler. */
export function unwired(platform: string): Gap {
  return {
    name: platform,
    reason: `Flutter's own step compiles for ${platform} without dart-build`,
    remedy: 'Run "dart-build init --wire", or build with "dart-build flutter".',
  };
}
