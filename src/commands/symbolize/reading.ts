import { lookUp, type SourceFrame } from "../../dart/symbols/dwarf.ts";
import type { Found } from "../../dart/symbols/find.ts";
import { type NameMap, nameMapOf, restoreNames } from "../../dart/symbols/names.ts";
import { editLines } from "./lines.ts";
import type { Place, RawFrame } from "./log.ts";

export interface Trace {
  readonly buildId: string | undefined;
  /** The file that was used. */
  readonly symbols: string;
  readonly frames: SourceFrame[];
}

/** What one build's symbols say about its part of a log. */
export interface Reading {
  readonly found: Found;
  /** By the index of the frame's line. A frame has several calls if some were inlined, and none if it is unknown. */
  readonly frames: ReadonlyMap<number, { readonly raw: RawFrame; readonly calls: readonly SourceFrame[] }>;
  readonly names: NameMap | undefined;
  /** The lines that hold this build's messages. Undefined if all do. */
  readonly messageLines: ReadonlySet<number> | undefined;
}

export async function readWith(
  found: Found,
  frames: readonly RawFrame[],
  messageLines: Reading["messageLines"],
): Promise<Reading> {
  const addresses = frames.map(({ place }) => place && addressOf(place, found));
  const distinct = [...new Set(addresses)].filter((address) => address !== undefined);
  const answers = await lookUp(found, distinct);
  const calls = new Map<bigint | undefined, SourceFrame[] | undefined>(
    distinct.map((it, at) => [it, answers[at]]),
  );
  return {
    found,
    frames: new Map(frames.map((raw, at) => [raw.index, { raw, calls: calls.get(addresses[at]) ?? [] }])),
    names: nameMapOf(found.path),
    messageLines,
  };
}

/** An offset from a symbol holds wherever a linker has put the code. One from the library's start does not. */
function addressOf({ symbol, offset }: Place, { exports, isRelinked }: Found): bigint | undefined {
  if (symbol === undefined) return isRelinked ? undefined : offset;
  const bare = (name: string): string => name.replace(/^_+/, "");
  const start = exports.find(({ name }) => bare(name) === bare(symbol));
  return start && BigInt(start.address) + offset;
}

/** Rewrites the log. A frame that is `unknown` to its symbols stays as it is. */
export function applyReadings(
  log: string,
  readings: readonly Reading[],
): { text: string; traces: Trace[]; unknown: RawFrame[] } {
  const [traces, unknown]: [Trace[], RawFrame[]] = [[], []];
  const open = new Map<Reading, { trace: Trace; depth: number }>();
  const traceOf = (reading: Reading, { depth }: RawFrame): Trace => {
    const last = open.get(reading);
    const { buildId, path } = reading.found;
    const trace = last && last.depth < depth ? last.trace : { buildId, symbols: path, frames: [] };
    if (trace !== last?.trace) traces.push(trace);
    open.set(reading, { trace, depth });
    return trace;
  };

  const text = editLines(log, ({ text: line, index }) => {
    for (const reading of readings) {
      const { raw, calls = [] } = reading.frames.get(index) ?? {};
      if (!raw) continue;
      if (calls.length === 0) {
        unknown.push(raw);
        return line;
      }
      const first = traceOf(reading, raw).frames.push(...calls) - calls.length;
      const [before, after] = [line.slice(0, raw.start), line.slice(raw.end)];
      return calls.map((call, depth) => before + showFrame(first + depth, call) + after).join("\n");
    }
    const { names } = readings.find(({ messageLines }) => messageLines?.has(index) ?? true) ?? {};
    // A frame with names is from a build without split debug information, or has been restored already.
    return names && !/#\d+ {2}/.test(line) ? restoreNames(line, names) : line;
  });
  return { text, traces, unknown };
}

/** As the VM prints a frame, so that an IDE links it. */
function showFrame(number: number, { function: name, file, line, column }: SourceFrame): string {
  const place = file ? ` (${[file, line, line && column].filter(Boolean).join(":")})` : "";
  return `#${String(number).padEnd(6)} ${name}${place}`;
}
