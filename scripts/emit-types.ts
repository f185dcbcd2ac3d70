import { readdirSync, readFileSync, rmSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative } from "node:path";
import { execaSync } from "execa";
import { root } from "./constants.ts";

const SPECIFIER = /(?:\bfrom |^import )"([^"]+)";$|\bimport\("([^"]+)"\)/gm;

/** The declaration file of each entry point, from the folder of declarations. */
export function entryPoints(): Record<string, string> {
  const { name, exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return Object.fromEntries(
    Object.entries<{ types?: string }>(exports).flatMap(([path, { types }]) =>
      types ? [[name + path.slice(1), relative("dist/types", types)]] : [],
    ),
  );
}

/** Writes the declarations that the entry points lead to. */
export function emitDeclarations(folder: string): void {
  execaSync("tsc", ["--noCheck", "--outDir", folder], { cwd: root, preferLocal: true });
  const needed = reachableDeclarations(folder, Object.values(entryPoints()));
  const isNeeded = (path: string) => [...needed].some((file) => !relative(path, file).startsWith(".."));
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }))
    if (!isNeeded(join(folder, name))) rmSync(join(folder, name), { recursive: true, force: true });
}

/** Throws if one imports a package: those are bundled, so users do not have their types. */
export function reachableDeclarations(folder: string, entries: readonly string[]): Set<string> {
  const files = new Set(entries.map((entry) => join(folder, entry)));
  for (const file of files) {
    for (const [, statement, inline] of readFileSync(file, "utf8").matchAll(SPECIFIER)) {
      const specifier = statement ?? inline ?? "";
      if (specifier.startsWith(".")) files.add(join(dirname(file), specifier.replace(/\.[jt]s$/, ".d.ts")));
      else if (!isBuiltin(specifier))
        throw new Error(
          `${relative(folder, file)} ships, and imports "${specifier}", which users do not install. ` +
            "Mark the exports that use it as /** @internal */, or move them to another file.",
        );
    }
  }
  return files;
}
