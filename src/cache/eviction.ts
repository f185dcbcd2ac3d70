import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../system/files/atomic.ts";
import { cacheRoot } from "./local-store.ts";

export interface CacheUsage {
  readonly bytes: number;
  readonly files: number;
}

interface CacheFile {
  readonly path: string;
  readonly size: number;
  readonly usedAt: number;
}

const KINDS = ["entries", "blobs", "projects"] as const;

/** A build that was killed leaves its half-written file. A running one renames it well within this time. */
const ABANDONED_MS = 60 * 60 * 1000;

function listFiles(cacheDir: string): CacheFile[] {
  const folders = KINDS.map((kind) => join(cacheRoot(cacheDir), kind)).filter((folder) => existsSync(folder));
  return folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) => {
      const path = join(folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path, size: stats.size, usedAt: stats.mtimeMs }] : [];
    }),
  );
}

function usageOf(files: readonly CacheFile[]): CacheUsage {
  return { bytes: files.reduce((sum, { size }) => sum + size, 0), files: files.length };
}

export function cacheUsage(cacheDir: string): CacheUsage {
  return usageOf(listFiles(cacheDir));
}

/** Removes the least recently used files until at most `maxBytes` are left. An entry that loses a file is a miss. */
export function pruneCache(cacheDir: string, maxBytes: number): { removed: CacheUsage; kept: CacheUsage } {
  const kept: CacheFile[] = [];
  const removed: CacheFile[] = [];
  let bytes = 0;
  for (const file of listFiles(cacheDir).sort((a, b) => b.usedAt - a.usedAt)) {
    const temporary = file.path.endsWith(".tmp");
    if (temporary && Date.now() - file.usedAt < ABANDONED_MS) continue;
    if (!temporary) bytes += file.size;
    (temporary || bytes > maxBytes ? removed : kept).push(file);
  }
  for (const { path } of removed) rmSync(path, { force: true });
  if (existsSync(cacheRoot(cacheDir))) writeAtomically(ledgerPath(cacheDir), `${usageOf(kept).bytes}\n`);
  return { removed: usageOf(removed), kept: usageOf(kept) };
}

export function cleanCache(cacheDir: string): CacheUsage {
  const usage = cacheUsage(cacheDir);
  rmSync(cacheRoot(cacheDir), { recursive: true, force: true, maxRetries: 3 });
  return usage;
}

/** The size at the last pruning, and then one line for each build that added to it. */
function ledgerPath(cacheDir: string): string {
  return join(cacheRoot(cacheDir), "size");
}

/** Keeps the cache within its limit without listing it on every build. */
export function enforceLimit(cacheDir: string, maxBytes: number, bytesAdded: number): void {
  if (bytesAdded === 0) return;
  try {
    appendFileSync(ledgerPath(cacheDir), `${bytesAdded}\n`);
    const lines = readFileSync(ledgerPath(cacheDir), "utf8").split("\n");
    const estimate = lines.reduce((sum, line) => sum + Number(line), 0);
    // Going a tenth below the limit leaves room for the next builds.
    if (!(estimate <= maxBytes)) pruneCache(cacheDir, maxBytes * 0.9);
  } catch {
    // The store warns about a cache that cannot be written.
  }
}
