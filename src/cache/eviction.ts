import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../system/files/atomic.ts";
import { cacheRoot } from "./local-store.ts";
import { type CacheFile, type CacheUsage, listFiles, type Pruned, pruneFiles, usageOf } from "./prune.ts";

const KINDS = ["entries", "blobs", "projects"] as const;

function cacheFiles(cacheDir: string): CacheFile[] {
  return KINDS.flatMap((kind) => listFiles(join(cacheRoot(cacheDir), kind)));
}

export function cacheUsage(cacheDir: string): CacheUsage {
  return usageOf(cacheFiles(cacheDir));
}

/** Removes the least recently used files until at most `maxBytes` are left. An entry that loses a file is a miss. */
export function pruneCache(cacheDir: string, maxBytes: number): Pruned {
  const pruned = pruneFiles(cacheFiles(cacheDir), maxBytes);
  if (existsSync(cacheRoot(cacheDir))) writeAtomically(ledgerPath(cacheDir), `${pruned.kept.bytes}\n`);
  return pruned;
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
