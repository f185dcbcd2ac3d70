import { closeSync, openSync, readSync, realpathSync } from "node:fs";
import { UsageError } from "../diagnostics/diagnostic.ts";
import { sameFileFinder, status } from "./status.ts";

/** A kind of file that an option writes. */
export interface OutputKind {
  /** With its article, as in "a size report". */
  readonly name: string;
  /** Whether a file is of this kind. `head` is its first 4,096 bytes, one character each. */
  matches(head: string, path: string): boolean;
}

const HEAD_BYTES = 4096;

/**
 * Throws if writing a file of this kind at `path` would destroy one of `inputs`, or a file of another kind.
 * An empty file, as `mktemp` leaves, may be replaced. Gives the path to write, which is a link's target.
 */
export function checkDestination(path: string, kind: OutputKind, inputs: Iterable<string> = []): string {
  const stats = status(path);
  if (!stats) return path;
  const refuse = (what: string): UsageError =>
    new UsageError({
      code: "output-conflict",
      message: `${path} ${what}, so it is not replaced with ${kind.name}.`,
      hint: "Name another file. If this one is of no use, delete it first.",
    });
  if (!stats.isFile()) throw refuse(stats.isDirectory() ? "is a folder" : "is not a regular file");
  if (/\.dart$/i.test(path) || sameFileFinder(inputs)(path)) throw refuse("is an input");
  if (stats.size > 0 && !kind.matches(headOf(path), path)) throw refuse("holds something else");
  return realpathSync(path);
}

export function headOf(path: string): string {
  const head = Buffer.alloc(HEAD_BYTES);
  const fd = openSync(path, "r");
  try {
    return head.toString("latin1", 0, readSync(fd, head));
  } finally {
    closeSync(fd);
  }
}
