import { isAbsolute, join, resolve } from "node:path";
import { ancestors, isFile } from "../../system/files/paths.ts";

/** What an import may leave out, in the order in which they are tried. */
export const EXTENSIONS: readonly string[] = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json", ".node"];

export const isPath = (specifier: string): boolean => specifier.startsWith(".") || isAbsolute(specifier);

/** The paths whose change could lead `specifier`, imported in `dir`, to another file. */
export function resolutionInputsOf(specifier: string, dir: string): string[] {
  if (isPath(specifier)) return candidatesFor(resolve(dir, specifier));
  if (specifier.startsWith("#")) return manifestsAbove(dir);
  const [name = ""] = /^(?:@[^/]+\/)?[^/]+/.exec(specifier) ?? [];
  const folders = [...ancestors(dir)].map((parent) => join(parent, "node_modules", name));
  return untilFound(folders.flatMap((folder) => [join(folder, "package.json"), join(folder, "index.js")]));
}

/** The places where the `package.json` of a module in `dir` is, or could appear. */
export function manifestsAbove(dir: string): string[] {
  return untilFound([...ancestors(dir)].map((parent) => join(parent, "package.json")));
}

function candidatesFor(path: string): string[] {
  const asTypeScript = path.replace(/\.([cm]?)js$/, ".$1ts");
  const asFolder = ["package.json", ...EXTENSIONS.map((extension) => `index${extension}`)];
  const files = untilFound([path, ...EXTENSIONS.map((extension) => path + extension), asTypeScript]);
  return files.some(isFile) ? files : [...files, ...asFolder.map((name) => join(path, name))];
}

function untilFound(paths: string[]): string[] {
  const found = paths.findIndex(isFile);
  return found < 0 ? paths : paths.slice(0, found + 1);
}
