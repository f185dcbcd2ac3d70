import { MissingToolError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { suggest } from "../system/diagnostics/suggest.ts";
import { type Cpu, hostCpu } from "../system/host.ts";
import { dartTargets, hostTarget } from "./dart.ts";
import { flutterTargets } from "./flutter.ts";
import { type Format, genSnapshotAt, type Mode, type Target } from "./target.ts";
import { webTargets } from "./web.ts";

export const hostTargetName: string = hostTarget(hostCpu);

/** The targets of a Flutter project or of a plain Dart package. The Dart SDK's CPU decides which one runs here. */
export function targetsFor(flutter: boolean, sdkCpu: Cpu = hostCpu): readonly Target[] {
  if (flutter) return [...flutterTargets(sdkCpu), ...webTargets];
  const own = dartTargets(sdkCpu);
  // Without Flutter's platform libraries, only the release pipeline can be followed.
  const borrowed = flutterTargets(sdkCpu)
    .filter(({ name }) => !own.some((target) => target.name === name))
    .map((target): Target => ({ ...target, formats: { release: target.formats.release } }));
  return [...own, ...webTargets, ...borrowed];
}

/** A path for every target, or one for each by name. */
export type ToolPaths = string | Readonly<Record<string, string>>;

/** The user's own tools, in place of the SDK's. */
export interface ConfiguredTools {
  readonly genSnapshot?: ToolPaths | undefined;
  readonly runtime?: ToolPaths | undefined;
}

export function findTarget(name: string, flutter: boolean, sdkCpu?: Cpu): Target {
  return targetNamed(name, targetsFor(flutter, sdkCpu));
}

export function chooseTargets(
  names: readonly string[],
  known: readonly Target[],
  tools: ConfiguredTools,
): Target[] {
  const chosen = names.map((name) => withTools(targetNamed(name, known), tools));
  // A misspelt name would otherwise fall back to the SDK's tool without a word.
  for (const paths of [tools.genSnapshot, tools.runtime])
    if (typeof paths === "object") for (const name of Object.keys(paths)) targetNamed(name, known);
  return chosen;
}

export function withTools(target: Target, tools: ConfiguredTools): Target {
  const [compiler, runtime] = [tools.genSnapshot, tools.runtime].map((paths) =>
    typeof paths === "object" ? paths[target.name] : paths,
  );
  return {
    ...target,
    ...(compiler && { genSnapshot: () => genSnapshotAt(compiler) }),
    ...(runtime && { runtime: () => runtime }),
  };
}

function targetNamed(name: string, targets: readonly Target[]): Target {
  const target = targets.find((candidate) => candidate.name === name);
  if (target) return target;
  const names = targets.map((candidate) => candidate.name);
  const family = names.filter((candidate) => candidate.startsWith(`${name}-`));
  throw new UsageError({
    code: "target-unknown",
    message: `There is no target "${name}".`,
    hint: family.length > 0 ? `Choose from: ${family.join(", ")}.` : suggest(name, names),
  });
}

/** The format to build, given the one that was asked for, if any. */
export function chooseFormat(target: Target, mode: Mode, wanted: Format | undefined): Format {
  const formats = target.formats[mode];
  if (!formats) throw missingMode(target, mode);
  if (wanted === undefined || formats.includes(wanted)) return wanted ?? formats[0];
  throw new UsageError({
    code: "format-unsupported",
    message: `A ${mode} build for ${target.name} cannot have the format "${wanted}".`,
    hint: `Choose from: ${formats.join(", ")}.`,
  });
}

function missingMode(target: Target, mode: Mode): Error {
  const withFlutter = targetsFor(true).find(({ name }) => name === target.name);
  if (target.simulator && mode !== "debug") {
    return new UsageError({
      code: "mode-unsupported",
      message: `${target.name} has no ${mode} mode: the simulator's engine runs only debug builds.`,
      hint: "Build it in debug mode, or build for a device with --target ios-arm64.",
    });
  }
  if (mode === "profile") {
    return new MissingToolError({
      code: "profile-needs-flutter",
      message: "A profile build needs Flutter's tools, and this is a plain Dart package.",
      hint: 'The Dart SDK has no profiling AOT runtime. Use "release", or run a "debug" build with "dart --observe".',
    });
  }
  return new UsageError({
    code: "mode-unsupported",
    message: `A ${mode} build for ${target.name} is for Flutter's engine, and this is a plain Dart package.`,
    hint: `Build a Flutter project${withFlutter?.formats.release ? ", or use release mode" : ""}.`,
  });
}
