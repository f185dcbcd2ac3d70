import type { BuildEvent, StepReport } from "../../core/events.ts";

/** How a step got its result. */
export type StepOrigin = Pick<StepReport, "from" | "reason">;

/** One reporter may follow the steps of several builders. */
let nextId = 0;

/**
 * Emits a step's start and end around `obtain`. The start waits until `obtain` calls `onMiss`, so that it can say whether
 * the local cache had the result.
 */
export async function withProgress<T extends StepOrigin>(
  { name, target }: { readonly name: string; readonly target: string },
  emit: (event: BuildEvent) => void,
  obtain: (onMiss: () => void) => Promise<T>,
): Promise<T> {
  const id = nextId++;
  const startedAt = performance.now();
  let started = false;
  const start = (cached: boolean): void => {
    if (!started) emit({ type: "step-start", id, name, target, cached });
    started = true;
  };
  const end = (failed: boolean, { from, reason }: StepOrigin = {}): void => {
    const ms = Math.round(performance.now() - startedAt);
    start(from === "local");
    emit({
      type: "step-end",
      id,
      failed,
      step: { name, target, cached: from !== undefined, ms, from, reason },
    });
  };
  try {
    const result = await obtain(() => start(false));
    end(false, result);
    return result;
  } catch (error) {
    end(true);
    throw error;
  }
}
