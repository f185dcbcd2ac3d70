/**
 * A web kernel still holds constants that no code uses, so only the finished code shows whether a forbidden text ships.
 * dart2js finishes in another process, which loads no config. So the texts wait beside the kernel, which holds them too.
 */
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import type { ForbiddenText } from "../../core/build.ts";
import { findInFiles } from "../../plugins/transforms/hide-strings/forbid.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { isFile } from "../../system/files/paths.ts";
import type { DartCompile } from "./dart-compile.ts";

const noteBeside = (kernel: string): string => `${kernel}.forbidden.json`;

export function noteForbidden(kernel: string, forbidden: readonly ForbiddenText[]): void {
  writeAtomically(noteBeside(kernel), JSON.stringify(forbidden));
}

/** Removes the code of an earlier compile, whose deferred parts would otherwise be searched, and shipped. */
export function clearOutputs(kernel: string, call: DartCompile): void {
  if (isFile(noteBeside(kernel))) for (const path of call.findOutputs()) rmSync(path);
}

/** An error for each noted text that is in the code which `call` has made from `kernel`. */
export function checkForbidden(kernel: string, call: DartCompile): Diagnostic[] {
  if (!isFile(noteBeside(kernel))) return [];
  const forbidden: ForbiddenText[] = JSON.parse(readFileSync(noteBeside(kernel), "utf8"));
  if (forbidden.length === 0) return [];
  const files = call.findOutputs().map((path) => ({ path: basename(path), file: { path } }));
  const texts = forbidden.map(({ text }) => text);
  return findInFiles(texts, files).flatMap((path, index) =>
    path
      ? {
          code: "string-forbidden",
          severity: "error",
          message: `${forbidden[index]?.description} is still in ${path}.`,
          hint: 'If no warning says where it was left, it is a name, or is outside "library". A source map holds every name.',
        }
      : [],
  );
}
