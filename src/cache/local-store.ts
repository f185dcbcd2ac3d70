import { constants, copyFileSync, linkSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import { checksumOf, isIntact } from "../system/digest.ts";
import { copyAtomically, writeAtomically } from "../system/files/atomic.ts";
import { makePrivateFolder } from "../system/files/private-folder.ts";
import { markUsed } from "./last-use.ts";
import { seal, unseal } from "./sealed.ts";
import { CACHE_FORMAT, type Store } from "./store.ts";

/** Everything that dart-build writes in a cache folder is under this one, so cleaning touches nothing else. */
export function cacheRoot(cacheDir: string): string {
  return join(cacheDir, `dart-build-v${CACHE_FORMAT}`);
}

export function cacheWriteFailed(error: unknown): Diagnostic {
  return {
    code: "cache-write-failed",
    severity: "warning",
    message: `Results are not being cached: ${(error as Error).message}`,
    hint: 'Free some space with "dart-build cache prune", or choose another folder with --cache-dir.',
  };
}

interface Stored {
  readonly entry: unknown;
  /** The CRC of each of the entry's files, by digest. Checking the digests would take a third of an unchanged build. */
  readonly checksums: Record<string, number | undefined>;
}

/** The cache on this machine. It needs no lock: every file arrives by a rename and is checked when read. */
export class LocalStore implements Store {
  writable = true;
  /** How much this build has added, at most. */
  bytesWritten = 0;
  readonly #root: string;
  /** The checksums of all entries that have been read. */
  readonly #checksums: Stored["checksums"] = {};
  readonly #copies = pLimit(8);

  constructor(
    cacheDir: string,
    private readonly warn: (diagnostic: Diagnostic) => void,
  ) {
    this.#root = cacheRoot(cacheDir);
  }

  async read(key: string): Promise<unknown> {
    const path = this.#path("entries", key);
    try {
      const { entry, checksums } = unseal(key, readFileSync(path, "utf8")) as Stored;
      Object.assign(this.#checksums, checksums);
      markUsed(path);
      return entry;
    } catch {
      return undefined;
    }
  }

  /** A link costs nothing and outlives an eviction. If something writes through it, the checksum catches that. */
  async fetch(file: HashedFile): Promise<boolean> {
    const { path, digest } = file;
    const blob = this.#path("blobs", digest);
    try {
      linkOrCopy(blob, path);
      markUsed(blob);
      if (isIntact(file, this.#checksums[digest])) return true;
      rmSync(blob);
    } catch {
      // Evicted, or not readable.
    }
    return false;
  }

  async write(key: string, entry: unknown, files: readonly HashedFile[]): Promise<void> {
    try {
      // `cache clean` may have removed the folder since the build began.
      makePrivateFolder(this.#root);
      const checksums: Stored["checksums"] = {};
      await this.#copies.map(files, async (file) => {
        checksums[file.digest] = checksumOf(file);
        if (this.#has(file, checksums[file.digest])) return;
        await copyAtomically(file.path, this.#path("blobs", file.digest));
        this.bytesWritten += file.size;
      });
      const text = seal(key, { entry, checksums } satisfies Stored);
      writeAtomically(this.#path("entries", key), text);
      this.bytesWritten += text.length;
    } catch (error) {
      if (!this.writable) return;
      this.writable = false;
      this.warn(cacheWriteFailed(error));
    }
  }

  /** After an edit, most of a generator's files are those of its last result. */
  #has(file: HashedFile, checksum: number | undefined): boolean {
    const blob = this.#path("blobs", file.digest);
    try {
      markUsed(blob);
      return isIntact({ ...file, path: blob }, checksum);
    } catch {
      return false;
    }
  }

  #path(kind: string, digest: string): string {
    return join(this.#root, kind, digest.slice(0, 2), digest);
  }
}

function linkOrCopy(source: string, path: string): void {
  try {
    linkSync(source, path);
  } catch {
    copyFileSync(source, path, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  }
}
