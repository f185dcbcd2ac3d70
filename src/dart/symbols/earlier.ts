import { readFileSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Binary, readBinaries } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { digestData, digestOf, hashFile } from "../../system/digest.ts";
import type { Transaction } from "../../system/files/transaction.ts";
import { stemOf, suffixOf, symbolFile, symbolFiles } from "./files.ts";

/** Beside the latest symbols. It has a folder for each earlier build, whose name starts with that build's id. */
export const EARLIER = "by-build-id";

/** The debug information for one CPU, and the id of the build that it describes. */
export interface DebugInfo {
  readonly binary: Binary;
  readonly buildId: string | undefined;
}

/** Nothing for a file that is damaged, or that has no DWARF. */
export function readDebugInfo(path: string): DebugInfo[] {
  const bytes = readFileSync(path);
  try {
    const binaries = readBinaries(bytes).filter(({ sections }) =>
      sections.some(({ name }) => /debug_info$/.test(name)),
    );
    const noted = notedId(path, digestOf(bytes));
    return binaries.map((binary) => ({ binary, buildId: noted ?? binary.buildId }));
  } catch (error) {
    if (error instanceof BuildError) return [];
    throw error;
  }
}

/** A note counts only for the very file that it was written for. */
function notedId(path: string, digest: string): string | undefined {
  const note = symbolFile(stemOf(path), "build-id.json");
  const text = note ? readFileSync(note, "utf8") : "";
  return text.includes(`"symbols":"${digest}"`) ? /"buildId":"([\da-f]+)"/.exec(text)?.[1] : undefined;
}

/** Whether two files have the same id and DWARF, so that nothing is lost if one replaces the other. */
export function describeSameBuild(...paths: [string, string]): boolean {
  const [one, other] = paths.map((path) =>
    readDebugInfo(path).flatMap(({ buildId, binary: { bytes, sections } }) => [
      buildId,
      ...sections
        .filter(({ name }) => name.includes("debug_"))
        .map(({ offset, fileSize }) => digestOf(bytes.subarray(offset, offset + fileSize))),
    ]),
  );
  return one?.[0] !== undefined && isDeepStrictEqual(one, other);
}

/** Copies the set of symbols with this stem, which is about to be replaced, to its build's own folder. */
export function keepEarlier(stem: string, transaction: Transaction): void {
  const files = symbolFiles(stem);
  if (files[0] === undefined) return;
  const id = buildIdOf(files[0]) ?? "unknown";
  const home = (name: string): string => join(dirname(stem), EARLIER, name, basename(stem));
  const digestOfSet = (paths: readonly string[]): string => digestData(paths.map((path) => hashFile(path)));
  // An edit that only moves lines or changes names gives other symbols for the same program, and so for the same id.
  const [digest, kept] = [digestOfSet(files), symbolFiles(home(id))];
  const isTaken = kept.length > 0 && digestOfSet(kept) !== digest;
  const folder = dirname(home(isTaken ? `${id}-${digest.slice(0, 8)}` : id));
  for (const file of files) {
    const copy = join(folder, basename(file));
    transaction.write(copy, readFileSync(file), [hashFile(file).digest]);
    const { atime, mtime } = statSync(file);
    utimesSync(copy, atime, mtime);
  }
}

function buildIdOf(main: string): string | undefined {
  if (suffixOf(main) === "symbols") return readDebugInfo(main)[0]?.buildId;
  return notedId(main, hashFile(main).digest);
}
