import Watchpack from "watchpack";
import { status } from "../files/status.ts";
import { FileStates } from "./file-states.ts";

/** An editor's save is a few events within a millisecond or two. */
const QUIET_MS = 20;

/**
 * Watches files and folders that may be replaced, removed or not there yet. An event is only a reason to look:
 * what changed is decided by comparing the files.
 */
export class FileWatcher extends FileStates {
  readonly #events = new Watchpack({ aggregateTimeout: QUIET_MS, followSymlinks: true, depth: 0 });
  #folders = 0;

  /** @param onActivity Called when things have gone quiet, and `takeChanges` may have something. */
  constructor(onActivity: () => void) {
    super();
    // Until it is ready, nothing was listening to the paths that are new.
    this.#events.on("aggregated", onActivity).on("ready", onActivity);
  }

  /** Replaces the list. `readAt` is when its files began to be read. */
  watch(paths: Iterable<string>, readAt: number): void {
    const isNewList = this.replace(paths, readAt);
    // A path that was missing may have become a folder.
    const directories = [...this.paths].filter((path) => status(path)?.isDirectory());
    if (isNewList || directories.length !== this.#folders)
      this.#events.watch({ missing: [...this.paths], directories });
    this.#folders = directories.length;
  }

  close(): void {
    this.#events.close();
  }
}
