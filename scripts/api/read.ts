import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { API, ModuleKind, type Program, ScriptTarget, SymbolFlags } from "typescript/sync";
import { root } from "../constants.ts";
import { Describer } from "./describe.ts";
import { emitDeclarations, entryPoints } from "./emit.ts";
import type { Export, Surface } from "./surface.ts";

/** Reads the declarations that the source builds to, and leaves `dist/` alone. */
export function currentSurface(): Surface {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "dart-build-api-")));
  try {
    emitDeclarations(folder);
    return readSurface(folder, entryPoints());
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A program of these files, checked as a strict user's would be. */
export function strictProgram(api: API, files: readonly string[]): Program {
  return api.createProgram(files, {
    strict: true,
    module: ModuleKind.NodeNext,
    target: ScriptTarget.ES2023,
    lib: ["es2023"],
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  });
}

export function readSurface(folder: string, entries: Record<string, string>): Surface {
  const api = new API({ cwd: root });
  try {
    const program = strictProgram(
      api,
      Object.values(entries).map((file) => join(folder, file)),
    );
    const { checker } = program.getProject();
    const describer = new Describer(checker, (file) => file.startsWith(api.getCanonicalFileName(folder)));
    const exported = Object.entries(entries).flatMap(([entry, file]) => {
      const module = checker.getSymbolOfSourceFile(join(folder, file));
      if (!module) throw new Error(`${file} is not a module.`);
      return checker
        .getExportsOfModule(module)
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .map((alias) => {
          const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
          const type = symbol.flags & SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(symbol) : undefined;
          return { entry, alias, symbol, type };
        });
    });
    for (const { entry, alias, type } of exported)
      if (type) describer.name(type, [...entry.split("/").slice(1), alias.name].join("."));

    const exports: Record<string, Record<string, Export>> = {};
    for (const { entry, alias, symbol, type } of exported) {
      const isValue = (checker.getSymbolFlags(alias, true) & SymbolFlags.Value) !== 0;
      const tags = [alias, symbol].flatMap((it) => checker.getJsDocTagsOfSymbol(it));
      exports[entry] ??= {};
      exports[entry][alias.name] = {
        ...(type && { type: describer.describe(type) }),
        ...(isValue && { value: describer.describe(checker.getTypeOfSymbol(symbol)) }),
        ...(tags.some(({ name }) => name === "deprecated") && { deprecated: true }),
      };
    }
    return { exports, definitions: describer.definitions };
  } finally {
    api.close();
  }
}
