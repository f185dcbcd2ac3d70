import type { Line } from "./lines.ts";
import type { Scan } from "./log.ts";

/** A message belongs to the trace that follows within this many lines. */
const MESSAGE_LINES = 10;

/**
 * For a log of several builds, tells which build's names a line has. That is the build whose trace is in the same record
 * or else just below. Between the traces of two builds a line could go with either, unless the VM has announced a new crash.
 */
export function buildOfMessage({ headers, frames }: Scan): (line: Line) => string | undefined {
  const byRecord = new Map<number, Set<string>>();
  const byIndex = new Map<number, string>();
  let framesAbove = 0;
  for (const [at, { index, lineNumber, announcedAt, buildId }] of headers.entries()) {
    byRecord.set(lineNumber, (byRecord.get(lineNumber) ?? new Set<string>()).add(buildId));
    while ((frames[framesAbove]?.index ?? index) < index) framesAbove++;
    const above = frames[framesAbove - 1];
    const isAnnounced = above !== undefined && announcedAt > above.index;
    const clearOfOther =
      !above || above.buildId === buildId
        ? 0
        : Math.min(above.index + MESSAGE_LINES, isAnnounced ? announcedAt : index);
    const first = Math.max(index - MESSAGE_LINES, headers[at - 1]?.index ?? 0, clearOfOther);
    for (let line = first; line < index; line++) byIndex.set(line, buildId);
  }
  return ({ index, number }) => {
    const [only, another] = byRecord.get(number) ?? [];
    return only && !another ? only : byIndex.get(index);
  };
}
