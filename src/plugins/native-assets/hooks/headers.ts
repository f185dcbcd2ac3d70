/** GCC and Clang list the headers that they read when a variable asks them to, however a hook starts them. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { depfileInputs } from "../../../system/files/depfile.ts";
import { isFile } from "../../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../../system/files/scratch.ts";
import type { Environment } from "../../../system/processes/environment.ts";

/**
 * Calls `run` with those variables, and gives the files that the compilers have read. An incremental hook compiles only what
 * changed, so `listFile` keeps the files of earlier runs. A relative path is looked for in each of `workingDirs`.
 */
export async function listingHeaders<T>(
  listFile: string,
  workingDirs: readonly string[],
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
      DEPENDENCIES_OUTPUT: ofGcc.includes(" ") ? undefined : ofGcc,
    });
    const named = new Set([
      ...linesOf(listFile),
      ...linesOf(ofClang),
      ...linesOf(ofGcc).flatMap((rule) => depfileInputs(rule) ?? []),
    ]);
    const paths = new Set([...named].flatMap((name) => workingDirs.map((from) => resolve(from, name))));
    const headers = [...paths].filter(isFile);
    writeFileSync(listFile, headers.join("\n"));
    return [result, headers];
  } finally {
    removeScratch(dir);
  }
}

/** A backslash continues a line. */
function linesOf(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split(/(?<!\\\r?)\r?\n/) : [];
}
