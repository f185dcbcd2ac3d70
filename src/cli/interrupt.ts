import { InterruptedError } from "../core/failure.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs `action` with a signal that fires when the user interrupts. A second interruption does not wait. */
export async function interruptible<T>(action: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void =>
    controller.signal.aborted ? process.exit(130) : controller.abort(new InterruptedError());
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await action(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
