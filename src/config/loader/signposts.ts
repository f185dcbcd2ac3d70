import { dirname, isAbsolute, join, resolve } from "node:path";
import { ancestors, isFile } from "../../system/files/paths.ts";

const ENDINGS = ["", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json"];

/** The paths, besides the module's own, whose change could lead `specifier` to another file. */
export function signpostsOf(specifier: string, importer: string): string[] {
  if (specifier.startsWith(".") || isAbsolute(specifier)) {
    const path = resolve(dirname(importer), specifier);
    return isFile(path) ? [path] : ENDINGS.flatMap((end) => [path + end, join(path, `index${end}`)]);
  }
  const [name = ""] = /^(?:@[^/]+\/)?[^/]+/.exec(specifier) ?? [];
  const folder = name.startsWith("#") ? "." : join("node_modules", name);
  const manifests = [...ancestors(dirname(importer))].map((dir) => join(dir, folder, "package.json"));
  const found = manifests.findIndex(isFile);
  return found < 0 ? manifests : manifests.slice(0, found + 1);
}
