import { resolve } from "node:path";
import type { AppConfig } from "../app-config.ts";
import type { FlutterCommandLine } from "./command-line.ts";

/** The commands that compile to machine code, and so have flags for obfuscation, symbols and icons. */
const PRECOMPILES =
  /^build (apk|appbundle|aar|ios|ipa|macos|linux|windows|ios-framework|macos-framework|swift-package)$/;
const TAKES_FLAVOR = /^(run|test|drive|build (apk|appbundle|aar|ipa|swift-package|ios|ios-framework|macos))$/;
const TAKES_TARGET = /^(run|drive|attach|build (?!aar$).+)$/;

export function precompiles({ command }: FlutterCommandLine): boolean {
  return PRECOMPILES.test(command);
}

/** The config's entry point and flavor, unless the command line names its own. */
export function choiceFlags(line: FlutterCommandLine, { config, options }: AppConfig): string[] {
  const { command, entry, flavor, isForWeb } = line;
  return [
    config.entry &&
      !entry &&
      TAKES_TARGET.test(command) &&
      `--target=${resolve(options.baseDir, config.entry)}`,
    config.flavor && !flavor && TAKES_FLAVOR.test(command) && !isForWeb && `--flavor=${config.flavor}`,
  ].filter((flag) => typeof flag === "string");
}

/** The flags and variables by which this command takes the settings of Flutter's step. */
export function stepArguments(
  line: FlutterCommandLine,
  { step, options }: AppConfig,
): { flags: string[]; env: Record<string, string> } {
  const only = (...flags: (string | false | undefined)[]): string[] =>
    flags.filter((flag) => typeof flag === "string");
  const icons = step.keepIcons && "--no-tree-shake-icons";
  if (line.command === "build web") {
    const { buildName, buildNumber } = options;
    const version = [
      buildName && `--build-name=${buildName}`,
      buildNumber && `--build-number=${buildNumber}`,
    ];
    const minify = step.obfuscate ? ["--minify-js", "--minify-wasm"] : [];
    const level = line.mode !== "debug" && options.optimize === "quick" && "--optimization-level=1";
    return { flags: only(icons, ...version, ...minify, level), env: {} };
  }
  const extraFlag = (flags: readonly string[]): string | false =>
    flags.length > 0 && `--extra-gen-snapshot-options=${flags.join(",")}`;
  if (precompiles(line)) {
    const symbols = step.splitDebugInfo && `--split-debug-info=${step.splitDebugInfo}`;
    return {
      flags: only(step.obfuscate && "--obfuscate", symbols, icons, extraFlag(step.genSnapshotFlags)),
      env: {},
    };
  }

  // "run" and "drive" have no --obfuscate. They ship nothing, so the symbols may stay in the app.
  const extra = only(step.obfuscate && "--obfuscate", ...step.genSnapshotFlags);
  if (extra.length === 0 || line.isForWeb) return { flags: [], env: {} };
  if (line.command !== "drive") return { flags: only(line.command === "run" && extraFlag(extra)), env: {} };
  const value = extra.join(",");
  return {
    flags: [`--android-project-arg=extra-gen-snapshot-options=${value}`],
    env: { FLUTTER_XCODE_EXTRA_GEN_SNAPSHOT_OPTIONS: value, EXTRA_GEN_SNAPSHOT_OPTIONS: value },
  };
}

/** Flutter's own `pub get` takes neither setting. After this one, it finds the packages up to date. */
export function pubGetArguments(line: FlutterCommandLine, { options }: AppConfig): string[] | undefined {
  const flags = [
    ...(options.offline ? ["--offline"] : []),
    ...(options.enforceLockfile ? ["--enforce-lockfile"] : []),
  ];
  const runsPub = !line.has("--no-pub") && !["attach", "assemble"].includes(line.command);
  return runsPub && flags.length > 0 ? ["pub", "get", ...flags] : undefined;
}

export function defineFlags(defines: Readonly<Record<string, string>>): string[] {
  return Object.entries(defines).flatMap(([key, value]) => ["--dart-define", `${key}=${value}`]);
}
