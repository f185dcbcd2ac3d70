import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { readSnapshotFile } from "../../snapshot/index.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { checkDestination, type OutputKind } from "../../system/files/destination.ts";

const LIBRARY: OutputKind = {
  name: "a Dart library",
  matches(_, path) {
    try {
      return readSnapshotFile(readFileSync(path)).snapshots.length > 0;
    } catch {
      return false;
    }
  },
};

/** Throws unless the existing `output` is an earlier library or, if the input is a `framework`, an earlier copy of it. */
export function checkReplaceable(output: string, framework: string | undefined): void {
  if (framework === undefined) return void checkDestination(output, LIBRARY);
  const lost = lostFile(framework, output);
  if (lost === undefined) return;
  throw new UsageError({
    code: "output-conflict",
    message: `${lost} would be lost, since ${framework} has no such file.`,
    hint: "Name another folder. If this one is of no use, delete it first.",
  });
}

/** Each build of an app has other files in these. */
const REBUILT = /(^|[/\\])(flutter_assets|_CodeSignature|\.DS_Store)($|[/\\])/;

function lostFile(input: string, output: string): string | undefined {
  if (!statSync(output).isDirectory()) return output;
  const replaced = new Set(filesIn(input));
  const lost = filesIn(output).find((path) => !replaced.has(path) && !REBUILT.test(path));
  return lost && join(output, lost);
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}
