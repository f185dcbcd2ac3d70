import { dirname, resolve } from "node:path";
import { DIRECTIVE } from "../../dart/project/directives.ts";
import type { PackageConfig } from "../../dart/project/package-config.ts";
import { readText } from "../../system/files/text.ts";

/** Those of the Dart `files` that the `roots` lead to. It goes by the text alone, so no suite has to be compiled. */
export function importedBy(
  roots: readonly string[],
  files: ReadonlySet<string>,
  packages: PackageConfig,
): Set<string> {
  const reached = new Set(roots);
  for (const file of reached) {
    for (const [, uri = ""] of readText(file).matchAll(DIRECTIVE)) {
      const path = uri.startsWith("package:")
        ? packages.toPath(uri.replace(/%/g, "%25"))
        : resolve(dirname(file), uri);
      if (path && files.has(path)) reached.add(path);
    }
  }
  return reached;
}
