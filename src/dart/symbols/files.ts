/** The files of `--split-debug-info`: `app.<target>.symbols`, and those that go with it. */

import { headOf, type OutputKind } from "../../system/files/destination.ts";
import { status } from "../../system/files/status.ts";

const ELF_OR_MACH_O = ["\x7fELF", "\xcf\xfa\xed\xfe"];
export const SYMBOLS: OutputKind = {
  name: "debug information",
  matches: (head) => ELF_OR_MACH_O.includes(head.slice(0, 4)),
};
export const NAME_MAP: OutputKind = { name: "a name map", matches: (head) => /^\s*\[\s*["\]]/.test(head) };
const ID_NOTE: OutputKind = {
  name: "a build id",
  matches: (head) => /^\{"version":\d+,"buildId":/.test(head),
};

function beside(symbols: string, suffix: string, kind: OutputKind): string | undefined {
  const path = `${symbols.replace(/\.symbols$/, "")}.${suffix}`;
  return status(path)?.isFile() && kind.matches(headOf(path), path) ? path : undefined;
}

export const nameMapOf = (symbols: string): string | undefined =>
  beside(symbols, "obfuscation.json", NAME_MAP);

/** It names the build id of a library that was linked from assembly, and the digest of its symbols. */
export const idNoteOf = (symbols: string): string | undefined => beside(symbols, "build-id.json", ID_NOTE);

export function companionsOf(symbols: string): string[] {
  return [nameMapOf(symbols), idNoteOf(symbols)].filter((path) => path !== undefined);
}
