import type { BuildEvent, StepReport } from "../../core/events.ts";
import type { RemoteProgress } from "../../remote/settings.ts";

/** How a step got its result. */
export type StepOrigin = Pick<StepReport, "from" | "reason" | "onWorker">;

/** What a step tells its reporter on the way. */
export interface StepListener {
  /** The local cache does not have the result. */
  onMiss(): void;
  onProgress(progress: RemoteProgress): void;
}

export const UNREPORTED: StepListener = { onMiss() {}, onProgress() {} };

/** How often a transfer's count of bytes is passed on. */
const PROGRESS_INTERVAL_MS = 100;

/** One reporter may follow the steps of several builders. */
let nextId = 0;

/**
 * Emits a step's start and end around `obtain`. The start waits until `obtain` calls `onMiss`, so that it can say whether
 * the local cache had the result.
 */
export async function withProgress<T extends StepOrigin>(
  { name, target }: { readonly name: string; readonly target: string },
  emit: (event: BuildEvent) => void,
  obtain: (listener: StepListener) => Promise<T>,
): Promise<T> {
  const id = nextId++;
  const startedAt = performance.now();
  let started = false;
  const start = (cached: boolean): void => {
    if (!started) emit({ type: "step-start", id, name, target, cached });
    started = true;
  };
  const end = (failed: boolean, { from, reason, onWorker }: StepOrigin = {}): void => {
    const ms = Math.round(performance.now() - startedAt);
    start(from === "local");
    emit({
      type: "step-end",
      id,
      failed,
      step: { name, target, cached: from !== undefined, ms, from, reason, onWorker },
    });
  };
  let last = { state: "", at: 0 };
  const onProgress = (progress: RemoteProgress): void => {
    const [{ state }, at] = [progress, performance.now()];
    if (state === last.state && !("bytes" in progress && at - last.at >= PROGRESS_INTERVAL_MS)) return;
    last = { state, at };
    emit({ type: "step-progress", id, progress });
  };
  try {
    const result = await obtain({ onMiss: () => start(false), onProgress });
    end(false, result);
    return result;
  } catch (error) {
    end(true);
    throw error;
  }
}
