import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { BuildError } from "../diagnostics/diagnostic.ts";
import { type HashedFile, isHashedFile } from "./artifacts.ts";

export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

const chunk = Buffer.allocUnsafe(256 * 1024);

export function hashFile(path: string): HashedFile {
  const hash = createHash("sha256");
  const fd = openSync(path, "r");
  try {
    let size = 0;
    for (let read = readSync(fd, chunk); read > 0; read = readSync(fd, chunk)) {
      hash.update(chunk.subarray(0, read));
      size += read;
    }
    return { kind: "file", path, digest: hash.digest("hex"), size };
  } finally {
    closeSync(fd);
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
