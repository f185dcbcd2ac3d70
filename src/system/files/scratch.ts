import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { status } from "./status.ts";

/** Names the place where this process's id is valid. Containers can share a folder and a host name, and still number their processes apart. */
export const MACHINE = createHash("sha256")
  .update(`${hostname()} ${status("/proc/self/ns/pid")?.ino}`)
  .digest("hex")
  .slice(0, 6);

const swept = new Set<string>();

/** A folder of this process's own in `parent`. The first time, those that killed builds left there are removed. */
export function createScratch(parent: string, prefix: string): string {
  mkdirSync(parent, { recursive: true });
  const start = `${prefix}${MACHINE}-`;
  const path = join(parent, start);
  for (const name of swept.has(path) ? [] : readdirSync(parent)) {
    const owner = name.startsWith(start) ? /^(\d+)-\w{6}$/.exec(name.slice(start.length))?.[1] : undefined;
    if (owner && !isRunning(Number(owner))) removeScratch(join(parent, name));
  }
  swept.add(path);
  return realpathSync(mkdtempSync(`${path}${process.pid}-`));
}

export function removeScratch(dir: string): void {
  try {
    rmSync(dir, { recursive: true, force: true });
  } catch {
    // Another user's, or still in use: a later build tries again.
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
