import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";

/** Longer than one tick of the clock behind file times. */
const CLOCK_TICK_MS = 20;

/** Puts generated sources into the project. One that is right already keeps its time, so no watcher fires. */
export async function updateFiles(
  files: readonly (readonly [path: string, content: Buffer])[],
): Promise<void> {
  const changed = files.filter(([path, content]) => !existsSync(path) || !content.equals(readFileSync(path)));
  for (const [path, content] of changed) {
    // Another build may be compiling it.
    const partial = `${path}.${process.pid}.partial`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(partial, content);
    renameSync(partial, path);
  }
  if (changed.length > 0) await letClockTick();
}

/** A source that is as new as the step that compiles it counts as edited meanwhile, and the result is not cached. */
export function letClockTick(): Promise<void> {
  return setTimeout(CLOCK_TICK_MS);
}
