import { constants, copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type HashedFile, hashFile } from "../system/digest.ts";
import { temporaryName } from "../system/files/atomic.ts";
import { renameWhenFree } from "../system/files/in-use.ts";
import { makePrivateFolder } from "../system/files/private-folder.ts";
import { removeScratch } from "../system/files/scratch.ts";
import { status } from "../system/files/status.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const KEPT_DAYS = 30;

/**
 * Copies of every file that generation may replace or delete. Nothing shows who wrote a file while a generator was
 * running, so even one that seems generated may be a person's.
 */
export class Backups {
  constructor(readonly dir: string) {}

  /** Keeps a copy for a month. The copy's digest is that of the bytes that were copied. */
  keep(path: string): HashedFile {
    const today = join(this.dir, dayOf(Date.now()));
    if (!status(today)) this.#prune();
    return copyInto(today, path);
  }

  /** For what a person has probably written. dart-build never deletes the copy. */
  keepForever(path: string): HashedFile {
    return copyInto(join(this.dir, "edited"), path);
  }

  #prune(): void {
    const oldest = dayOf(Date.now() - KEPT_DAYS * DAY_MS);
    for (const name of status(this.dir) ? readdirSync(this.dir) : [])
      if (/^\d{4}-\d\d-\d\d$/.test(name) && name < oldest) removeScratch(join(this.dir, name));
  }
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function copyInto(dir: string, path: string): HashedFile {
  const placed = (file: HashedFile): HashedFile => ({
    ...file,
    path: join(dir, file.digest.slice(0, 16), basename(path)),
  });
  const known = placed(hashFile(path));
  if (status(known.path)) return known;

  const temporary = temporaryName(join(dir, "copy"));
  makePrivateFolder(dir);
  copyFileSync(path, temporary, constants.COPYFILE_FICLONE);
  const copy = placed(hashFile(temporary));
  mkdirSync(dirname(copy.path), { recursive: true });
  renameWhenFree(temporary, copy.path);
  return copy;
}
