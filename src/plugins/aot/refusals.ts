import type { Build } from "../../core/build.ts";
import { MissingToolError, type Problem, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { genSnapshotProblem } from "../../targets/tools.ts";
import type { AotSettings } from "./options.ts";

type Setting = Pick<Build, "target" | "options" | "sdks" | "precompiled">;

/** Why gen_snapshot cannot run, if this build needs it. */
export function lacksGenSnapshot({ target, options, sdks, precompiled }: Setting): Problem | undefined {
  if (!precompiled || options.fromSnapshot || options.until === "kernel") return undefined;
  return genSnapshotProblem(target, sdks, options.mode, options.remoteExecutor);
}

/** Stops a build that has no gen_snapshot, and says what can be done without one. A dry run only gets the problem. */
export function requireGenSnapshot(build: Setting): Problem | undefined {
  const { target, options } = build;
  const problem = lacksGenSnapshot(build);
  if (!problem || options.dryRun) return problem;
  const hint = `${problem.hint}
These work here:
  --until kernel          compile and tree-shake the app for ${target.os}
  --from-snapshot <file>  assemble and package a snapshot that was made elsewhere
  --dry-run               print every command
  --gen-snapshot <file>   use a gen_snapshot for ${target.name} that runs on this machine`;
  throw new MissingToolError({ ...problem, hint });
}

/** Options that cannot all be honoured. */
export function checkOptions(settings: AotSettings, build: Build): void {
  const { format, mode, options, target, sdks } = build;
  if (settings.route === "assembly" && build.precompiled)
    requireSystemLoader(build, 'Use the route "direct"');
  if (options.fromSnapshot) {
    if (!build.precompiled)
      throw conflict(
        `A ${mode} build in the format "${format}" has no snapshot.`,
        "Use a release or profile build with --from-snapshot.",
      );
    if (options.until === "kernel")
      throw conflict("--from-snapshot starts after the kernel.", "Leave out --until kernel.");
  }
  // One config serves every mode, so a debug build passes over these.
  const hiding = settings.obfuscate ? "obfuscate" : settings.splitDebugInfo && "splitDebugInfo";
  if (hiding && mode !== "debug" && !build.precompiled && !build.takenOver && target.embedder !== "browser")
    throw conflict(
      `The format "${format}" has no machine code and keeps every name, so "${hiding}" cannot be applied.`,
      `Use --format exe or aot, or leave "${hiding}" out of this build.`,
    );
  const delegated = format === "exe" && target.runsHere && options.exeWriter === "dart-compile";
  if (delegated && target.genSnapshot(sdks, mode).command !== sdks.dart.genSnapshot.command)
    throw conflict(
      '"dart compile exe" writes this executable, and uses only its own gen_snapshot.',
      "Use --format aot.",
    );
}

export function requireSystemLoader({ target, format }: Build, remedy: string): void {
  if (target.loader(format) === "system") return;
  const otherFormat = target.loader("aot") === "system" ? ", or build with --format aot" : "";
  throw new UsageError({
    code: "route-unsupported",
    message: `Assembly makes a library for the system's loader, and ${format === "exe" ? "an executable" : target.name} uses Dart's own.`,
    hint: `${remedy}${otherFormat}.`,
  });
}

function conflict(message: string, hint: string): UsageError {
  return new UsageError({ code: "option-invalid", message, hint });
}
