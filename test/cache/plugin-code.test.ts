import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { resolveSettings } from "../../src/config/resolve.ts";
import { restoreStack } from "../../src/config/user-code/stack-traces.ts";
import { loadPlugins } from "../../src/core/load-plugins.ts";
import "../../src/index.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";

const bundler = vi.hoisted(() => ({ runs: 0 }));
vi.mock("../../src/config/user-code/bundler.ts", async (original) => {
  const { bundleModule } = await original();
  const counted = (...args) => {
    bundler.runs++;
    return bundleModule(...args);
  };
  return { bundleModule: counted };
});

const cacheHome = tempDir();
afterEach(() => vi.unstubAllEnvs());

/** Loads `config.ts` with the variable V, and gives its plugin. */
async function load(dir: string, V = "", options = {}) {
  vi.stubEnv("XDG_CACHE_HOME", cacheHome);
  vi.stubEnv("V", V);
  const files = new Set<string>();
  const settings = await resolveSettings({ cwd: dir, config: "config.ts", ...options }, {}, files);
  const [loaded] = await loadPlugins(settings, [], {}, { plugins: {} }, files);
  const result = await loaded.plugin.apply();
  return { ...loaded, files, result, key: loaded.identity(), reason: loaded.uncacheableReason() };
}

/** A config whose plugin holds the value of `expression`, and gives it when it is applied. */
const holding = (expression: string, head = "") => ({
  "config.ts": `${head}
export default async (context) => {
  const held = ${expression};
  return { plugins: [{ name: "p", apply: () => held }] };
};`,
});

describe("a variable is in the key, in any folder, when it is read", () => {
  test.each<[string, Tree]>([
    ["by name", holding("process.env.V")],
    ["by destructuring", holding("V", "const { env: { V } } = process;")],
    ["from node:process", holding("env.V", 'import { env } from "node:process";')],
    ["from the global object", holding("root.process.env.V", "const root = globalThis;")],
    ["in a copy of all", holding("({ ...process.env }).V")],
    ["in apply", { "config.ts": 'export default { plugins: [{ name: "p", apply: () => process.env.V }] };' }],
    [
      "by a package",
      {
        ...holding("lib", 'import lib from "lib";'),
        "node_modules/lib/index.js": "module.exports = process.env.V;",
      },
    ],
    [
      "for the options of a listed module",
      {
        "config.ts": 'export default { plugins: [["./p.ts", { v: process.env.V }]] };',
        "p.ts": 'export default ({ v }) => ({ name: "p", apply: () => v });',
      },
    ],
    [
      "by a program",
      holding(
        'String(execFileSync("printenv", ["V"])).trim()',
        'import { execFileSync } from "node:child_process";',
      ),
    ],
    [
      "by spawnSync",
      holding('String(cp.spawnSync("printenv", ["V"]).stdout).trim()', 'import cp from "child_process";'),
    ],
    [
      "by a program that is awaited",
      holding(
        '(await promisify(execFile)("printenv", ["V"])).stdout.trim()',
        'import { execFile } from "node:child_process"; import { promisify } from "node:util";',
      ),
    ],
  ])("%s", async (_, files) => {
    const dir = tempDir(files);
    const [one, two, again] = [await load(dir, "1"), await load(dir, "2"), await load(tempDir(files), "1")];
    expect([one.result, two.result, one.reason]).toEqual(["1", "2", undefined]);
    expect(two.key).not.toBe(one.key);
    expect(again.key).toBe(one.key);
  });
});

test("a variable or an entry point that is not read is not in the key", async () => {
  const dir = tempDir(holding("context.targets"));
  const { key } = await load(dir, "1");
  expect(key).toMatch(/^\w{64}$/);
  expect((await load(dir, "2", { entry: "other.dart" })).key).toBe(key);
  for (const options of [{ targets: ["ios-arm64"] }, { mode: "debug" }, { flavor: "free" }])
    expect((await load(dir, "1", options)).key).not.toBe(key);
});

