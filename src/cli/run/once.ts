import type { BuildOptions } from "../../config/schema.ts";
import { RunningProgram } from "../../toolchain/running-program.ts";
import type { OutputFlags } from "../build-flags.ts";
import { interruptible } from "../interrupt.ts";
import { commandOf, quietBuild, refuseFlutter } from "./build.ts";
import { onSignals } from "./signals.ts";

/** Builds the program, stands in for it until it ends, and gives its exit status. */
export async function runOnce(
  options: BuildOptions,
  args: readonly string[],
  flags: OutputFlags,
): Promise<number> {
  refuseFlutter(options);
  const result = await interruptible((signal) => quietBuild({ ...options, signal }, flags));
  const program = new RunningProgram([...commandOf(result), ...args], "inherit");
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || program.signal(name));
  return program.ended.finally(stop);
}
