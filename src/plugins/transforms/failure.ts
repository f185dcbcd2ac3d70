/** Says where a transform failed, in the plugin and in the Dart code. */
import { dirname, isAbsolute, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Program } from "../../kernel/index.ts";
import type { BuildError, Diagnostic, SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { resourcePath } from "../../system/installation.ts";

export function amend(error: BuildError, changes: Partial<Diagnostic>): BuildError {
  return Object.assign(error, { diagnostic: { ...error.diagnostic, ...changes } });
}

/** The innermost frame of the stack that is neither dart-build's nor Node's. */
function thrownFrom(error: unknown): SourceLocation | undefined {
  const own = ["dist", "src"].map((folder) => dirname(dirname(resourcePath("_"))) + sep + folder + sep);
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  for (const [, place = "", line] of stack.matchAll(/^\s+at (?:.*? \(|async )?(.+?):(\d+):\d+\)?$/gm)) {
    const file = place.startsWith("file:") ? fileURLToPath(place) : place;
    if (isAbsolute(file) && !own.some((folder) => file.startsWith(folder)))
      return { file, line: Number(line) };
  }
  return undefined;
}

/** Adds both places to an error that a transform threw. */
export function locateFailure(error: BuildError, program: Program): BuildError {
  const { code, message, location, cause } = error.diagnostic;
  const original = code === "plugin-failed" ? cause : error;
  const inPlugin = thrownFrom(original);
  const { thrown } = program.journal;
  const visit = thrown?.error === original ? thrown : undefined;
  const inDart = visit?.location && program.onDisk(visit.location);
  const lines = [
    message,
    ...(location && inPlugin ? [`It was thrown at ${inPlugin.file}:${inPlugin.line}.`] : []),
    ...(visit
      ? [
          `It was visiting a ${visit.kind}${visit.owner ? ` in ${visit.owner}` : ""}${inDart ? `, at ${inDart.file}:${inDart.line}:${inDart.column}` : ""}.`,
        ]
      : []),
  ];
  return amend(error, {
    message: lines.join("\n"),
    location: location ? program.onDisk(location) : (inPlugin ?? inDart),
  });
}
