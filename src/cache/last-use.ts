import { utimesSync } from "node:fs";

/** Eviction goes by modification time, since many systems do not keep access times. */
export function markUsed(path: string): void {
  const now = new Date();
  try {
    utimesSync(path, now, now);
  } catch {
    // A read-only cache still gives hits.
  }
}
