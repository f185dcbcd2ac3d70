import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { writeAtomically } from "./atomic.ts";
import { isFile } from "./paths.ts";

/** Longer than one tick of the clock behind file times. */
const CLOCK_TICK_MS = 20;

/** Puts generated files into the project. One that is right already keeps its time, so no watcher fires. */
export async function updateFiles(
  files: Iterable<readonly [path: string, content: Uint8Array]>,
): Promise<void> {
  let written = false;
  for (const [path, content] of files) {
    if (isFile(path) && readFileSync(path).equals(content)) continue;
    writeAtomically(path, content);
    written = true;
  }
  if (written) await letClockTick();
}

/** Waits one clock tick, so that the compiler does not take a file just generated for an edit made during the build. */
export function letClockTick(): Promise<void> {
  return setTimeout(CLOCK_TICK_MS);
}
