import type { BuildOptions } from "../config/schema.ts";
import { ProjectBuilder } from "./builder.ts";
import type { Registry } from "./load-plugins.ts";
import { BuildFailure, type BuildResult } from "./result.ts";
import { type Watcher, type WatchTask, watchTask } from "./watch-loop.ts";

export type { Watcher };

export interface WatchOptions extends BuildOptions {
  /** With `hot`, this is asked before each pass whether a program is running that can be hot reloaded. */
  canReload?(): boolean;
  /**
   * Is called before each pass. `changed` is empty for the first pass, and may be empty for one that `rebuild`
   * started.
   */
  onStart?(changed: readonly string[]): void | Promise<void>;
  /**
   * Is called after each pass, also one that failed. `superseded` says that another pass follows at once, as when
   * an input changed during this one.
   */
  onResult?(result: BuildResult, superseded: boolean): void | Promise<void>;
}

/** Builds a project after each change of an input. */
export function watchProject(
  { canReload, onStart, onResult, ...options }: WatchOptions,
  registry: Registry,
): Watcher {
  const builder = new ProjectBuilder(options, registry);
  const keep = options.hot ? "plugins" : "tools";
  let hasInputs = false;
  const task: WatchTask<BuildResult> = {
    onStart,
    async run({ restart, signal }) {
      const reload = !restart && canReload?.() === true;
      const result = await builder.build({ reload, keep, signal, rerun: watcher.rebuild }).catch((error) => {
        if (!(error instanceof BuildFailure) || signal.aborted) throw error;
        // No edit could mend a failure that came before anything was read.
        if (!hasInputs && error.result.inputs.length === 0) throw error;
        return error.result;
      });
      hasInputs = true;
      return result;
    },
    inputs: () => builder.inputs,
    generated: (path) => builder.generated(path),
    onResult,
    broken: builder.broken,
    close: () => builder.close(),
  };
  const watcher = watchTask(task, options.signal);
  return watcher;
}
