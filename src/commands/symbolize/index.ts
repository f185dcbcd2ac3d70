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
import { editLines, type Line } from "./lines.ts";
import { type RawFrame, type Scan, scanLog } from "./log.ts";
import { buildOfMessage } from "./messages.ts";
import { ambiguous, misfit, noBuildId, noSymbols, noTrace, unchecked, unreadFrames } from "./problems.ts";
import { applyReadings, hasUnknownAddress, type Reading, readWith, type Trace } from "./reading.ts";

export type { SymbolsOptions };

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
  const scan = scanLog(log);
  const named = (isMap && symbolFile(stemOf(place), "symbols")) || place;
  const mentioned = idsOf([...scan.headers, ...scan.frames]);
  const wanted = [...mentioned, ...idsOf(scan.nativeFrames)];
  const all = wanted.length + scan.frames.length > 0 ? findDebugInfo(named, wanted) : [];
  const builds = framesByBuild(scan, new Set([...mentioned, ...idsOf(all)]));

  if (builds.size === 0 && scan.unread.count === 0) {
    const names = namedMap ?? (isFile(place) ? nameMapOf(place) : undefined);
    if (!names) throw noTrace(log);
    if (mentioned.length === 0) return namesOnly(log, names);
  }
  // A header that has lost its frames still says whose names are in the message.
  if (builds.size === 0) for (const id of mentioned) builds.set(id, []);

  // Only the user can say which symbols fit a trace without a build id, by naming them.
  const isNamed = isFile(named) || /\.dsym$/i.test(named);
  // Even then, they must be those of a build that the log mentions, if it mentions any.
  const fitting = all.filter(({ buildId }) => mentioned.length === 0 || mentioned.includes(buildId ?? ""));
  const isOneBuild = new Set([...builds.keys(), ...mentioned]).size === 1;
  const buildOf = isOneBuild ? undefined : buildOfMessage(scan);

  const diagnostics: Diagnostic[] = [];
  const chosen: Reading[] = [];
  for (const [id, own] of builds) {
    const candidates = id === undefined ? fitting : all.filter(({ buildId }) => buildId === id);
    if (id === undefined && !isNamed) diagnostics.push(noBuildId(own[0] as RawFrame));
    else if (candidates.length === 0) diagnostics.push(noSymbols(id ?? mentioned[0], place, all));
    else {
      const isMessage = (line: Line): boolean => !buildOf || (id !== undefined && buildOf(line) === id);
      const reading = await agreedReading(log, scan, candidates, (found) => readWith(found, own, isMessage));
      const isUnchecked = id === undefined;
      if (!reading) diagnostics.push(ambiguous(candidates));
      else if (isUnchecked && hasUnknownAddress(reading)) diagnostics.push(misfit(reading.found));
      else {
        chosen.push(reading);
        if (isUnchecked) diagnostics.push(unchecked(reading.found));
      }
    }
  }
  const { text, traces, unread } = applyReadings(log, scan, chosen);
  if (unread.count > 0) diagnostics.push(unreadFrames(unread));
  const ok = diagnostics.every(({ severity }) => severity !== "error");
  return { ok, text: ok || traces.length > 0 ? text : "", traces, diagnostics };
}

function idsOf(items: readonly { readonly buildId: string | undefined }[]): string[] {
  return [...new Set(items.map(({ buildId }) => buildId))].filter((id) => id !== undefined);
}

function framesByBuild(
  { frames, nativeFrames }: Scan,
  dartBuilds: ReadonlySet<string | undefined>,
): Map<string | undefined, RawFrame[]> {
  const builds = new Map<string | undefined, RawFrame[]>();
  for (const frame of frames.concat(nativeFrames.filter(({ buildId }) => dartBuilds.has(buildId)))) {
    const own = builds.get(frame.buildId);
    if (own) own.push(frame);
    else builds.set(frame.buildId, [frame]);
  }
  return builds;
}

/** Releases that differ only in names or lines have one build id. That matters only if this log reads differently. */
async function agreedReading(
  log: string,
  scan: Scan,
  [newest, ...others]: readonly Found[],
  read: (found: Found) => Promise<Reading>,
): Promise<Reading | undefined> {
  const reading = await read(newest as Found);
  const expected = others.length > 0 && applyReadings(log, scan, [reading]).text;
  for (const found of others)
    if (applyReadings(log, scan, [await read(found)]).text !== expected) return undefined;
  return reading;
}

function namesOnly(log: string, names: NameMap): Symbolized {
  const text = editLines(log, (line) =>
    restoreNames(line.index === 0 ? restoreTitle(line.text, names) : line.text, names),
  );
  return { ok: true, text, traces: [], diagnostics: [] };
}
