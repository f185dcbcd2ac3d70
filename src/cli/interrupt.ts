import { InterruptedError, toBuildError } from "../core/failure.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs `action` with a signal that fires when the user interrupts, or when a plugin throws where nothing can
 * catch it. Either way the tools are ended and the output stays whole. A second interruption does not wait.
 */
export async function interruptible<T>(action: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void =>
    controller.signal.aborted ? process.exit(130) : controller.abort(new InterruptedError());
  const fail = (error: unknown): void => controller.abort(toBuildError(error));
  for (const name of SIGNALS) process.on(name, interrupt);
  process.on("uncaughtException", fail);
  try {
    return await action(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
    process.off("uncaughtException", fail);
  }
}
