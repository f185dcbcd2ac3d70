import { lookUp, type SourceFrame } from "../../dart/symbols/dwarf.ts";
import type { Found } from "../../dart/symbols/find.ts";
import { type NameMap, nameMapOf, restoreNames, restoreTitle } from "../../dart/symbols/names.ts";
import { editLines, type Line } from "./lines.ts";
import { addUnread, type Place, type RawFrame, type Scan, type Unread } from "./log.ts";

export interface Trace {
  readonly buildId: string | undefined;
  /** The file that was used. */
  readonly symbols: string;
  readonly frames: SourceFrame[];
}

/** What one build's symbols say about its part of a log. */
export interface Reading {
  readonly found: Found;
  /** By the index of the frame's line. */
  readonly frames: ReadonlyMap<number, RawFrame>;
  /** By address. A frame has several calls if some were inlined, and none if it is unknown. */
  readonly calls: ReadonlyMap<bigint | undefined, readonly SourceFrame[] | undefined>;
  readonly names: NameMap | undefined;
  /** Whether the short names in this line are this build's. */
  isMessage(line: Line): boolean;
}

export async function readWith(
  found: Found,
  frames: readonly RawFrame[],
  isMessage: Reading["isMessage"],
): Promise<Reading> {
  const [byIndex, addresses] = [new Map<number, RawFrame>(), new Set<bigint | undefined>()];
  for (const frame of frames) {
    byIndex.set(frame.index, frame);
    addresses.add(addressOf(frame, found));
  }
  const distinct = [...addresses].filter((address) => address !== undefined);
  const answers = await lookUp(found, distinct);
  return {
    found,
    frames: byIndex,
    calls: new Map(distinct.map((address, at) => [address, answers[at]])),
    names: nameMapOf(found.path),
    isMessage,
  };
}

export function hasUnknownAddress({ calls }: Reading): boolean {
  return [...calls.values()].some((each) => !each?.length);
}

/** An offset from a symbol holds wherever a linker has put the code. One from the library's start does not. */
function addressOf({ symbol, offset, virtual }: Place, { exports, isRelinked }: Found): bigint | undefined {
  if (symbol === undefined) return isRelinked ? undefined : offset;
  const bare = (name: string): string => name.replace(/^_+/, "");
  const start = exports.find(({ name }) => bare(name) === bare(symbol));
  const address = start && BigInt(start.address) + offset;
  // If the two differ, the line was cut or the symbols are another build's.
  return isRelinked || virtual === undefined || virtual === address ? address : undefined;
}

/** Rewrites the log. A frame that is unknown to its symbols stays as it is. */
export function applyReadings(
  log: string,
  scan: Scan,
  readings: readonly Reading[],
): { text: string; traces: Trace[]; unread: Unread } {
  const traces: Trace[] = [];
  const unread = { ...scan.unread };
  if (readings.length === 0) return { text: log, traces, unread };
  const open = new Map<Reading, { trace: Trace; depth: number }>();
  const traceOf = (reading: Reading, { depth }: RawFrame): Trace => {
    const last = open.get(reading);
    const { buildId, path } = reading.found;
    const trace = last && last.depth < depth ? last.trace : { buildId, symbols: path, frames: [] };
    if (trace !== last?.trace) traces.push(trace);
    open.set(reading, { trace, depth });
    return trace;
  };

  const text = editLines(log, (logLine) => {
    const { text: line, index, separator } = logLine;
    for (const reading of readings) {
      const raw = reading.frames.get(index);
      if (!raw) continue;
      const calls = reading.calls.get(addressOf(raw, reading.found)) ?? [];
      if (calls.length === 0) {
        addUnread(unread, raw.lineNumber);
        return line;
      }
      const first = traceOf(reading, raw).frames.push(...calls) - calls.length;
      const [before, after] = [line.slice(0, raw.start), line.slice(raw.end)];
      // A logger's text goes with each line of its own, and only once with lines that it has joined.
      const joint = separator === "\n" ? `${after}\n${before}` : separator + (before.trim() ? "" : before);
      return before + calls.map((call, depth) => showFrame(first + depth, call)).join(joint) + after;
    }
    const { names } = readings.find(({ isMessage }) => isMessage(logLine)) ?? {};
    // A frame with names is from a build without split debug information, or has been restored already.
    if (!names || /#\d+ {2}/.test(line)) return line;
    return restoreNames(scan.hasTitle && index === 0 ? restoreTitle(line, names) : line, names);
  });
  return { text, traces, unread };
}

/** As the VM prints a frame, so that an IDE links it. */
function showFrame(number: number, { function: name, file, line, column }: SourceFrame): string {
  const place = file ? ` (${[file, line, line && column].filter(Boolean).join(":")})` : "";
  return `#${String(number).padEnd(6)} ${name}${place}`;
}
