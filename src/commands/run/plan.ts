import { resolve } from "node:path";
import type { BuildOptions } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { RUN_SUBFOLDER } from "../../output/place.ts";
import { serviceFlags } from "../../plugins/vm/index.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { mergeVariables } from "../../system/processes/environment.ts";
import type { Format } from "../../targets/target.ts";

export interface RunRequest {
  readonly release?: boolean;
  /** Serve the VM's protocol, on `observePort` or any free port. */
  readonly observe?: boolean;
  readonly observePort?: string;
  readonly vmFlag?: readonly string[];
}

/** What to build, and how to start it. */
export interface RunPlan {
  readonly options: BuildOptions;
  readonly vmFlags: readonly string[];
  /** Whether those start the VM service. */
  readonly isObserved: boolean;
}

/** @param scratch In a folder of its own, it replaces no build's output, and no other run can replace it. */
export function planRun(given: BuildOptions, request: RunRequest, scratch: string): RunPlan {
  const { entry } = given;
  const { release, observe, observePort = "0", vmFlag = [] } = request;
  if (entry !== undefined && !entry.endsWith(".dart"))
    throw usage(
      `"${entry}" is not a Dart file.`,
      `To pass it to the program, put it after two dashes: dart-build run -- ${entry}`,
    );
  // Said before the rest, since the formats of `run` would only give a puzzling message there.
  if (isInFlutterProject(resolve(entry ?? "_", ".."))) {
    throw new UsageError({
      code: "run-needs-flutter",
      message: "This is a Flutter app, which only Flutter's own tool can start.",
      hint: 'Use "dart-build flutter run", which applies the transforms too.',
    });
  }
  const format: Format = given.format ?? (release ? "aot" : "kernel");
  const isCompiled = format === "aot" || format === "exe";
  if (observe && isCompiled)
    throw usage(
      "The runtime of a compiled program has no VM service to observe.",
      "Leave out --release and --format.",
    );
  if (!/^\d+$/.test(observePort) || Number(observePort) > 65535)
    throw usage(`"${observePort}" is not a port.`, "Give --observe-port a number up to 65535.");
  if (vmFlag.length > 0 && format === "exe")
    throw usage("An executable passes every argument on to the program.", "Use --format aot with --vm-flag.");
  const stray = vmFlag.find((flag) => !/^-./.test(flag) || flag === "--");
  if (stray !== undefined)
    throw usage(
      `The VM would take "${stray}" for the program.`,
      "Write a flag and its value as one word: --vm-flag=--old_gen_heap_size=512",
    );
  return {
    options: {
      ...given,
      mode: release || isCompiled ? "release" : "debug",
      format,
      // An empty list overrides the config's, and means the default: one program, for this machine.
      entries: [],
      targets: [],
      out: given.out ?? scratch,
      subfolder: given.out ? undefined : RUN_SUBFOLDER,
      env: mergeVariables(process.env, { DART_BUILD_SMOKE_TEST: "0" }),
    },
    vmFlags: [...(observe ? serviceFlags(Number(observePort)) : []), ...vmFlag],
    isObserved: observe === true,
  };
}

function usage(message: string, hint: string): UsageError {
  return new UsageError({ code: "usage", message, hint });
}