test("a module has its own path, which ties the key to the checkout", async () => {
  const files = {
    ...holding("[...a, ...b]", 'import a from "./tool/a.ts"; import b from "./tool/b.cjs";'),
    "tool/a.ts": "export default [new URL(import.meta.url).pathname, import.meta.dirname];",
    "tool/b.cjs": 'module.exports = [__filename, __dirname, require.resolve("./a.ts")];',
  };
  const dir = tempDir(files);
  const { result, key } = await load(dir);
  expect(result).toEqual(
    ["tool/a.ts", "tool", "tool/b.cjs", "tool", "tool/a.ts"].map((path) => join(dir, path)),
  );
  expect((await load(tempDir(files))).key).not.toBe(key);
});

describe("an edit takes effect, and changes the key, in a file that is", () => {
  const [esm, cjs, json] = ['export const word = "one";', 'exports.word = "one";', '{ "word": "one" }'];
  const REQUIRE = `import { createRequire } from "node:module"; const load = createRequire(import.meta.url);`;
  const VIA = (file: string) => `import { word } from "./${file}";`;
  const HERE = 'new URL("w.txt", import.meta.url)';
  test.each<[string, string, string, string, Tree?]>([
    ["an ES module beside a top-level await", "w.mjs", esm, `${VIA("w.mjs")} await 0;`],
    ["TypeScript named as JavaScript", "w.ts", esm, VIA("w.js")],
    ["CommonJS", "w.cjs", cjs, VIA("w.cjs")],
    [
      "JSON with a byte-order mark",
      "w.json",
      `\uFEFF${json}`,
      `import data from "./w.json" with { type: "json" }; const { word } = data;`,
    ],
    ["named by an expression", "w.mjs", esm, `const { word } = await import("./w" + ".mjs");`],
    [
      "named by a pattern",
      "l/w.mjs",
      esm,
      `const name = "w"; const { word } = await import("./l/" + name + ".mjs");`,
    ],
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
    [
      "named by a variable, in another folder",
      "l/w.ts",
      esm,
      `import get from "./l/get.ts"; const { word } = await get("./w.ts");`,
      { "l/get.ts": "export default (name) => import(name);" },
    ],
    ["JSON from createRequire", "w.json", json, `${REQUIRE} const { word } = load("./w.json");`],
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
    ["read", "w.txt", "one", `import fs from "fs"; const word = fs.readFileSync(${HERE}, "utf8").trim();`],
    [
      "read with a promise",
      "w.txt",
      "one",
      `import { readFile } from "node:fs/promises"; const word = String(await readFile(${HERE})).trim();`,
    ],
    [
      "read through fs.promises",
      "w.txt",
      "one",
      `import * as fs from "node:fs"; const word = String(await fs.promises.readFile(${HERE})).trim();`,
    ],
    [
      "read by readYamlFile",
      "w.yaml",
      "word: one",
      `import { readYamlFile } from "dart-build"; const { word } = readYamlFile(__dirname + "/w.yaml").value;`,
    ],
  ])("%s", async (_, file, source, head, others) => {
    const dir = tempDir({ ...holding("word", head), [file]: source, ...others });
    const [one, same] = [await load(dir), await load(dir)];
    const two = await load(writeTree(dir, { [file]: source.replace("one", "two") }));
    expect([one.result, two.result, one.reason]).toEqual(["one", "two", undefined]);
    expect([same.key === one.key, two.key === one.key]).toEqual([true, false]);
    expect(two.files).toContain(join(dir, file));
  });

  test.each(["createRequire", "Module.createRequire"])("but one from %s leaves no key", async (create) => {
    const head = `import M from "module"; const { word } = M.${create}(import.meta.url)("./c.cjs");`;
    const dir = tempDir({
      ...holding("word", head),
      "c.cjs": 'module.exports = require("./w.cjs");',
      "w.cjs": cjs,
    });
    const one = await load(dir);
    const two = await load(writeTree(dir, { "w.cjs": cjs.replace("one", "two") }));
    expect([one.result, two.result, two.key]).toEqual(["one", "two", undefined]);
    expect(two.files).toContain(join(dir, "w.cjs"));
  });
});

