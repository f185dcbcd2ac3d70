import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, definePlugin } from "../../src/index.ts";
import { built, testEnv } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { configWith, helloProject } from "../support/programs.ts";

const dir = helloProject();
const DEBUG = ["debug", "--offline", "--until", "kernel"];

/** What the step named "note" gave, and whether it ran. */
async function note(flags: string[] = [], env = {}) {
  const report = await built(dir, [...DEBUG, ...flags], { env });
  return [report.targets[0].details.note, report.ran.includes("note")];
}

const noting = (run: string, before = "", imports = "") =>
  configWith(
    `hooks.run.tapPromise("mine", async (build) => { ${before}
      build.describe("note", await build.step({ name: "note", run: async () => ${run} })); });`,
    imports,
  );

test("a plugin that the config calls has its options in its keys", async () => {
  writeTree(dir, {
    "mine.ts": `export default ({ key, text }) => ({ name: "mine", apply({ hooks }) {
      hooks.run.tapPromise("mine", async (build) => build.describe(key, await build.step({ name: "note", run: () => text })));
    } });`,
    "dart-build.config.ts": `import mine from "./mine.ts";
      export default { plugins: [mine({ key: "first", text: "" }), mine({ key: "note", text: process.env.TEXT })] };`,
  });
  expect(await note([], { TEXT: "staging" })).toEqual(["staging", true]);
  expect(await note([], { TEXT: "live" })).toEqual(["live", true]);
  expect(await note([], { TEXT: "staging" })).toEqual(["staging", false]);
  expect(await note(["--no-cache"], { TEXT: "live" })).toEqual(["live", true]);
});

test("so has one that holds a built-in plugin", async () => {
  writeTree(
    dir,
    noting(
      "held.name",
      "",
      `import { tfa } from "dart-build"; const held = tfa({ keepClassNames: [process.env.TEXT] });`,
    ),
  );
  const ran = async (TEXT: string) => (await note([], { TEXT }))[1];
  expect([await ran("A"), await ran("B"), await ran("A")]).toEqual([true, true, false]);
});

test("one that a program passes to build() is not cached", async () => {
  const mine = (text: string) =>
    definePlugin({
      name: "mine",
      apply: ({ hooks }) =>
        hooks.run.tapPromise("mine", async (pass) =>
          pass.describe("note", await pass.step({ name: "note", run: () => text })),
        ),
    });
  const noted = async (text: string) => {
    const options = { cwd: dir, env: { ...process.env, ...testEnv }, offline: true, config: false };
    const { targets, steps } = await build({
      ...options,
      mode: "debug",
      until: "kernel",
      plugins: [mine(text)],
    });
    return [targets[0].details.note, steps.find(({ name }) => name === "note").cached];
  };
  expect([await noted("a"), await noted("b"), await noted("a")]).toEqual([
    ["a", false],
    ["b", false],
    ["a", false],
  ]);
});

test.each([
  ["its step", noting(`(await import("./late" + ".ts")).word`)],
  ["its hook", noting("word", `const { word } = await import("./late" + ".ts");`)],
  [
    "another step, at the same time",
    noting(
      "(await started, await get()).word",
      `let late, start; const get = () => (late ??= import("./late.ts")); const started = new Promise((resolve) => { start = resolve; });
      setTimeout(() => build.step({ name: "other", cache: false, run: async () => start(await get()) }), 100);`,
    ),
  ],
])("a module that %s imports is in the key, with what that imports", async (_, config) => {
  writeTree(dir, {
    ...config,
    "late.ts": 'export * from "./word.mjs";',
    "word.mjs": 'export const word = "one";',
  });
  expect(await note()).toEqual(["one", true]);
  expect(await note()).toEqual(["one", false]);
  writeTree(dir, { "word.mjs": 'export const word = "two";' });
  expect(await note()).toEqual(["two", true]);
});

