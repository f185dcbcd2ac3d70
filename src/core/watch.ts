import { EventEmitter, once } from "node:events";
import type { BuildOptions } from "../config/schema.ts";
import { isGenerated } from "../system/watch/file-states.ts";
import type { FileWatcher } from "../system/watch/watcher.ts";
import { ProjectBuilder } from "./builder.ts";
import type { Registry } from "./load-plugins.ts";
import { BuildFailure, type BuildResult } from "./result.ts";

export interface WatchOptions extends BuildOptions {
  /** With `hot`, asked before each pass: whether a program is running that can take a delta. */
  canReload?(): boolean;
  /** A pass is about to start. `changed` is empty for the first, and may be for one that was asked for. */
  onStart?(changed: readonly string[]): void | Promise<void>;
  /** A pass has ended, well or not. If it is `superseded`, an input changed meanwhile and another follows at once. */
  onResult?(result: BuildResult, superseded: boolean): void | Promise<void>;
}

export interface Watcher {
  /** Starts a pass, whether or not anything has changed. With `restart`, it builds the whole program. */
  rebuild(options?: { restart?: boolean }): void;
  /** Resolves after `close`, or `signal`. Rejects if no edit could mend a failure, or a resident tool dies. */
  readonly closed: Promise<void>;
  /** Interrupts a running pass, and ends every tool. */
  close(): Promise<void>;
}

/** The one loop over changes. Saves that come during a pass are all picked up by the next. */
export function watchProject(
  { canReload, onStart, onResult, ...options }: WatchOptions,
  registry: Registry,
): Watcher {
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, options.signal ?? stop.signal]);
  const builder = new ProjectBuilder({ ...options, signal }, registry);
  const activity = new EventEmitter();
  let asked: "pass" | "restart" | undefined = "restart";
  let hasInputs = false;

  async function pass(files: FileWatcher): Promise<void> {
    const reload = asked !== "restart" && canReload?.() === true;
    asked = undefined;
    const changed = files.takeChanges();
    await onStart?.(changed);
    const startedAt = Date.now();
    // Without a program to keep running, each build applies the plugins anew, so that one may keep a build's state in `apply`.
    const result = await builder.build({ reload, fresh: !options.hot }).catch((error) => {
      if (!(error instanceof BuildFailure) || signal.aborted) throw error;
      if (!hasInputs && error.result.inputs.length === 0) throw error;
      return error.result;
    });
    hasInputs = true;
    files.watch(builder.inputs, startedAt);
    files.ignoreOwnWrites((path) => isGenerated(path) || builder.generated(path));
    await onResult?.(result, files.hasChanges);
  }

  async function loop(): Promise<void> {
    const { FileWatcher } = await import("../system/watch/watcher.ts");
    const files = new FileWatcher(() => activity.emit("activity"));
    try {
      for (;;) {
        while (!asked && !files.hasChanges) await once(activity, "activity", { signal });
        signal.throwIfAborted();
        await pass(files);
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      files.close();
    }
  }

  const looping = loop();
  const closed = Promise.race([looping, builder.broken.then((error) => Promise.reject(error))]).finally(
    async () => {
      stop.abort();
      await looping.catch(() => undefined);
      await builder.close();
    },
  );
  return {
    closed,
    rebuild({ restart = false } = {}) {
      asked = restart ? "restart" : (asked ?? "pass");
      activity.emit("activity");
    },
    close() {
      stop.abort();
      return closed.catch(() => undefined);
    },
  };
}
