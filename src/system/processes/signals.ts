import { readFileSync } from "node:fs";
import { isatty } from "node:tty";

const SIGNALS: readonly NodeJS.Signals[] =
  process.platform === "win32"
    ? ["SIGINT", "SIGTERM", "SIGHUP"]
    : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"];

/**
 * Listens for the signals that a program may want, until the result is called. A terminal sends those of its
 * keys to the program as well, so passing one on would look like a second Ctrl-C.
 */
export function onSignals(listener: (name: NodeJS.Signals, fromKeyboard: boolean) => unknown): () => void {
  const handle = (name: NodeJS.Signals): unknown =>
    listener(name, (name === "SIGINT" || name === "SIGQUIT") && isForeground());
  for (const name of SIGNALS) process.on(name, handle);
  return () => {
    for (const name of SIGNALS) process.off(name, handle);
  };
}

/** Node does not say who sent a signal. A job that its terminal is listening to is taken to have got it from there. */
function isForeground(): boolean {
  // Only a console sends SIGINT there, and it does so even if all three streams are redirected.
  if (process.platform === "win32") return true;
  if (![0, 1, 2].some(isatty)) return false;
  if (process.platform !== "linux") return true;
  const [, , group, , , foreground] = readFileSync("/proc/self/stat", "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return group === foreground;
}
