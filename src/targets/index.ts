import { MissingToolError, UsageError } from "../diagnostics/diagnostic.ts";
import { suggest } from "../diagnostics/suggest.ts";
import { dartHost } from "./dart.ts";
import type { Format, Mode, Target } from "./target.ts";

export const hostTargetName: string = dartHost.name;

/** The targets of a Flutter project or of a plain Dart package. */
export function targetsFor(_flutter: boolean): readonly Target[] {
  return [dartHost];
}

export function findTarget(name: string, flutter: boolean): Target {
  const targets = targetsFor(flutter);
  const target = targets.find((candidate) => candidate.name === name);
  if (target) return target;
  throw new UsageError({
    code: "target-unknown",
    message: `There is no target "${name}".`,
    hint: suggest(
      name,
      targets.map((candidate) => candidate.name),
    ),
  });
}

/** The format to build, given the one that was asked for, if any. */
export function chooseFormat(target: Target, mode: Mode, wanted: Format | undefined): Format {
  const formats = target.formats[mode];
  if (!formats && target.embedder === "dart") {
    throw new MissingToolError({
      code: "profile-needs-flutter",
      message: "A profile build needs Flutter's tools, and this is a plain Dart package.",
      hint: 'The Dart SDK has no profiling AOT runtime. Use "release", or run a "debug" build with "dart --observe".',
    });
  }
  if (!formats) {
    throw new UsageError({
      code: "mode-unsupported",
      message: `${target.name} has no ${mode} mode.`,
      hint: `Build it in ${Object.keys(target.formats).join(" or ")} mode.`,
    });
  }
  if (wanted === undefined || formats.includes(wanted)) return wanted ?? formats[0];
  throw new UsageError({
    code: "format-unsupported",
    message: `A ${mode} build for ${target.name} cannot have the format "${wanted}".`,
    hint: `Choose from: ${formats.join(", ")}.`,
  });
}
