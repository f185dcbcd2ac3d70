import { repeats } from "./repeats.ts";
import { colorsFor } from "./text.ts";

const SHOWN_ITEMS = 5;

let muted = false;

/** For `--quiet`. */
export function muteStatus(): void {
  muted = true;
}

/** A line of dart-build's own, among a running program's output. It ends the diagnostics of the build before it. */
export function printStatus(text: string): void {
  repeats.summarize();
  if (!muted) process.stderr.write(`${colorsFor(process.stderr).cyan(text)}\n`);
}

export function showList(items: readonly string[]): string {
  const more = items.length - SHOWN_ITEMS;
  return items.slice(0, SHOWN_ITEMS).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
