/**
 * Finds out which headers a hook's C compilers read. GCC and Clang list them when a variable asks them to, however they are
 * started. But GCC ignores its variable if it writes a depfile, as it does under CMake, so the hook's depfiles are read too.
 */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { readTree, TOOL_FOLDER, type Tree } from "../../../dart/project/tree.ts";
import { depfileInputs } from "../../../system/files/depfile.ts";
import { isFile } from "../../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../../system/files/scratch.ts";
import { hasChangedSince } from "../../../system/files/status.ts";
import type { Environment } from "../../../system/processes/environment.ts";

export interface HeaderSearch {
  /** Keeps the headers of earlier runs, since an incremental hook compiles only what has changed. */
  readonly listFile: string;
  /** The hook's compilers run and write somewhere in these folders. */
  readonly roots: readonly string[];
  /** When the hook starts, by the file system's clock. */
  readonly startedAt: number;
}

/** Calls `run` with the variables for the compilers, and gives the files that they have read. */
export async function listingHeaders<T>(
  { listFile, roots, startedAt }: HeaderSearch,
  run: (variables: Environment) => Promise<T>,
): Promise<[result: T, headers: string[]]> {
  const dir = createScratch(tmpdir(), "dart-build-headers-");
  try {
    const [ofClang, ofGcc] = [join(dir, "clang.txt"), join(dir, "gcc.d")];
    for (const path of [ofClang, ofGcc]) writeFileSync(path, "");
    const result = await run({
      CC_PRINT_HEADERS: "1",
      CC_PRINT_HEADERS_FILE: ofClang,
      // GCC would cut the path off at a space.
      SUNPRO_DEPENDENCIES: ofGcc.includes(" ") ? undefined : ofGcc,
    });
    const trees = roots.flatMap(treesIn);
    const depfiles = trees
      .flatMap(({ files }) => files)
      .filter((path) => /\.(d|deps?|Pl?o|ninja_deps)$/.test(path) && hasChangedSince(path, startedAt));
    const names = new Set(
      [listFile, ofClang].flatMap(linesOf).concat([ofGcc, ...depfiles].flatMap(inputsIn)),
    );
    const folders = trees.flatMap((tree) => tree.folders);
    const headers = [...new Set(locate([...names], folders))];
    writeFileSync(listFile, headers.join("\n"));
    return [result, headers];
  } finally {
    removeScratch(dir);
  }
}

/** A folder, and the build output in it. */
function treesIn(root: string): Tree[] {
  const tree = readTree(root, { dot: true });
  const outputs = tree.generated.filter((path) => !TOOL_FOLDER.test(basename(path)));
  return [tree, ...outputs.filter((path) => !tree.links.includes(path)).flatMap(treesIn)];
}

/** The folder in which a compiler ran is unknown, so a relative path is tried from each. Files of one folder are tried together. */
function locate(names: readonly string[], folders: readonly string[]): string[] {
  const places = new Map<string, string[]>();
  const placesOf = (dir: string): string[] => {
    const tried = (): string[] =>
      isAbsolute(dir) ? [resolve(dir)] : folders.map((from) => resolve(from, dir));
    const found = places.get(dir) ?? tried().filter(existsSync);
    places.set(dir, found);
    return found;
  };
  return names
    .flatMap((name) => placesOf(dirname(name)).map((dir) => join(dir, basename(name))))
    .filter(isFile);
}

/** A backslash continues a line. */
function linesOf(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split(/(?<!\\\r?)\r?\n/) : [];
}

function inputsIn(depfile: string): string[] {
  if (depfile.endsWith(".ninja_deps")) return pathsInNinjaLog(readFileSync(depfile));
  return linesOf(depfile).flatMap((rule) => depfileInputs(rule) ?? []);
}

/** Ninja moves depfiles into its log. After a header, each record has a size. If that is positive, a padded path and a checksum follow. */
function pathsInNinjaLog(log: Buffer): string[] {
  const paths: string[] = [];
  for (let at = 16; at + 4 <= log.length; ) {
    const size = log.readInt32LE(at);
    if (size > 0) paths.push(log.toString("utf8", at + 4, at + size).replace(/\0+$/, ""));
    at += 4 + (size & 0x7fffffff);
  }
  return paths;
}
