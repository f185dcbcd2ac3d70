import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { encodeUriPath } from "../../dart/project/package-config.ts";
import { readPubspec } from "../../dart/project/pubspec.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { isFile, posixRelative } from "../../system/files/paths.ts";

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
    return dartString(uri);
  });
  if (!isFile(entry) || readFileSync(entry, "utf8") !== wanted) {
    mkdirSync(dirname(entry), { recursive: true });
    writeAtomically(entry, wanted);
  }
  return entry;
}

export function dartString(text: string): string {
  return JSON.stringify(text).replaceAll("$", "\\$");
}
