import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../../files/atomic.ts";
import { encodeUriPath } from "../../project/package-config.ts";
import { isFile, posixRelative } from "../../project/paths.ts";
import { readPubspec } from "../../project/pubspec.ts";

/** Writes an entry point that is the same in every checkout. `uriOf` quotes a path of the package for an import. */
export function writeEntry(
  root: string,
  name: string,
  text: (uriOf: (path: string) => string) => string,
): string {
  const entry = join(root, ".dart_tool/dart_build/suites", `${name}.entry.dart`);
  const wanted = text((path) => {
    // By a relative URI, a file in lib/ and all its neighbours would be loaded twice.
    const uri = path.startsWith("lib/")
      ? `package:${readPubspec(join(root, "pubspec.yaml")).name}/${encodeUriPath(path.slice("lib/".length))}`
      : encodeUriPath(posixRelative(dirname(entry), join(root, path)));
    return JSON.stringify(uri).replaceAll("$", "\\$");
  });
  if (!isFile(entry) || readFileSync(entry, "utf8") !== wanted) {
    mkdirSync(dirname(entry), { recursive: true });
    writeAtomically(entry, wanted);
  }
  return entry;
}
