import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { hashFile } from "../system/digest.ts";
import { Globs } from "../system/files/globs.ts";
import { linkStatus, status } from "../system/files/status.ts";
import type { Ledger } from "./ledger.ts";

const MARK = "killed";

/**
 * Notes the time if this process is killed before the returned function is called. No handler runs after SIGKILL, so
 * a shell waits for its input to end.
 */
export function markIfKilled(stateDir: string): () => void {
  const mark = join(stateDir, MARK);
  rmSync(mark, { force: true });
  if (process.platform === "win32") return () => undefined;
  const shell = spawn("/bin/sh", ["-c", 'read -r done || : > "$0"', mark], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  for (const emitter of [shell, shell.stdin]) emitter.on("error", () => undefined);
  shell.unref();
  return () => shell.stdin.end("\n");
}

/** Enters the files that a killed run created. A file written after the kill, or if its time is unknown, is a person's. */
export function recoverKilledRuns(ledger: Ledger, stateDir: string): void {
  for (const [account, cwd] of ledger.interrupted) {
    const killedAt = status(join(stateDir, MARK))?.ctimeMs ?? 0;
    const others = new Set(account.running?.others);
    for (const path of new Globs(cwd, account.running?.outputs ?? []).find()) {
      const stats = linkStatus(join(cwd, path));
      if (stats?.isFile() && stats.ctimeMs < killedAt && !others.has(path))
        account.entries.push({ path, digest: hashFile(join(cwd, path)).digest, confirmed: false });
    }
    account.running = undefined;
  }
}
