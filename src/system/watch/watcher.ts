import Watchpack from "watchpack";
import { status } from "../files/status.ts";
import { FileStates } from "./file-states.ts";

/** An editor's save is a few events within a millisecond or two. */
const QUIET_MS = 20;

/** The files are also compared this often, or more rarely if that would take over a hundredth of the time. */
const POLL_MS = 500;
const POLL_SHARE = 0.01;

/**
 * Watches files and folders that may be replaced, removed or not there yet. An event is only a reason to look:
 * what changed is decided by comparing the files. Some changes give no event: an edit behind a new link, one that keeps
 * the file's time, or one on a network drive. Polling finds those.
 */
export class FileWatcher extends FileStates {
  readonly #events = new Watchpack({ aggregateTimeout: QUIET_MS, followSymlinks: true, depth: 0 });
  #folders = 0;
  #timer: NodeJS.Timeout | undefined;

  /** @param onActivity Called when things have gone quiet, and `takeChanges` may have something. */
  constructor(onActivity: () => void) {
    super();
    // Until it is ready, nothing was listening to the paths that are new.
    this.#events.on("aggregated", onActivity).on("ready", onActivity);
    this.#poll(onActivity);
  }

  #poll(onActivity: () => void): void {
    const start = performance.now();
    const { hasChanges } = this;
    const wait = Math.max(POLL_MS, (performance.now() - start) / POLL_SHARE);
    this.#timer = setTimeout(() => this.#poll(onActivity), wait).unref();
    if (hasChanges) onActivity();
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
    clearTimeout(this.#timer);
    this.#events.close();
  }
}
