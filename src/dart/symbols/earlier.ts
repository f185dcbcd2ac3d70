import { constants, copyFileSync, readFileSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Binary, readBinaries } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { digestOf } from "../../system/digest.ts";
import { temporaryName } from "../../system/files/atomic.ts";
import { status } from "../../system/files/status.ts";
import type { Transaction } from "../../system/files/transaction.ts";
import { companionsOf, idNoteOf } from "./files.ts";

/** Beside the latest symbols. It has a folder for each earlier build, whose name starts with that build's id. */
export const EARLIER = "by-build-id";

/** The debug information for one CPU, and the id of the build that it describes. */
export interface DebugInfo {
  readonly binary: Binary;
  readonly buildId: string | undefined;
}

/** Nothing for a file that is damaged, or that has no DWARF. */
export function readDebugInfo(path: string): { digest: string; slices: DebugInfo[] } {
  const bytes = readFileSync(path);
  const digest = digestOf(bytes);
  try {
    const binaries = readBinaries(bytes).filter(({ sections }) =>
      sections.some(({ name }) => /debug_info$/.test(name)),
    );
    return {
      digest,
      slices: binaries.map((binary) => ({ binary, buildId: notedId(path, digest) ?? binary.buildId })),
    };
  } catch (error) {
    if (error instanceof BuildError) return { digest, slices: [] };
    throw error;
  }
}

/** A note counts only for the very file that it was written for. */
function notedId(symbols: string, digest: string): string | undefined {
  const note = idNoteOf(symbols);
  const text = note ? readFileSync(note, "utf8") : "";
  return text.includes(`"symbols":"${digest}"`) ? /"buildId":"([\da-f]+)"/.exec(text)?.[1] : undefined;
}

/** Whether two files have the same id and DWARF, so that nothing is lost if one replaces the other. */
export function describeSameBuild(...paths: [string, string]): boolean {
  const [one, other] = paths.map((path) =>
    readDebugInfo(path).slices.flatMap(({ buildId, binary: { bytes, sections } }) => [
      buildId,
      ...sections
        .filter(({ name }) => name.includes("debug_"))
        .map(({ offset, fileSize }) => digestOf(bytes.subarray(offset, offset + fileSize))),
    ]),
  );
  return one?.[0] !== undefined && isDeepStrictEqual(one, other);
}

/** Copies the symbols at `path`, which are about to be replaced, to their build's own folder. */
export function keepEarlier(path: string, scratch: string, transaction: Transaction): void {
  if (!status(path)?.size) return;
  const { digest, slices } = readDebugInfo(path);
  const home = (name: string): string => join(dirname(path), EARLIER, name, basename(path));
  const id = slices[0]?.buildId ?? "unknown";
  // An edit that only moves lines gives other symbols for the same program, and so for the same id.
  const isTaken = status(home(id)) && digestOf(readFileSync(home(id))) !== digest;
  const folder = dirname(home(isTaken ? `${id}-${digest.slice(0, 8)}` : id));
  for (const file of [path, ...companionsOf(path)]) {
    const copy = temporaryName(join(scratch, basename(file)));
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
    const { atime, mtime } = statSync(file);
    utimesSync(copy, atime, mtime);
    transaction.put(copy, join(folder, basename(file)), "own");
  }
}
