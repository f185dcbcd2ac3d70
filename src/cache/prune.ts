import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { isTemporaryName } from "../system/files/atomic.ts";

export interface CacheFile {
  readonly path: string;
  readonly size: number;
  /** The modification time, which `markUsed` sets. */
  readonly usedAt: number;
}

export interface CacheUsage {
  readonly bytes: number;
  readonly files: number;
}

export interface Pruned {
  readonly removed: CacheUsage;
  readonly kept: CacheUsage;
}

/** A killed build leaves its half-written file behind. A running build renames its own well within this time. */
const ABANDONED_MS = 60 * 60 * 1000;

/** The files in `folder`, at any depth. */
export function listFiles(folder: string): CacheFile[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? [{ path, size: stats.size, usedAt: stats.mtimeMs }] : [];
  });
}

export function usageOf(files: readonly CacheFile[]): CacheUsage {
  return { bytes: files.reduce((sum, { size }) => sum + size, 0), files: files.length };
}

/** Removes the least recently used of `files` until at most `maxBytes` are left, and any that a killed build left. */
export function pruneFiles(files: readonly CacheFile[], maxBytes: number): Pruned {
  const kept: CacheFile[] = [];
  const removed: CacheFile[] = [];
  let bytes = 0;
  for (const file of files.toSorted((a, b) => b.usedAt - a.usedAt)) {
    const temporary = isTemporaryName(basename(file.path));
    if (temporary && Date.now() - file.usedAt < ABANDONED_MS) continue;
    if (!temporary) bytes += file.size;
    (temporary || bytes > maxBytes ? removed : kept).push(file);
  }
  for (const { path } of removed) rmSync(path, { force: true });
  return { removed: usageOf(removed), kept: usageOf(kept) };
}
