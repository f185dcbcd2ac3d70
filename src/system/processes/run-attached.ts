import { type OutputListener, RunningProgram } from "./running-program.ts";
import { onSignals } from "./signals.ts";

/** Hands a program the terminal and the signals, and gives its exit status as a shell would. */
export async function runAttached(
  argv: readonly string[],
  env: Readonly<Record<string, string>>,
  cwd?: string,
  onOutput?: OutputListener,
): Promise<number> {
  // Listen first: the program may be at work, and be answered with a signal, before `spawn` has returned.
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || program.signal(name));
  let program: RunningProgram;
  try {
    program = new RunningProgram(argv, onOutput ? "ignore" : "inherit", { env, cwd, onOutput });
    return await program.ended;
  } finally {
    stop();
  }
}
