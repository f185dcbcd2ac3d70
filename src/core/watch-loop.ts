import { EventEmitter, once } from "node:events";
import { isGenerated } from "../system/watch/file-states.ts";
import type { FileWatcher } from "../system/watch/watcher.ts";

/** Work that is repeated after each change of its inputs, such as a build or a test run. */
export interface WatchTask<Result> {
  /** `changed` is empty for the first run, and may be for one that was asked for. */
  onStart?(changed: readonly string[]): void | Promise<void>;
  /** `restart` is set for the first run, and after `rebuild({ restart })`. A rejection ends the watch. */
  run(context: { readonly restart: boolean; readonly signal: AbortSignal }): Promise<Result>;
  /** The files and folders to watch. Asked after each run. */
  inputs(): Iterable<string>;
  /** Whether the task wrote this file itself, and nobody has changed it since. */
  generated(path: string): boolean;
  /** If the result is `superseded`, another run follows at once: an input changed during this one, or a run was asked for. */
  onResult?(result: Result, superseded: boolean): void | Promise<void>;
  /** If this resolves, the watch ends with that error. */
  readonly broken?: Promise<Error>;
  close?(): Promise<void>;
}

export interface Watcher {
  /** Starts a pass, whether or not anything has changed. With `restart`, it builds the whole program. */
  rebuild(options?: { restart?: boolean }): void;
  /**
   * Resolves after `close`, or when `signal` fires. It rejects after a failure that no edit could mend, or if a
   * plugin's `Resident` breaks.
   */
  readonly closed: Promise<void>;
  /** Interrupts a running pass, and ends every tool. */
  close(): Promise<void>;
}

/** The one loop over changes. All files that are saved during a run are picked up by the next. */
export function watchTask<Result>(task: WatchTask<Result>, interrupt: AbortSignal | undefined): Watcher {
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, interrupt ?? stop.signal]);
  const activity = new EventEmitter();
  let asked: "run" | "restart" | undefined = "restart";

  async function runOnce(files: FileWatcher): Promise<void> {
    const restart = asked === "restart";
    asked = undefined;
    const changed = files.takeChanges();
    await task.onStart?.(changed);
    const startedAt = Date.now();
    const result = await task.run({ restart, signal });
    files.watch(task.inputs(), startedAt);
    files.ignoreOwnWrites((path) => isGenerated(path) || task.generated(path));
    await task.onResult?.(result, files.hasChanges || asked !== undefined);
  }

  async function loop(): Promise<void> {
    const { FileWatcher } = await import("../system/watch/watcher.ts");
    const files = new FileWatcher(() => activity.emit("activity"));
    try {
      for (;;) {
        while (!asked && !files.hasChanges) await once(activity, "activity", { signal });
        signal.throwIfAborted();
        await runOnce(files);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      files.close();
    }
  }

  const looping = loop();
  const closed = new Promise<void>((resolve, reject) => {
    looping.then(resolve, reject);
    task.broken?.then(reject);
  }).finally(async () => {
    stop.abort();
    await looping.catch(() => undefined);
    await task.close?.();
  });
  return {
    closed,
    rebuild({ restart = false } = {}) {
      asked = restart ? "restart" : (asked ?? "run");
      activity.emit("activity");
    },
    close() {
      stop.abort();
      return closed.catch(() => undefined);
    },
  };
}
