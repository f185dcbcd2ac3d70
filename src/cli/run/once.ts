import type { BuildOptions } from "../../builds.ts";
import { launchCommand } from "../../plugins/vm/index.ts";
import { RunningProgram } from "../../toolchain/running-program.ts";
import type { OutputFlags } from "../build-flags.ts";
import { reportedBuild } from "../reported-build.ts";
import { onSignals } from "./signals.ts";

/** Builds the program, stands in for it until it ends, and gives its exit status. */
export async function runOnce(
  options: BuildOptions,
  args: readonly string[],
  flags: OutputFlags,
): Promise<number> {
  const result = await reportedBuild(options, { ...flags, quiet: true });
  const program = new RunningProgram([...launchCommand(result), ...args], "inherit");
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || program.signal(name));
  return program.ended.finally(stop);
}
