import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { BuildOptions, BuildResult } from "../builds.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Problem } from "../system/diagnostics/diagnostic.ts";
import { findTarget } from "../targets/index.ts";
import type { Mode } from "../targets/target.ts";
import { loadAppConfig, reloadWarnings, untransformed, unwired } from "./app-config.ts";
import { refuseIgnored } from "./ignored-settings.ts";
import { mirror } from "./mirror.ts";
import { type FlutterSettings, optionsFrom } from "./settings.ts";
import { starterPath } from "./starter.ts";
import { changesTo, type SettingChanges } from "./step-settings.ts";
import { keepSymbols } from "./symbols.ts";

export interface GradleTask extends Pick<BuildOptions, "out" | "compress" | "compression" | "optimize"> {
  readonly mode: Mode;
  readonly targets: readonly string[];
  /** Where Flutter's task would leave its outputs. */
  readonly intermediates: string;
}

/** Does the work of Flutter's compile task. `resources/gradle/dart-build.gradle` calls it. */
export async function buildForGradle(
  { intermediates, ...task }: GradleTask,
  env: FlutterSettings,
  build: (options: BuildOptions) => Promise<BuildResult>,
): Promise<BuildResult> {
  const result = await build({ ...optionsFrom(env, process.cwd(), env.FLAVOR || undefined), ...task });
  install(result.targets[0]?.directory as string, task.targets, resolve(intermediates));
  return result;
}

/** What the script must know to run Flutter's own task with the config. */
export interface TaskSettings extends Pick<ResolvedOptions, "compression"> {
  readonly starter: string;
  readonly stamp: string | undefined;
  readonly compress: boolean;
  readonly changes: SettingChanges;
  /** Why the task must not run without the starter. */
  readonly refusal: string | undefined;
  /** Shown in a debug build if Flutter's tool was started without the starter. */
  readonly reloadWarning: string | undefined;
}

export async function settingsForGradle(
  mode: Mode,
  targets: readonly string[],
  env: FlutterSettings,
): Promise<TaskSettings> {
  const build = { targets, entry: env.FLUTTER_TARGET, flavor: env.FLAVOR || undefined };
  const app = await loadAppConfig(process.cwd(), mode, build);
  refuseIgnored(app, app.ignored);
  await keepSymbols(app, process.cwd(), env.SPLIT_DEBUG_INFO);
  const { stamp, compress, options } = app;
  const format = (problem: Problem | undefined): string | undefined =>
    problem && `${problem.message} ${problem.hint} [${problem.code}]`;
  return {
    starter: starterPath,
    stamp,
    compress,
    changes: changesTo(env, app.step),
    compression: options.compression,
    refusal: format(untransformed(app, unwired("android"))),
    reloadWarning: mode === "debug" ? format(reloadWarnings(app)[0]) : undefined,
  };
}

/** Flutter's later tasks rename `<abi>/app.so` to `libapp.so`, and take the other libraries from `native_assets`. */
function install(built: string, targets: readonly string[], intermediates: string): void {
  mirror(join(built, "flutter_assets"), join(intermediates, "flutter_assets"));
  rmSync(join(intermediates, "native_assets"), { recursive: true, force: true });
  for (const target of targets) {
    const library = join(built, findTarget(target, true).layout?.library as string);
    const abi = basename(dirname(library));
    rmSync(join(intermediates, abi), { recursive: true, force: true });
    for (const name of existsSync(dirname(library)) ? readdirSync(dirname(library)) : []) {
      const place =
        name === basename(library) ? join(abi, "app.so") : join("native_assets/jniLibs/lib", abi, name);
      mirror(join(dirname(library), name), join(intermediates, place));
    }
  }
}
