import { RunningProgram } from "./running-program.ts";
import { onSignals } from "./signals.ts";

/** Hands a program the terminal and the signals, and gives its exit status as a shell would. */
export async function runAttached(
  argv: readonly string[],
  env: Readonly<Record<string, string>>,
  cwd?: string,
): Promise<number> {
  // Listen first: the program may be at work, and be answered with a signal, before `spawn` has returned.
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || program.signal(name));
  let program: RunningProgram;
  try {
    program = new RunningProgram(argv, "inherit", { env, cwd });
    return await program.ended;
  } finally {
    stop();
  }
}