test("so is the choice of package, when an update leaves the old one in place", async () => {
  writeTree(dir, noting(`(await import("lib")).default`));
  for (const version of ["1", "2"]) {
    writeTree(dir, {
      [`node_modules/.store/${version}/package.json`]: JSON.stringify({ version }),
      [`node_modules/.store/${version}/index.js`]: `module.exports = "${version}";`,
    });
    rmSync(join(dir, "node_modules/lib"), { force: true });
    symlinkSync(`.store/${version}`, join(dir, "node_modules/lib"));
    expect(await note()).toEqual([version, true]);
  }
});

test("a module that is edited after it has run does not get the old code's result", async () => {
  const edit = `if (process.env.EDIT) writeFileSync("word.mjs", 'export const word = "two";');`;
  const config = noting(
    `{ const { word } = await import("./word.mjs"); ${edit} return word; }`,
    "",
    'import { writeFileSync } from "node:fs";',
  );
  writeTree(dir, { ...config, "word.mjs": 'export const word = "one";' });
  expect(await note([], { EDIT: "1" })).toEqual(["one", true]);
  expect(readFileSync(join(dir, "word.mjs"), "utf8")).toContain("two");
  expect(await note()).toEqual(["two", true]);
});

test.each([
  [
    "apply",
    configWith(`const { TEXT } = arguments[0].options.env;
    hooks.run.tapPromise("mine", async (build) => build.describe("note", await build.step({ name: "note", run: () => TEXT })));`),
  ],
  ["a tap", noting("text", "const text = process.env.TEXT;")],
  ["a step", noting("process.env.TEXT")],
  ["a step, from the options", noting("build.options.env.TEXT")],
])("a variable that is read in %s is in the key", async (_, config) => {
  writeTree(dir, config);
  expect(await note([], { TEXT: "one" })).toEqual(["one", true]);
  expect(await note([], { TEXT: "two" })).toEqual(["two", true]);
  expect(await note([], { TEXT: "one", OTHER: "x" })).toEqual(["one", false]);
});

test("so is an option that apply reads", async () => {
  writeTree(
    dir,
    configWith(`const { TEXT } = arguments[0].options.defines;
    hooks.run.tapPromise("mine", async (build) => build.describe("note", await build.step({ name: "note", run: () => TEXT })));`),
  );
  expect(await note(["-D", "TEXT=one"])).toEqual(["one", true]);
  expect(await note(["-D", "TEXT=two"])).toEqual(["two", true]);
  expect(await note(["-D", "TEXT=one", "--explain"])).toEqual(["one", false]);
});

test("a built-in that is given another apply has the key of the config", async () => {
  for (const word of ["old", "new"]) {
    writeTree(dir, {
      "dart-build.config.ts": `import { vm } from "dart-build";
        const plugin = vm();
        plugin.apply = ({ hooks }) => hooks.run.tapPromise("vm", async (build) =>
          build.describe("note", await build.step({ name: "note", run: () => "${word}" })));
        export default { plugins: [plugin] };`,
    });
    expect(await note()).toEqual([word, true]);
  }
});

test("--explain says why a plugin's work is not cached", async () => {
  writeTree(dir, {
    "dart-build.config.ts": `const now = Date.now();
      export default { plugins: [
        { name: "vague", cacheKey: "", apply({ hooks }) {
          hooks.run.tapPromise("x", (build) => build.step({ name: "note", run: () => now }));
          hooks.transformKernel.tap("x", () => {});
        } },
        { name: "keyless", apply: ({ hooks }) => hooks.transformKernel.tap("x", () => {}) },
      ] };`,
  });
  const { steps } = await built(dir, [...DEBUG, "--explain"]);
  const vague = 'plugin "vague" has no key: dart-build.config.ts reads the clock';
  expect(Object.fromEntries(steps.map(({ name, reason }) => [name, reason]))).toMatchObject({
    note: `it is not cached, because ${vague}`,
    transforms: `it is not cached, because ${vague}, and plugin "keyless" has no cacheKey`,
  });
});
