import type { Edit } from "../../hosts/wiring/index.ts";
import { type Colors, showPath } from "./text.ts";

/** Each file's name, and under it the lines that go and come. */
export function renderEdits(edits: readonly Edit[], colors: Colors): string[] {
  return edits.flatMap(({ file, before, after }) => {
    const name = colors.bold(showPath(file));
    if (after === undefined) return [`${name} (removed)`];
    if (before === undefined) return [`${name} (new: finds dart-build in node_modules or on PATH)`];
    return [
      name,
      ...linesOnlyIn(before, after).map((line) => colors.red(`  - ${line}`)),
      ...linesOnlyIn(after, before).map((line) => colors.green(`  + ${line}`)),
    ];
  });
}

function linesOnlyIn(text: string, other: string): string[] {
  const linesOf = (whole: string): string[] => whole.split("\n").map((line) => line.trim());
  const others = new Set(linesOf(other));
  return linesOf(text).filter((line) => line && !others.has(line));
}
