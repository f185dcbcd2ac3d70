import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { writeAtomically } from "../system/files/atomic.ts";
import { makePrivateFolder } from "../system/files/private-folder.ts";
import { userCacheDir } from "../system/user-cache.ts";
import { markUsed } from "./last-use.ts";
import { listFiles, pruneFiles } from "./prune.ts";

const MAX_BYTES = 32 * 1024 * 1024;
const CHECKSUM_BYTES = 4;

/** A small file still takes a whole block. */
const onDisk = (size: number): number => Math.max(size, 4096);

/**
 * Small files, mostly compiled JavaScript, in the user's own cache folder, where no other user can replace them. A build
 * can do without them: a damaged file reads as missing, and a failure to write is ignored.
 */
export class CodeCache {
  /** Unknown until the first write, so a run that only reads never lists the folder. */
  #bytes = Number.POSITIVE_INFINITY;

  constructor(private readonly folder: "startup" | "modules") {}

  /** A compiled config may hold a secret, so no other user may read the folder. */
  #openFolder(): string {
    const dir = join(userCacheDir(), this.folder);
    makePrivateFolder(dir);
    return dir;
  }

  read(name: string): Buffer | undefined {
    try {
      const path = join(this.#openFolder(), name);
      const bytes = readFileSync(path);
      const code = bytes.subarray(0, -CHECKSUM_BYTES);
      if (checksumOf(name, code) !== bytes.readUInt32LE(code.length)) return undefined;
      markUsed(path);
      return code;
    } catch {
      return undefined;
    }
  }

  write(name: string, code: Uint8Array): void {
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(checksumOf(name, code));
    const size = onDisk(code.length + CHECKSUM_BYTES);
    if (size > MAX_BYTES) return;
    try {
      const dir = this.#openFolder();
      if (this.#bytes + size > MAX_BYTES) this.#bytes = prune(dir, MAX_BYTES * 0.75 - size);
      writeAtomically(join(dir, name), Buffer.concat([code, checksum]));
      this.#bytes += size;
    } catch {
      // The disk is full, or the folder is not writable.
    }
  }
}

/** It covers the name too, so that a misplaced file counts as damaged. */
function checksumOf(name: string, code: Uint8Array): number {
  return crc32(code, crc32(name));
}

/** Removes the least recently used files until at most `maxBytes` are left, and gives how many are. */
function prune(dir: string, maxBytes: number): number {
  const files = listFiles(dir).map((file) => ({ ...file, size: onDisk(file.size) }));
  return pruneFiles(files, maxBytes).kept.bytes;
}
