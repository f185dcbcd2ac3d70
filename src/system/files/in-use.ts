/**
 * Windows refuses to rename or delete a file that another program has open. Virus scanners and the search index open
 * every new file for a moment, so a refusal there is worth a few more tries.
 */
import { renameSync, rmSync } from "node:fs";

const IN_USE = ["EPERM", "EACCES", "EBUSY"];
/** About five seconds in all. */
const PAUSES_MS = [10, 20, 40, 80, 150, 300, 400, 500, 500, 1000, 1000, 1000];

export function renameWhenFree(from: string, to: string): void {
  whenFree(() => renameSync(from, to));
}

export function removeWhenFree(file: string): void {
  whenFree(() => rmSync(file, { force: true }));
}

/** It blocks the thread, because a transaction must not let other code run. */
function whenFree(action: () => void): void {
  for (const pause of process.platform === "win32" ? PAUSES_MS : []) {
    try {
      action();
      return;
    } catch (error) {
      if (!IN_USE.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
  }
  action();
}
