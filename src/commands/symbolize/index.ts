/** `dart-build symbolize`: turns the addresses and short names in a crash log back into source. */

import { stemOf, symbolFile } from "../../dart/symbols/files.ts";
import { type Found, findDebugInfo } from "../../dart/symbols/find.ts";
import {
  type NameMap,
  nameMapOf,
  readNameMap,
  restoreNames,
  restoreTitle,
} from "../../dart/symbols/names.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { placeOfSymbols, readLog, type SymbolsOptions } from "./input.ts";
import { editLines } from "./lines.ts";
import { findFrames, type Header, type RawFrame } from "./log.ts";
import { ambiguous, noBuildId, noSymbols, noTrace, unread } from "./problems.ts";
import { applyReadings, type Reading, readWith, type Trace } from "./reading.ts";

export type { SymbolsOptions };

/** In a log of several builds, a message belongs to the trace that follows within this many lines. */
const MESSAGE_LINES = 10;

export interface Symbolized {
  readonly ok: boolean;
  /** The log, with all that could be restored. Empty if that is nothing. */
  readonly text: string;
  readonly traces: readonly Trace[];
  readonly diagnostics: readonly Diagnostic[];
}

export async function symbolize(file: string | undefined, options: SymbolsOptions): Promise<Symbolized> {
  const place = await placeOfSymbols(options);
  const log = await readLog(file);
  const isMap = isFile(place) && place.endsWith(".json");
  const namedMap = isMap ? readNameMap(place) : undefined;
  const { headers, frames } = findFrames(log);
  if (frames.length === 0) return namesOnly(log, namedMap ?? (isFile(place) ? nameMapOf(place) : undefined));

  const ids = [...new Set(frames.map(({ buildId }) => buildId))];
  const named = (isMap && symbolFile(stemOf(place), "symbols")) || place;
  const all = findDebugInfo(
    named,
    ids.filter((id) => id !== undefined),
  );
  // Only the user can say which symbols fit a trace without a build id, by naming them.
  const isNamed = isFile(named) || /\.dsym$/i.test(named);

  const diagnostics: Diagnostic[] = [];
  const chosen: Reading[] = [];
  for (const id of ids) {
    const own = frames.filter(({ buildId }) => buildId === id);
    const candidates = all.filter(({ buildId }) => id === undefined || buildId === id);
    const lines = ids.length === 1 ? undefined : messageLines(headers, id);
    if (id === undefined && !isNamed) diagnostics.push(noBuildId(own[0] as RawFrame));
    else if (candidates.length === 0) diagnostics.push(noSymbols(id, place, all));
    else {
      const reading = await agreedReading(log, candidates, (found) => readWith(found, own, lines));
      if (reading) chosen.push(reading);
      else diagnostics.push(ambiguous(candidates));
    }
  }
  const { text, traces, unknown } = applyReadings(log, chosen);
  if (unknown.length > 0) diagnostics.push(unread(unknown));
  return { ok: diagnostics.length === 0, text: traces.length > 0 ? text : "", traces, diagnostics };
}

/** Releases that differ only in names or lines have one build id. That matters only if this log reads differently. */
async function agreedReading(
  log: string,
  [newest, ...others]: readonly Found[],
  read: (found: Found) => Promise<Reading>,
): Promise<Reading | undefined> {
  const reading = await read(newest as Found);
  const expected = others.length > 0 && applyReadings(log, [reading]).text;
  for (const found of others) if (applyReadings(log, [await read(found)]).text !== expected) return undefined;
  return reading;
}

function namesOnly(log: string, names: NameMap | undefined): Symbolized {
  if (!names) throw noTrace();
  const text = editLines(log, (line) =>
    restoreNames(line.index === 0 ? restoreTitle(line.text, names) : line.text, names),
  );
  return { ok: true, text, traces: [], diagnostics: [] };
}

/** The indexes of the lines just above this build's headers. */
function messageLines(headers: readonly Header[], id: string | undefined): Set<number> {
  const lines = new Set<number>();
  for (const [at, { index, buildId }] of headers.entries()) {
    const first = Math.max(index - MESSAGE_LINES, headers[at - 1]?.index ?? 0);
    if (buildId === id) for (let line = first; line < index; line++) lines.add(line);
  }
  return lines;
}
