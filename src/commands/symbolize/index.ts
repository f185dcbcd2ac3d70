/** `dart-build symbolize`: turns the addresses and short names in a crash log back into source. */

import { lookUp, type SourceFrame } from "../../dart/symbols/dwarf.ts";
import { nameMapOf } from "../../dart/symbols/files.ts";
import { type Found, findDebugInfo } from "../../dart/symbols/find.ts";
import { readNameMap } from "../../dart/symbols/names.ts";
import { type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { placeOfSymbols, readLog, type SymbolsOptions } from "./input.ts";
import { findTraces, type Header, type RawFrame } from "./log.ts";

export type { SymbolsOptions };

/** In a log of several builds, a message belongs to the trace that follows within this many lines. */
const MESSAGE_LINES = 10;

export interface Trace {
  readonly buildId: string;
  /** The file that was used. */
  readonly symbols: string;
  readonly frames: SourceFrame[];
}

export interface Symbolized {
  readonly ok: boolean;
  /** The log, with all that could be restored. Empty if that is nothing. */
  readonly text: string;
  readonly traces: readonly Trace[];
  readonly diagnostics: readonly Diagnostic[];
}

export async function symbolize(file: string | undefined, options: SymbolsOptions): Promise<Symbolized> {
  const place = await placeOfSymbols(options);
  const lines = await readLog(file);
  // Only the user can say which map fits a trace that has names, since it has no build id.
  if (place.endsWith(".json") && isFile(place))
    return { ok: true, text: lines.map(readNameMap(place)).join("\n"), traces: [], diagnostics: [] };

  const { headers, frames } = findTraces(lines);
  const ids = [...new Set(frames.flatMap(({ header }) => header?.buildId ?? []))];
  if (frames.length === 0) throw noTrace();
  const orphan = frames.find(({ header }) => !header);
  const diagnostics = orphan ? [noHeader(orphan)] : [];
  const all = findDebugInfo(place, ids);
  const traces: Trace[] = [];
  for (const id of ids) {
    const [found, ...more] = all.filter(({ buildId }) => buildId === id);
    if (!found) {
      diagnostics.push(noSymbols(id, place, all));
      continue;
    }
    const others = more.filter(({ digest }) => digest !== found.digest);
    if (others.length > 0) diagnostics.push(ambiguous(found, others));
    restoreNames(lines, found, headers);
    const own = frames.filter(({ header }) => header?.buildId === id);
    traces.push(...(await restoreFrames(lines, found, own)));
  }
  const ok = diagnostics.every(({ severity }) => severity !== "error");
  return { ok, text: traces.length > 0 ? lines.join("\n") : "", traces, diagnostics };
}

function restoreNames(lines: string[], { path, buildId }: Found, headers: readonly Header[]): void {
  const map = nameMapOf(path);
  if (!map) return;
  const restore = readNameMap(map);
  const isAlone = headers.every((header) => header.buildId === buildId);
  const ranges = headers.flatMap(({ line, buildId: id }, index) =>
    id === buildId ? [[Math.max(line - MESSAGE_LINES, headers[index - 1]?.line ?? 0), line] as const] : [],
  );
  for (const [start, end] of isAlone ? [[0, lines.length] as const] : ranges)
    for (let line = start; line < end; line++) {
      // A frame with names is from a build without split debug information, or has been restored already.
      if (!/#\d+ {2}/.test(lines[line] as string)) lines[line] = restore(lines[line] as string);
    }
}

/** Counts from the start of the code, which holds wherever a linker or the compression has put it. */
async function restoreFrames(lines: string[], found: Found, frames: readonly RawFrame[]): Promise<Trace[]> {
  const bare = (name: string): string => name.replace(/^_+/, "");
  const addresses = frames.map(({ symbol, offset }) => {
    const start = found.exports.find(({ name }) => bare(name) === bare(symbol));
    return start ? BigInt(start.address) + offset : 0n;
  });
  const answers = await lookUp(found, addresses);
  const traces: Trace[] = [];
  const open = new Map<Header | undefined, Trace>();
  for (const [index, { line, header, isFirst, before, after, symbol, offset }] of frames.entries()) {
    let trace = isFirst ? undefined : open.get(header);
    if (!trace) {
      trace = { buildId: found.buildId as string, symbols: found.path, frames: [] };
      open.set(header, trace);
      traces.push(trace);
    }
    const known = answers[index] ?? [];
    const calls =
      known.length > 0 ? known : [{ function: `${symbol}+0x${offset.toString(16)}`, inlined: false }];
    const first = trace.frames.push(...calls) - calls.length;
    lines[line] = calls.map((call, depth) => before + showFrame(first + depth, call) + after).join("\n");
  }
  return traces;
}

/** As the VM prints a frame, so that an IDE links it. */
function showFrame(number: number, { function: name, file, line, column }: SourceFrame): string {
  const place = file ? ` (${[file, line, line && column].filter(Boolean).join(":")})` : "";
  return `#${String(number).padEnd(6)} ${name}${place}`;
}

function noTrace(): UsageError {
  return new UsageError({
    code: "crash-has-no-trace",
    message: 'The text has no Dart stack trace with addresses, whose frames look like "#00 abs 00007f…".',
    hint: "For a trace with short names and no addresses, pass that build's obfuscation.json as --symbols.",
  });
}

function noHeader({ line }: RawFrame): Diagnostic {
  return {
    code: "crash-has-no-build-id",
    severity: "error",
    message: `The trace at line ${line + 1} has lost its header, so nothing tells which build it is from.`,
    hint: 'Include the lines above it, from "build_id" to "isolate_instructions".',
  };
}

function noSymbols(id: string, place: string, all: readonly Found[]): Diagnostic {
  const others = all
    .slice(0, 5)
    .map(({ path, buildId }) => `\n${path} is for ${buildId ?? "an unknown build"}.`);
  return {
    code: "symbols-mismatch",
    severity: "error",
    message: `The trace is from build ${id}, and ${place} has no symbols of that build.${others.join("")}`,
    hint: "Pass the symbols or the dSYM of the release that crashed. Building its sources again, with the same SDK and options, also gives them.",
  };
}

function ambiguous(used: Found, others: readonly Found[]): Diagnostic {
  return {
    code: "symbols-ambiguous",
    severity: "warning",
    message: `Several versions of the sources gave this very program, and their lines or names may differ. The newest symbols were used: ${used.path}`,
    hint: `For another, pass it as --symbols: ${others.map(({ path }) => path).join(", ")}`,
  };
}
