import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { API } from "typescript/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { emitDeclarations, entryPoints, reachableDeclarations } from "../../scripts/api/emit.ts";
import { undocumented } from "../../scripts/api/manual.ts";
import { printReport } from "../../scripts/api/print.ts";
import { readSurface, strictProgram } from "../../scripts/api/read.ts";
import { brokenPromises, REPORT } from "../../scripts/api/released.ts";
import type { Surface } from "../../scripts/api/surface.ts";
import { root } from "../../scripts/constants.ts";
import { tempDir, writeTree } from "../support/files.ts";

describe("today's types", () => {
  // As in a user's project: no package but dart-build is installed.
  const home = tempDir({ "package.json": '{ "type": "module" }' });
  let surface: Surface;
  beforeAll(() => {
    const installed = writeTree(join(home, "node_modules/dart-build"), {
      "package.json": readFileSync(join(root, "package.json")),
    });
    emitDeclarations(join(installed, "dist/types"));
    surface = readSurface(join(installed, "dist/types"), entryPoints());
  });

  const exported = (surface: Surface) =>
    Object.entries(surface.exports).flatMap(([entry, names]) =>
      Object.entries(names).map(([name, it]) => ({ entry, name, ...it })),
    );

  /** What an editor shows for a file of the user's. */
  function edit(source: string) {
    const file = join(writeTree(home, { "use.ts": source }), "use.ts");
    const api = new API({ cwd: home });
    try {
      const program = strictProgram(api, [file]);
      const ours = program.getSourceFileNames().filter((name) => name.startsWith(home));
      return {
        errors: program.getSemanticDiagnostics(ours).map(({ text }) => text),
        struckOut: program
          .getSuggestionDiagnostics(file)
          .flatMap(({ reportsDeprecated, pos, end }) => (reportsDeprecated ? source.slice(pos, end) : [])),
      };
    } finally {
      api.close();
    }
  }

  test("keep all that was released", () => {
    expect(brokenPromises(surface)).toEqual([]);
  });

  test('are those of the report, which "npm run api" rewrites', () => {
    expect(printReport(surface)).toBe(readFileSync(REPORT, "utf8"));
  });

  test("are true of the bundle: it has each value", async () => {
    for (const entry of Object.keys(surface.exports)) {
      const file = createRequire(import.meta.url).resolve(entry);
      const values = exported(surface).filter((it) => it.entry === entry && it.value);
      expect(Object.keys(createRequire(import.meta.url)(file)).sort()).toEqual(
        values.map(({ name }) => name).sort(),
      );
    }
  });

  test("are each named in the manual, unless deprecated", () => {
    expect(undocumented(surface)).toEqual([]);
    const exports = { lib: { brandNew: {}, longGone: { deprecated: true } } };
    expect(undocumented({ exports, definitions: {} })).toEqual(["lib: brandNew"]);
  });

  test("need no other package, and strike out just the deprecated names in an editor", () => {
    const all = exported(surface);
    const { errors, struckOut } = edit(
      all.map(({ entry, name }, index) => `import type { ${name} as _${index} } from "${entry}";`).join("\n"),
    );
    expect(errors).toEqual([]);
    expect(struckOut.map((text) => text.split(" ")[0])).toEqual(
      all.filter(({ deprecated }) => deprecated).map(({ name }) => name),
    );
    expect(edit('import { suggest } from "dart-build"; suggest("a", []);').struckOut).toEqual([
      "suggest",
      "suggest",
    ]);
  });

  test("infer the options from a released Zod schema, and from another Standard Schema", () => {
    const from = (path: string) => JSON.stringify(join(root, "node_modules", path));
    const { errors } = edit(`import { parseOptions } from "dart-build";
import type * as z from ${from("zod/mini/index.js")};
import * as v from ${from("valibot/dist/index.mjs")};
export const generic = <T>(schema: z.ZodMiniType<T>): T => parseOptions("a", schema, {});
export const wrong: string = parseOptions("a", v.object({ level: v.optional(v.number(), 1) }), {}).level;`);
    expect(errors).toEqual(["Type 'number' is not assignable to type 'string'."]);
  });

  test("would break the release without an export, an option or a field of a kernel node", () => {
    const edited = structuredClone(surface);
    delete edited.exports["dart-build"].suggest;
    delete edited.definitions.AotOptions[0].members.strip;
    delete edited.definitions["#StaticGet"][0].members.target;
    expect(brokenPromises(edited)).toEqual([
      "#StaticGet.target: was removed",
      "AotOptions.strip: was removed",
      "suggest: dart-build no longer exports the value",
    ]);
  });
});

test("a declaration that imports a bundled package is refused", () => {
  const folder = tempDir({
    "index.d.ts": 'export * from "./a.ts";',
    "a.d.ts": 'export type A = import("zod").ZodType;',
  });
  expect(() => reachableDeclarations(folder, ["index.d.ts"])).toThrow('a.d.ts ships, and imports "zod"');
});
