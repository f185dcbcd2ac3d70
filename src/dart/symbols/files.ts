/** A build's symbols are a set of files with one stem, such as `app.linux-x64`. */
import { join } from "node:path";
import { headOf, type OutputKind } from "../../system/files/destination.ts";
import { status } from "../../system/files/status.ts";

const ELF_OR_MACH_O = ["\x7fELF", "\xcf\xfa\xed\xfe"];

/** The files of a set, by what follows the stem. The first that exists is the set's main file. */
export const SYMBOL_FILES = {
  symbols: { name: "debug information", matches: (head) => ELF_OR_MACH_O.includes(head.slice(0, 4)) },
  "obfuscation.json": { name: "a name map", matches: (head) => /^\s*\[\s*["\]]/.test(head) },
  /** The build id, where the main file does not hold it, with the digest of that file. */
  "build-id.json": { name: "a build id", matches: (head) => /^\{"version":\d+,"buildId":/.test(head) },
} as const satisfies Record<string, OutputKind>;

export type SymbolFile = keyof typeof SYMBOL_FILES;
const SUFFIXES = Object.keys(SYMBOL_FILES) as SymbolFile[];

/** Where the name map of an obfuscated build goes if the user names no folder. It is outside every folder that ships. */
export function defaultSymbolsDir(projectRoot: string): string {
  return join(projectRoot, "build", "symbols");
}

/** Which file of a set has this name, if any does. */
export function suffixOf(path: string): SymbolFile | undefined {
  return SUFFIXES.find((suffix) => path.endsWith(`.${suffix}`));
}

export function stemOf(path: string): string {
  const suffix = suffixOf(path);
  return suffix ? path.slice(0, -suffix.length - 1) : path;
}

/** The path of this file of a set, if it exists and is of its kind. */
export function symbolFile(stem: string, suffix: SymbolFile): string | undefined {
  const path = `${stem}.${suffix}`;
  return status(path)?.isFile() && SYMBOL_FILES[suffix].matches(headOf(path)) ? path : undefined;
}

/** The files of a set that exist, with the main one first. */
export function symbolFiles(stem: string): string[] {
  return SUFFIXES.flatMap((suffix) => symbolFile(stem, suffix) ?? []);
}

/** Lies beside symbols that only `--watch` has built. They are not kept when a later build replaces them. */
export function draftMark(stem: string): string {
  return `${stem}.draft`;
}
