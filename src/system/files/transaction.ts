import {
  chmodSync,
  cpSync,
  linkSync,
  mkdirSync,
  realpathSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { BuildError } from "../diagnostics/diagnostic.ts";
import { hashFile } from "../digest.ts";
import { temporaryName } from "./atomic.ts";
import { removeWhenFree, renameWhenFree } from "./in-use.ts";
import { ancestors } from "./paths.ts";
import { removeScratch } from "./scratch.ts";
import { linkStatus, status } from "./status.ts";

/**
 * What may be lost at a path: the digests of the contents that the caller can make again, or has kept. `"own"` is for
 * a path that the caller has just found to hold dart-build's own file, or nothing.
 */
export type Restorable = readonly string[] | "own";

/**
 * Replaces or deletes files outside dart-build's own folders, all or none. A file whose contents are not restorable
 * is refused, each file arrives by a rename, and the changes are made all or not at all. It is synchronous, so no
 * signal handler runs in the middle.
 */
export class Transaction {
  readonly #undo: (() => void)[] = [];
  readonly #kept: string[] = [];

  /** If `change` throws, all that it did is undone. Until then, replaced files are kept in the empty folder `backupDir`. */
  static run(backupDir: string, change: (transaction: Transaction) => void): void {
    const transaction = new Transaction(backupDir);
    try {
      change(transaction);
    } catch (error) {
      transaction.#rollBack();
      throw error;
    }
    for (const path of transaction.#kept) removeScratch(path);
  }

  private constructor(private readonly backupDir: string) {}

  /** Moves `staged` to `path`, in place of what is there. */
  put(staged: string, path: string, restorable: Restorable): void {
    checkRestorable(path, restorable);
    this.#makeFolder(dirname(path));
    // A folder cannot come back by a rename over a file.
    if (linkStatus(path)?.isDirectory()) this.remove(path, "own");
    if (!this.#keep(path)) this.#undo.push(() => removeWhenFree(path));
    move(staged, path);
  }

  /** Saves a file as an editor would: a link is followed, and the file keeps its mode unless `mode` is given. */
  write(path: string, content: string | Uint8Array, restorable: Restorable, mode = status(path)?.mode): void {
    const target = status(path) ? realpathSync(path) : path;
    this.#makeFolder(dirname(target));
    const staged = temporaryName(target);
    try {
      writeFileSync(staged, content, { mode });
      if (mode !== undefined) chmodSync(staged, mode);
      this.put(staged, target, restorable);
    } finally {
      rmSync(staged, { force: true });
    }
  }

  remove(path: string, restorable: Restorable): void {
    checkRestorable(path, restorable);
    if (this.#keep(path)) removeWhenFree(path);
  }

  /** Keeps what is at `path` for a roll-back. A file also stays in place if it can, so that no reader misses it. */
  #keep(path: string): boolean {
    const stats = linkStatus(path);
    if (!stats) return false;
    let kept = join(this.backupDir, String(this.#kept.length));
    try {
      (stats.isFile() && !mayBeRunning(path) ? linkSync : renameWhenFree)(path, kept);
    } catch {
      // The backup folder is on another file system, or this one has no hard links.
      kept = temporaryName(path);
      renameWhenFree(path, kept);
    }
    this.#kept.push(kept);
    this.#undo.push(() => renameWhenFree(kept, path));
    return true;
  }

  #makeFolder(dir: string): void {
    if (status(dir)?.isDirectory()) return;
    const missing = [...ancestors(dir)].filter((folder) => !linkStatus(folder));
    mkdirSync(dir, { recursive: true });
    for (const folder of missing.reverse()) this.#undo.push(() => rmdirSync(folder));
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

/** Windows refuses to replace or delete a running program or a loaded library, but lets it be moved away. */
function mayBeRunning(path: string): boolean {
  return process.platform === "win32" && /\.(exe|dll)$/i.test(path);
}

function checkRestorable(path: string, restorable: Restorable): void {
  const stats = linkStatus(path);
  if (!stats || restorable === "own" || (stats.isFile() && restorable.includes(hashFile(path).digest)))
    return;
  throw new BuildError({
    code: "output-conflict",
    message: `${path} holds something that dart-build could not restore, so it is left as it is.`,
    hint: "If it was saved just now, run the command again. Otherwise move it away.",
  });
}

/** Between file systems, a copy is made beside `to`, so that it still arrives by a rename. */
function move(from: string, to: string): void {
  try {
    renameWhenFree(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    const copy = temporaryName(to);
    try {
      cpSync(from, copy, { verbatimSymlinks: true });
      renameWhenFree(copy, to);
    } finally {
      rmSync(copy, { force: true });
    }
  }
}
