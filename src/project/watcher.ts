import { type FSWatcher, realpathSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { FileStates, stat } from "./file-states.ts";
import { ancestors } from "./paths.ts";

/** An editor's save is a few events within a millisecond or two; a checkout or a formatter goes on for longer. */
const QUIET_MS = 20;
const LONGEST_WAIT_MS = 500;
const POLL_MS = 500;
/** In a folder's names: every entry counts. */
const ANY = "/";

interface Folder {
  readonly watcher: FSWatcher;
  names: ReadonlySet<string>;
}

/**
 * Watches files that may be replaced, removed or not there yet. It listens to their folders, which outlive a
 * save by rename, and takes an event only as a reason to look: what changed is decided by comparing the files.
 */
export class FileWatcher extends FileStates {
  readonly #folders = new Map<string, Folder>();
  #timer: NodeJS.Timeout | undefined;
  #firstEventAt: number | undefined;
  #poll: NodeJS.Timeout | undefined;

  /** @param onActivity Called when things have gone quiet, and `takeChanges` may have something. */
  constructor(private readonly onActivity: () => void) {
    super();
  }

  /** Replaces the list. `readAt` is when its files began to be read. */
  watch(paths: Iterable<string>, readAt: number): void {
    if (!this.replace(paths, readAt)) return;
    this.#listen();
    // Nothing was listening yet when the new ones were read.
    this.#schedule();
  }

  close(): void {
    clearTimeout(this.#timer);
    clearInterval(this.#poll);
    for (const dir of this.#folders.keys()) this.#forget(dir);
  }

  /** Listens to the folder of each path and of what it links to or, if that is missing, to the nearest that is not. */
  #listen(): void {
    const wanted = new Map<string, Set<string>>();
    const want = (dir: string, name: string): unknown =>
      wanted.set(dir, (wanted.get(dir) ?? new Set()).add(name));
    for (const path of this.paths) {
      const stats = stat(path);
      if (stats?.isDirectory()) want(path, ANY);
      const real = stats ? realPath(path) : path;
      if (real !== path) want(dirname(real), basename(real));
      const child = stats
        ? path
        : ([...ancestors(path)].find((above) => stat(dirname(above))?.isDirectory()) ?? path);
      want(dirname(child), basename(child));
    }
    for (const dir of this.#folders.keys()) if (!wanted.has(dir)) this.#forget(dir);
    for (const [dir, names] of wanted) {
      const known = this.#folders.get(dir);
      if (known) known.names = names;
      else this.#open(dir, names);
    }
  }

  #open(dir: string, names: ReadonlySet<string>): void {
    try {
      const watcher = watch(dir, (event, name) => {
        const current = this.#folders.get(dir)?.names ?? names;
        // The folder itself was moved or removed, and another may take its name.
        if (event === "rename" && name === basename(dir)) this.#forget(dir);
        else if (name !== null && !current.has(name) && !current.has(ANY)) return;
        this.#schedule();
      });
      watcher.on("error", () => {
        this.#forget(dir);
        this.#schedule();
      });
      this.#folders.set(dir, { watcher, names });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") this.#schedule();
      // The system has no watches left, or none for this folder.
      else this.#poll ??= setInterval(this.onActivity, POLL_MS);
    }
  }

  #forget(dir: string): void {
    this.#folders.get(dir)?.watcher.close();
    this.#folders.delete(dir);
  }

  #schedule(): void {
    this.#firstEventAt ??= performance.now();
    if (performance.now() - this.#firstEventAt > LONGEST_WAIT_MS) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#firstEventAt = undefined;
      this.#listen();
      this.onActivity();
    }, QUIET_MS);
  }
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
