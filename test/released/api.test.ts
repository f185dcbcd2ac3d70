import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { API, ModuleKind, type Program, ScriptTarget, SymbolFlags } from "typescript/sync";
import { beforeAll, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { emitDeclarations, entryPoints, reachableDeclarations } from "../../scripts/emit-types.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { filesUnder } from "../support/programs.ts";
import released from "./exports.json" with { type: "json" };

const read = (path: string) => readFileSync(path, "utf8");
const pages = [join(root, "README.md"), ...filesUnder(join(root, "docs"))].filter((it) => it.endsWith(".md"));
const installedAt = (path: string) => JSON.stringify(join(root, "node_modules", path));

// As in a user's project, no package but dart-build is installed.
const home = tempDir({
  "package.json": '{ "type": "module" }',
  "node_modules/dart-build/package.json": read(join(root, "package.json")),
});
const types = join(home, "node_modules/dart-build/dist/types");

/** Checks these files as a strict user's editor would. */
function withProgram<T>(files: string[], use: (program: Program) => T) {
  const api = new API({ cwd: home });
  try {
    return use(
      api.createProgram(files, {
        strict: true,
        module: ModuleKind.NodeNext,
        target: ScriptTarget.ES2023,
        lib: ["es2023"],
        types: ["node"],
        typeRoots: [join(root, "node_modules/@types")],
      }),
    );
  } finally {
    api.close();
  }
}

function typeErrors(sources: Record<string, string>) {
  writeTree(home, sources);
  const files = Object.keys(sources).map((name) => join(home, name));
  return withProgram(files, (program) =>
    program
      .getSourceFileNames()
      .filter((file) => file.startsWith(home))
      .flatMap((file) =>
        program.getSemanticDiagnostics(file).map((it) => `${relative(home, file)}: ${it.text}`),
      ),
  );
}

let exported: { entry: string; name: string; isValue: boolean }[];
beforeAll(() => {
  emitDeclarations(types);
  exported = Object.entries(entryPoints()).flatMap(([entry, file]) =>
    withProgram([join(types, file)], (program) => {
      const { checker } = program.getProject();
      return checker.getExportsOfModule(checker.getSymbolOfSourceFile(join(types, file))).map((symbol) => ({
        entry,
        name: symbol.name,
        isValue: (checker.getSymbolFlags(symbol, true) & SymbolFlags.Value) !== 0,
      }));
    }),
  );
});

test.each(Object.entries(released))("%s exports each name that a released manual shows", (entry, names) => {
  const today = exported.filter((it) => it.entry === entry).map(({ name }) => name);
  expect(names.filter((name) => !today.includes(name))).toEqual([]);
});

test.each(Object.keys(entryPoints()))("the bundle of %s has the values that its types declare", (entry) => {
  const values = exported.filter((it) => it.entry === entry && it.isValue).map(({ name }) => name);
  expect(Object.keys(createRequire(import.meta.url)(entry)).sort()).toEqual(values.sort());
});

test("the manual names each export, and not only in an example", () => {
  const prose = pages.map((page) => read(page).replace(/^```.*?^```/gms, "")).join("\n");
  const named = new Set(prose.match(/`[^`]+`/g).flatMap((code) => code.match(/\w+/g) ?? []));
  expect(exported.filter(({ name }) => !named.has(name))).toEqual([]);
});

test("the code in the manual and in the examples has no type error", () => {
  const FRAGMENT = 'import { defineConfig, type Hooks } from "dart-build";\ndeclare const hooks: Hooks;\n';
  const blocks = pages.flatMap((page) =>
    [...read(page).matchAll(/^```ts\n(.*?)\n```/gms)].map(([, code], index) => {
      const [, name = `block-${index + 1}.ts`] = /^\/\/ (\S+\.ts)\n/.exec(code) ?? [];
      return [join(relative(root, page), name), /^import /m.test(code) ? code : FRAGMENT + code];
    }),
  );
  const examples = filesUnder(join(root, "examples"))
    .filter((file) => file.endsWith(".ts"))
    .map((file) => [relative(root, file), read(file)]);
  expect(Math.min(blocks.length, examples.length)).toBeGreaterThan(4);
  const sources = [...blocks, ...examples].map(([name, code]) => [
    name,
    code.replace('from "zod"', `from ${installedAt("zod/index.js")}`),
  ]);
  expect(typeErrors(Object.fromEntries(sources))).toEqual([]);
});

test("parseOptions infers the options from a Zod schema, and from another Standard Schema", () => {
  const source = `import { parseOptions } from "dart-build";
import type * as z from ${installedAt("zod/mini/index.js")};
import * as v from ${installedAt("valibot/dist/index.mjs")};
export const generic = <T>(schema: z.ZodMiniType<T>): T => parseOptions("a", schema, {});
export const wrong: string = parseOptions("a", v.object({ level: v.optional(v.number(), 1) }), {}).level;`;
  expect(typeErrors({ "use.ts": source })).toEqual([
    "use.ts: Type 'number' is not assignable to type 'string'.",
  ]);
});

test("a declaration that imports a bundled package is refused", () => {
  const folder = tempDir({
    "index.d.ts": 'export * from "./a.ts";',
    "a.d.ts": 'export type A = import("zod").ZodType;',
  });
  expect(() => reachableDeclarations(folder, ["index.d.ts"])).toThrow('a.d.ts ships, and imports "zod"');
});
