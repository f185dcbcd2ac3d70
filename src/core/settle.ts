import { setMaxListeners } from "node:events";
import { inScope } from "../cache/steps/scope.ts";
import { isBuildError } from "../system/diagnostics/diagnostic.ts";
import { InterruptedError } from "./failure.ts";

const waiting: (() => void)[] = [];

/** The newest is the innermost, which the others are waiting for. The timer makes Node ask again afterwards. */
function onIdle(): void {
  waiting.at(-1)?.();
  setTimeout(() => undefined, 0);
}

/**
 * Waits for someone else's code. If the event loop runs dry first, the promise can never settle, and Node
 * would exit as if all were well: that becomes an error.
 */
export function untilSettled<T>(
  action: () => Promise<T>,
  stalled: () => Error,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  let stall: () => void;
  let abort: () => void;
  return new Promise<T>((resolve, reject) => {
    stall = () => reject(stalled());
    abort = () => reject(signal?.reason);
    if (waiting.push(stall) === 1) process.on("beforeExit", onIdle);
    signal?.addEventListener("abort", abort);
    action().then(resolve, reject);
  }).finally(() => {
    signal?.removeEventListener("abort", abort);
    waiting.splice(waiting.indexOf(stall), 1);
    if (waiting.length === 0) process.off("beforeExit", onIdle);
  });
}

/** Runs `action` with a controller that also aborts when one of the caller's signals does. Taps find its signal in their scope. */
export async function interruptedBy<T>(
  signals: readonly (AbortSignal | undefined)[],
  action: (controller: AbortController) => Promise<T>,
): Promise<T> {
  const [controller, finished] = [new AbortController(), new AbortController()];
  setMaxListeners(0, controller.signal);
  for (const signal of signals) {
    const stop = (): void =>
      controller.abort(isBuildError(signal?.reason) ? signal.reason : new InterruptedError());
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop, { signal: finished.signal });
  }
  try {
    return await inScope({ signal: controller.signal }, () => action(controller));
  } finally {
    // Without a reason, Node would make an exception, with its stack.
    finished.abort(null);
  }
}
