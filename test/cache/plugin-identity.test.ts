import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { identify } from "../../src/config/identity/index.ts";
import { UserModules } from "../../src/config/modules.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";

/** Loads `config.ts`, whose default export makes a plugin from a value. */
async function load(dir: string, value: unknown = "") {
  const [modules, file] = [new UserModules(), join(dir, "config.ts")];
  const plugin = await (await modules.load(file))(value);
  const [loaded] = await identify([{ plugin, options: undefined, optional: false, file }], modules);
  return { ...loaded, modules, result: () => plugin.apply() };
}

const making = (plugin: string, head = "") => ({
  "config.ts": `${head}\nexport default async (v) => ${plugin};`,
});
const reading = (expression: string) => `({ name: "p", apply: () => ${expression} })`;
const holding = (value: string, head = "") =>
  making(`{ const held = ${value}; return ${reading("held")}; }`, head);
const PADDING = `/* ${"-".repeat(40_000)} */`;

describe("a value that reaches a plugin is in its identity, in any folder", () => {
  test.each<[string, Tree]>([
    ["an argument", making(reading("v"))],
    ["a property", making(`({ name: "p", v, apply() { return this.v; } })`)],
    ["a shorthand property", making(reading("({ v })"))],
    ["a spread", making(reading("[...v]"))],
    ["arguments", { "config.ts": `export default function () { return ${reading("arguments[0]")}; }` }],
    [
      "a private field",
      making(
        "new P(v)",
        `class P { name = "p"; #v; constructor(v) { this.#v = v; } apply() { return this.#v; } }`,
      ),
    ],
    [
      "a static private field",
      making(
        "P.make(v)",
        `class P { static #v; static make(v) { P.#v = v; return new P(); } name = "p"; apply() { return P.#v; } }`,
      ),
    ],
    [
      "a base class",
      making(
        `new (class extends base(v) { name = "p"; })()`,
        "const base = (v) => class { apply() { return v; } };",
      ),
    ],
    ["a bound argument", making(`({ name: "p", apply: String.bind(null, v) })`)],
    ["a callback", holding("() => v")],
    ["a generator function", holding("function* () { yield v; }")],
    ["a getter", holding("{ get x() { return v; } }")],
    ["a proxy", holding("new Proxy({}, { get: (_, key) => key === 'then' ? undefined : v })")],
    ["a map", holding("new Map([[1, new Set([v])]])")],
    ["a weak map", holding("new WeakMap([[Object, v]])")],
    ["a promise", holding("Promise.resolve(v)")],
    ["a pattern", holding("new RegExp(v)")],
    ["a date", holding("new Date(v.charCodeAt(0))")],
    ["a big integer", holding("Object(BigInt(v.charCodeAt(0)))")],
    ["a symbol", holding("Symbol(v)")],
    ["a buffer", holding("Buffer.from(v)")],
    ["a URL", holding("new URL(v, 'https://example.com')")],
    ["a cycle", holding("{ v }; held.self = held")],
    ["Node's wrapper of a function", holding("promisify(() => v)", `import { promisify } from "node:util";`)],
    [
      "another module's variable",
      {
        ...making(
          `(set(v), ${reading("state.value")})`,
          `import * as state from "./state"; import { set } from "./state";`,
        ),
        "state.ts": "export let value; export const set = (v) => { value = v; };",
      },
    ],
    [
      "a variable elsewhere in a large plugin package",
      {
        ...making("mine(v)", `import mine from "mine";`),
        "node_modules/mine/state.js": `exports.value = ""; ${PADDING}`,
        "node_modules/mine/index.js": `const state = require("./state"); module.exports = (v) => (state.value = v, ${reading("state.value")});`,
      },
    ],
    [
      "a variable of a small package",
      {
        ...making(`(lib.set(v), ${reading("lib.get()")})`, `import lib from "lib";`),
        "node_modules/lib/index.js":
          "let value; exports.set = (v) => { value = v; }; exports.get = () => value;",
      },
    ],
    [
      "a large package's wrapper",
      {
        ...holding("constant(v)", `import { constant } from "lib";`),
        "node_modules/lib/index.js": `const started = Math.random(); exports.constant = (v) => () => [v, started]; ${PADDING}`,
      },
    ],
  ])("through %s", async (_, files) => {
    const dir = tempDir(files);
    const [one, two, again] = [await load(dir, "1"), await load(dir, "2"), await load(tempDir(files), "1")];
    expect([one.doubt(), two.doubt()]).toEqual([undefined, undefined]);
    expect(two.identity()).not.toBe(one.identity());
    expect(again.identity()).toBe(one.identity());
  });
});

test("so is one that only eval reads", async () => {
  const dir = tempDir(making(reading(`eval("V".toLowerCase())`)));
  expect((await load(dir, "1")).identity()).not.toBe((await load(dir, "2")).identity());
});

test("a value that the plugin does not use is not", async () => {
  const dir = tempDir(
    making(`{ const log = () => v; return ${reading('String.v + "v: this is import(x)"')}; }`),
  );
  const [one, two] = [await load(dir, "1"), await load(dir, "2")];
  expect(one.identity()).toMatch(/^\w{64}$/);
  expect(two.identity()).toBe(one.identity());
});

