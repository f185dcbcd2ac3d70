import { cpSync, linkSync, mkdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryName } from "./atomic.ts";
import { ancestors } from "./paths.ts";
import { removeScratch } from "./scratch.ts";
import { linkStatus } from "./status.ts";

/** Changes to files that are made all or not at all. It is synchronous, so no signal handler runs in the middle. */
export class Transaction {
  readonly #undo: (() => void)[] = [];
  readonly #kept: string[] = [];

  /** If `change` throws, all that it did is undone. Until then, replaced files are kept in the empty folder `attic`. */
  static run(attic: string, change: (transaction: Transaction) => void): void {
    const transaction = new Transaction(attic);
    try {
      change(transaction);
    } catch (error) {
      transaction.#rollBack();
      throw error;
    }
    for (const path of transaction.#kept) removeScratch(path);
  }

  private constructor(private readonly attic: string) {}

  /** Moves `staged` to `path`, in place of whatever is there. */
  put(staged: string, path: string): void {
    this.#makeFolder(dirname(path));
    // A folder cannot come back by a rename over a file.
    if (linkStatus(path)?.isDirectory()) this.remove(path);
    if (!this.#keep(path)) this.#undo.push(() => rmSync(path, { force: true }));
    move(staged, path);
  }

  remove(path: string): void {
    if (this.#keep(path)) rmSync(path, { force: true });
  }

  /** Keeps what is at `path` for a roll-back. A file also stays in place if it can, so that no reader misses it. */
  #keep(path: string): boolean {
    const stats = linkStatus(path);
    if (!stats) return false;
    let kept = join(this.attic, String(this.#kept.length));
    try {
      (stats.isFile() ? linkSync : renameSync)(path, kept);
    } catch {
      // The attic is on another file system, or this one has no hard links.
      kept = temporaryName(path);
      renameSync(path, kept);
    }
    this.#kept.push(kept);
    this.#undo.push(() => renameSync(kept, path));
    return true;
  }

  #makeFolder(dir: string): void {
    const first = mkdirSync(dir, { recursive: true });
    if (first === undefined) return;
    const made = [...ancestors(dir)].filter((folder) => folder.length >= first.length);
    for (const folder of made.reverse()) this.#undo.push(() => rmdirSync(folder));
  }

  /** It stops at a step that fails, so the earliest change is undone only when all later ones are. */
  #rollBack(): void {
    try {
      for (const undo of this.#undo.toReversed()) undo();
    } catch {
      // The fault that caused the roll-back is the one to report.
    }
  }
}

/** Between file systems, a copy is made beside `to`, so that it still arrives by a rename. */
function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    const copy = temporaryName(to);
    try {
      cpSync(from, copy, { verbatimSymlinks: true });
      renameSync(copy, to);
    } finally {
      rmSync(copy, { force: true });
    }
  }
}
