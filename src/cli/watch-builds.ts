import { EventEmitter, once } from "node:events";
import type { BuildOptions } from "../config/schema.ts";
import { InterruptedError } from "../contract/failure.ts";
import { FileWatcher } from "../project/watcher.ts";
import type { OutputFlags } from "./build-flags.ts";
import { interruptible } from "./interrupt.ts";
import { printStatus, showList } from "./render/status.ts";
import { printSummary } from "./render/summary.ts";
import { showPath } from "./render/text.ts";
import { reportedBuild } from "./reported-build.ts";
import { WatchedBuild } from "./watched-inputs.ts";

/** `--watch`: builds, and builds again after each change, until it is interrupted. */
export function watchBuilds(options: BuildOptions, flags: OutputFlags): Promise<void> {
  return interruptible(async (signal) => {
    const activity = new EventEmitter();
    const watcher = new FileWatcher(() => activity.emit("activity"));
    const builds = new WatchedBuild(options, watcher, () => reportedBuild({ ...options, signal }, flags));
    try {
      for (;;) {
        const result = await builds.build();
        signal.throwIfAborted();
        if (result) printSummary(result);
        printStatus("Watching for changes.");
        while (!watcher.hasChanges) await once(activity, "activity", { signal });
        printStatus(`Changed: ${showList(watcher.takeChanges().map(showPath))}`);
      }
    } catch (error) {
      if (!(signal.reason instanceof InterruptedError)) throw signal.reason ?? error;
      process.exitCode = 130;
    } finally {
      watcher.close();
    }
  });
}
