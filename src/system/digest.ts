import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { BuildError } from "./diagnostics/diagnostic.ts";

/** A file with the SHA-256 of its contents. Treat the file as read-only: it may be the cache's own copy. */
export interface HashedFile {
  /** Tells a file from plain data, in a step's inputs and result. */
  readonly kind: "file";
  /** Where the file can be read. */
  readonly path: string;
  /** The SHA-256 of its contents, in hex. */
  readonly digest: string;
  /** Its size in bytes. */
  readonly size: number;
}

export function isHashedFile(value: unknown): value is HashedFile {
  const file = value as Partial<HashedFile> | null | undefined;
  return file?.kind === "file" && typeof file.path === "string" && typeof file.digest === "string";
}

export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

const chunk = Buffer.allocUnsafe(256 * 1024);

/** Gives the size. `take` must not keep a chunk. */
function readChunks(path: string, take: (chunk: Buffer) => void): number {
  const fd = openSync(path, "r");
  try {
    let size = 0;
    for (let read = readSync(fd, chunk); read > 0; read = readSync(fd, chunk)) {
      take(chunk.subarray(0, read));
      size += read;
    }
    return size;
  } finally {
    closeSync(fd);
  }
}

const checksums = new WeakMap<HashedFile, number>();

export function hashFile(path: string): HashedFile {
  const hash = createHash("sha256");
  let checksum = 0;
  const size = readChunks(path, (bytes) => {
    hash.update(bytes);
    checksum = crc32(bytes, checksum);
  });
  const file: HashedFile = { kind: "file", path, digest: hash.digest("hex"), size };
  checksums.set(file, checksum);
  return file;
}

/** The CRC of the contents that had this file's digest, or undefined if they are no longer there to read. */
export function checksumOf(file: HashedFile): number | undefined {
  const read = checksums.has(file) ? file : hashFile(file.path);
  return read.digest === file.digest ? checksums.get(read) : undefined;
}

/** Finds accidental damage many times faster than a digest would. */
export function isIntact(file: HashedFile, expected: number | undefined): boolean {
  let checksum = 0;
  const size = readChunks(file.path, (bytes) => {
    checksum = crc32(bytes, checksum);
  });
  const intact = size === file.size && checksum === expected;
  if (intact) checksums.set(file, checksum);
  return intact;
}

/** Whether an artifact still has the contents that were hashed. A plugin may have written over it. */
export function isAsHashed(file: HashedFile): boolean {
  try {
    return checksums.has(file) ? isIntact(file, checksums.get(file)) : checksumOf(file) !== undefined;
  } catch {
    return false;
  }
}

/** A digest of plain data. The order of keys does not count, and a file counts by its contents alone. */
export function digestData(data: unknown): string {
  const text = JSON.stringify([data], (key, value: unknown) => {
    if (isHashedFile(value)) return { $file: value.digest };
    if (value instanceof RegExp) return { $pattern: String(value) };
    if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
    assertPlain(value, key);
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return digestOf(text);
}

/** JSON would drop a function and turn a `Map` into `{}`, and the cache would then miss a change. */
export function assertPlain(value: unknown, key: string): void {
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (["Object", "Array", "String", "Number", "Boolean", "Null", "Undefined"].includes(type)) return;
  throw new BuildError({
    code: "step-data-invalid",
    message: `A ${type} (at "${key}") cannot be part of a cache key or of a step's result.`,
    hint: "Use strings, numbers, booleans, arrays, plain objects, and files from build.file() or step.output().",
  });
}
