import { basename } from "node:path";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

const UNREADABLE = /^Error when reading '(.+)': (?:No such file|File not found|The system cannot find)/;
/** The names that build_runner's best-known builders give their files. */
const GENERATED_NAME = /\.(g|freezed|gr|gen|config|mocks|chopper|drift|mapper|graphql|gql)\.dart$/;
const NAMES_SHOWN = 5;

/**
 * Replaces the compiler's errors by one, if a generated file is missing. Each such file gives two errors, and
 * another for each use of what it would declare, in any library.
 */
export function explainMissingGenerated(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const missing = diagnostics.flatMap(({ message, location }) => {
    const path = UNREADABLE.exec(message)?.[1];
    return path && GENERATED_NAME.test(path) ? { path, location } : [];
  });
  const [first] = missing;
  if (!first) return [...diagnostics];

  const names = [...new Set(missing.map(({ path }) => path))].map((path) => basename(path));
  const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : "";
  const explanation: Diagnostic = {
    code: "generated-file-missing",
    severity: "error",
    message:
      names.length === 1
        ? `The generated file ${names[0]} does not exist.`
        : `${names.length} generated files do not exist: ${names.slice(0, NAMES_SHOWN).join(", ")}${more}.`,
    hint:
      'Add "build-runner" to the plugins of the config ("dart-build init" writes one), or run "dart run build_runner build" in its package.\n' +
      "If that is done, check the file's name, the annotation, and that the builder is a dev dependency.",
    location: first.location,
  };
  return [explanation, ...diagnostics.filter(({ severity }) => severity !== "error")];
}