test.each<[string, Tree]>([
  [
    'an arrow function, "apply", whose "this"',
    making("new P(v)", `class P { name = "p"; constructor(v) { this.v = v; } apply = () => this.v; }`),
  ],
  [
    "a native object",
    holding("createSecretKey(v, 'utf8')", `import { createSecretKey } from "node:crypto";`),
  ],
  ['a native object, "held"', holding("[v].values()")],
  ['a promise, "held"', holding("new Promise(() => {})")],
  ["over 2000 functions", holding("Array.from({ length: 2001 }, () => () => v)")],
  ["cannot follow", holding(`new Function("name", "return import(name)")`)],
])("a plugin has no identity, and says why: %s", async (reason, files) => {
  const loaded = await load(tempDir(files), "1");
  expect([loaded.identity(), loaded.doubt()]).toEqual([undefined, expect.stringContaining(reason)]);
});

describe("edited code runs, and changes the identity, when it is", () => {
  const [esm, cjs] = ['export const word = "one";', 'exports.word = "one";'];
  const REQUIRE = `import { createRequire } from "node:module"; const load = createRequire(import.meta.url);`;
  const VIA = (file: string) => `import { word } from "./${file}";`;
  test.each<[string, string, string, string, Tree?]>([
    ["an ES module beside a top-level await", "w.mjs", esm, `${VIA("w.mjs")} await 0;`],
    ["TypeScript named as JavaScript", "w.ts", esm, VIA("w.js")],
    ["CommonJS", "w.cjs", cjs, VIA("w.cjs")],
    [
      "JSON with a byte-order mark",
      "w.json",
      '\uFEFF{ "word": "one" }',
      `import data from "./w.json" with { type: "json" }; const { word } = data;`,
    ],
    ["named by an expression", "w.mjs", esm, `const { word } = await import("./w" + ".mjs");`],
    [
      "named by a URL with a query",
      "w.mjs",
      esm,
      `const { word } = await import(new URL("w.mjs?1", import.meta.url).href);`,
    ],
    [
      "named by a URL object",
      "w.mjs",
      esm,
      `const { word } = await import(new URL("w.mjs", import.meta.url));`,
    ],
    ["behind a comment", "w.mjs", esm, `import { word } from /* here */ "./w.mjs";`],
    ["from createRequire", "w.cjs", cjs, `${REQUIRE} const { word } = load("./w.cjs");`],
    [
      "from Module.createRequire",
      "w.cjs",
      cjs,
      `import M from "module"; const { word } = M.Module.createRequire(import.meta.url)("./w.cjs");`,
    ],
    [
      "required by CommonJS",
      "w.mjs",
      esm,
      VIA("c.cjs"),
      { "c.cjs": '#!/bin/node\nexports.word = require("./w.mjs").word;' },
    ],
    [
      "imported by CommonJS",
      "w.mjs",
      esm,
      `import c from "./c.cjs"; const word = await c.import();`,
      {
        "c.cjs": `module.exports = { async import() { return "import(" && (await import("./w.mjs")).word; } };`,
      },
    ],
    [
      "in a cycle",
      "w.mjs",
      `import "./a.mjs"; ${esm}`,
      VIA("a.mjs"),
      { "a.mjs": 'export * from "./w.mjs";' },
    ],
    [
      "in a package",
      "node_modules/lib/w.js",
      esm,
      `import { word } from "lib";`,
      { "node_modules/lib/package.json": '{ "type": "module", "exports": "./w.js" }' },
    ],
  ])("%s", async (_, file, source, head, others) => {
    const dir = tempDir({ ...making(reading("word"), head), [file]: source, ...others });
    const one = await load(dir);
    const two = await load(writeTree(dir, { [file]: source.replace("one", "two") }));
    const commented = await load(writeTree(dir, { [file]: `${readFileSync(join(dir, file))}\n` }));
    expect([one.result(), two.result()]).toEqual(["one", "two"]);
    expect(new Set([undefined, one.identity(), two.identity(), commented.identity()]).size).toBe(4);
    expect(two.modules.files).toContain(join(dir, file));
  });
});

describe("a plugin that a program passes in", () => {
  const passed = async (apply: () => unknown) => {
    const instance = { plugin: { name: "p", apply }, options: undefined, optional: false, file: undefined };
    return (await identify([instance], new UserModules()))[0];
  };

  test("may use Node's modules", async () => {
    const reading = (name: string) => passed(() => readFileSync(join("folder", name)));
    const identities = [await reading("a"), await reading("b"), await reading("a")].map((each) =>
      each.identity(),
    );
    expect(identities.map((each) => [undefined, ...identities].indexOf(each))).toEqual([1, 2, 1]);
  });

  test("has no identity once it reaches another package, or much of the program", async () => {
    const [other, many] = [expect, Array.from({ length: 101 }, (_, index) => () => index)];
    expect((await passed(() => other)).doubt()).toMatch(/uses .*vitest.*, which dart-build did not load/);
    expect((await passed(() => many)).doubt()).toContain("over 100 functions that dart-build did not load");
  });
});

test("two imports of a module that is still loading both wait for it", async () => {
  const dir = tempDir({
    ...making(reading(`Promise.all([1, 2].map(async () => (await import("./slow.mjs")).word))`)),
    "slow.mjs": 'await new Promise((resolve) => setTimeout(resolve, 20)); export const word = "one";',
  });
  expect(await (await load(dir)).result()).toEqual(["one", "one"]);
});

test("a syntax error names its file and line", async () => {
  const dir = tempDir({ ...making("v", `import "./bad.ts";`), "bad.ts": "\nnot code" });
  await expect(load(dir)).rejects.toThrow(`${join(dir, "bad.ts")}:2:`);
});