test.each([
  ["reads the clock", "Date.now()"],
  ["reads the clock", "new Date().getFullYear()"],
  ["calls Intl.DateTimeFormat", "new Intl.DateTimeFormat().format()"],
  ["calls performance.now", "performance.now()"],
  ["calls process.hrtime.bigint", "process.hrtime.bigint()"],
  ["calls Math.random", "Math.random()"],
  ["calls crypto.randomUUID", "crypto.randomUUID()"],
  ["calls crypto.randomBytes", '(await import("node:crypto")).randomBytes(1)'],
  ["calls fetch", 'await fetch("data:,")'],
  ["calls fs.readFile in a way", 'await new Promise((done) => require("fs").readFile(__filename, done))'],
  ["calls fs.stat in a way", 'await require("util").promisify(require("fs").stat)(".")'],
  ["calls child_process.spawn in a way", 'process.getBuiltinModule("child_process").spawn("true").pid'],
  ["cannot follow", 'typeof new Function("name", "return import(name)")'],
])("a plugin has no key, and says why: %s", async (reason, expression) => {
  const loaded = await load(tempDir(holding(expression)));
  expect([loaded.key, loaded.reason]).toEqual([undefined, expect.stringContaining(reason)]);
});

test("code that only computes keeps its key", async () => {
  const head = 'import { createHash } from "node:crypto"; import { join } from "node:path";';
  const computed =
    '[new Date(0) instanceof Date, Math.max(1, 2), join("a", "b"), createHash("md5").digest().length]';
  expect(await load(tempDir(holding(computed, head)))).toMatchObject({
    result: [true, 2, "a/b", 16],
    reason: undefined,
  });
});

test("esbuild runs again only when an import would lead to other code", async () => {
  const head =
    'import a from "./a"; import b from "lib"; let c = "none"; try { c = require("./c.cjs"); } catch {}';
  const dir = tempDir({ ...holding("[a, b, c].join()", head), "a.ts": 'export default "ts";' });
  const install = (version: string) => {
    writeTree(dir, {
      [`node_modules/.store/${version}/package.json`]: "{}",
      [`node_modules/.store/${version}/index.js`]: `module.exports = "${version}";`,
    });
    rmSync(join(dir, "node_modules/lib"), { force: true });
    symlinkSync(`.store/${version}`, join(dir, "node_modules/lib"));
  };
  const loaded = async () => {
    const before = bundler.runs;
    return [(await load(dir)).result, bundler.runs - before];
  };
  install("1");
  expect(await loaded()).toEqual(["ts,1,none", 1]);
  writeTree(dir, { "other.ts": "", "build/out": "" });
  expect(await loaded()).toEqual(["ts,1,none", 0]);
  install("2");
  expect(await loaded()).toEqual(["ts,2,none", 1]);
  writeTree(dir, { "a.js": 'export default "js";' });
  expect(await loaded()).toEqual(["js,2,none", 1]);
  writeTree(dir, { "c.cjs": 'module.exports = "c";' });
  expect(await loaded()).toEqual(["js,2,c", 1]);
});

test("two imports of a module that is still loading both wait for it", async () => {
  const dir = tempDir({
    ...holding(`Promise.all([1, 2].map(async () => (await import("./slow.mjs")).word))`),
    "slow.mjs": 'await new Promise((resolve) => setTimeout(resolve, 20)); export const word = "one";',
  });
  expect((await load(dir)).result).toEqual(["one", "one"]);
});

test("a syntax error names its file and line", async () => {
  const dir = tempDir({ ...holding("0", `import "./bad.ts";`), "bad.ts": "\nnot code" });
  await expect(load(dir)).rejects.toThrow(`${join(dir, "bad.ts")}:2:`);
});

test("so does a stack", async () => {
  const file = "my tool (1%)/é.ts";
  const dir = tempDir({
    ...holding("make()", `import { make } from "./${file}";`),
    [file]: "type Unused = 1;\n\nexport const make = () =>\n  new Error();",
  });
  const { result } = await load(dir);
  restoreStack(result);
  expect(result.stack).toContain(`at make (${join(dir, file)}:4:3)`);
  expect(result.stack).toContain(`${join(dir, "config.ts")}:3:`);
});
