import { constants } from "node:os";
import { execa } from "execa";
import { MissingToolError } from "../diagnostics/diagnostic.ts";
import { onSignals } from "./signals.ts";
import { tethered } from "./tether.ts";

/** Hands a program the terminal and the signals, and gives its exit status as a shell would. It may be a `.bat` file. */
export async function runAttached(
  [command = "", ...args]: readonly string[],
  env: Readonly<Record<string, string>>,
  cwd?: string,
): Promise<number> {
  // Listen first: the program may be at work, and be answered with a signal, before `execa` has returned.
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || child.kill(name));
  const child = tethered(() =>
    execa(command, args, {
      stdio: "inherit",
      env,
      cwd,
      reject: false,
      cleanup: false,
      forceKillAfterDelay: false,
    }),
  );
  const { exitCode, signal, originalMessage } = await child.finally(stop);
  if (exitCode !== undefined) return exitCode;
  if (signal) return 128 + constants.signals[signal];
  throw new MissingToolError({
    code: "program-not-started",
    message: `${command} could not be started: ${originalMessage}`,
    hint: "Check that it exists and may be run.",
  });
}
