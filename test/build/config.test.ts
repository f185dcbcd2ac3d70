import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { EXE } from "../../src/system/host.ts";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { helloProject, printed, printing } from "../support/programs.ts";
import { host } from "../support/systems.ts";

const DRY = ["release", "--dry-run"];

describe("every kind of config is read", () => {
  const source =
    'import { defineConfig } from "dart-build";\nexport default defineConfig({ out: "there" });\n';
  test.each([
    ["dart-build.config.ts", `${source}const typed: number = 1;`],
    ["dart-build.config.mts", `await Promise.resolve();\n${source}`],
    ["dart-build.config.js", 'module.exports = { out: "there" };'],
    ["dart-build.config.js", `\uFEFF${source.replaceAll("\n", "\r\n")}`],
    ["dart-build.config.mjs", 'export default async ({ mode }) => ({ out: mode === "release" && "there" });'],
    ["dart-build.config.json", '\uFEFF{\r\n\t"out": "there"\r\n}\r\n'],
    ["dart-build.config.yaml", "\uFEFF# Where.\r\n\r\nout:   there  \r\n"],
    ["package.json", '\uFEFF{ "dart-build": { "out": "there" } }'],
  ])("%s (%#)", async (name, text) => {
    const dir = helloProject({ [name]: text });
    expect((await built(join(dir, "bin"), DRY)).artifact).toBe(join(dir, "there", host, `app${EXE}`));
  });
});

describe("a slip gets the file, the key and a suggestion", () => {
  test.each([
    [{ obfuscat: true }, "config-invalid", '"obfuscat"', '"obfuscate"'],
    [{ format: "aott" }, "config-invalid", '"format"', '"aot"'],
    [{ remoteCache: { url: "http://a", uplod: true } }, "config-invalid", "remoteCache.uplod", '"upload"'],
    [{ jobs: "2" }, "config-invalid", '"jobs"', '"jobs"'],
    [{ plugins: ["tfa", "compres"] }, "plugin-not-found", "plugins[1]", '"compress"'],
    [{ plugins: ["./gone.ts"] }, "plugin-not-found", "plugins[0]", "config's folder"],
    [{ plugins: [["tfa", { typeFlo: true }]] }, "plugin-options-invalid", '"typeFlo"', '"typeFlow"'],
    [{ plugins: [{ name: "half" }] }, "plugin-invalid", "plugins[0]", "definePlugin"],
  ])("%j", async (config, code, key, suggestion) => {
    const dir = helloProject({ "dart-build.config.json": JSON.stringify(config) });
    expect(await cliJson(dir, DRY)).toMatchObject({
      exitCode: 2,
      error: {
        code,
        message: expect.stringContaining(key),
        hint: expect.stringContaining(suggestion),
        location: { file: join(dir, "dart-build.config.json") },
      },
    });
  });

  test.each([
    [{ "dart-build.config.ts": "export default {" }, "config-load-failed"],
    [{ "dart-build.config.ts": 'import "absent";' }, "config-load-failed"],
    [{ "dart-build.config.ts": "export default () => new Promise(() => {});" }, "config-load-failed"],
    [{ "dart-build.config.json": "{}", "dart-build.config.yaml": "" }, "config-ambiguous"],
  ])("%j", async (files, code) => {
    expect((await cliJson(helloProject(files), DRY)).error.code).toBe(code);
  });

  test("a comment in JSON is called a fault of the JSON", async () => {
    const dir = helloProject({ "dart-build.config.json": '// Ours.\n{\n  "offline": true\n}\n' });
    expect((await cliJson(dir, DRY)).error).toMatchObject({
      message: "This is not valid JSON.",
      hint: expect.stringContaining("no comments"),
      location: { line: 1 },
    });
  });
});

test("a flag beats the environment, which beats the config", async () => {
  const dir = tempDir({ "dart-build.config.yaml": "cacheDir: config" });
  const chosen = async (env?: string, ...flags: string[]) =>
    (await cliJson(dir, ["cache", "stats", ...flags], { env: { DART_BUILD_CACHE_DIR: env } })).directory;
  expect(await chosen()).toBe(join(dir, "config"));
  expect(await chosen("env")).toBe(join(dir, "env"));
  expect(await chosen("env", "--cache-dir", "flag")).toBe(join(dir, "flag"));
});

test.each([
  ["--all", ["--all"], "{}", 2],
  ["its entries", [], '{ entries: ["bin/app.dart", "bin/other.dart"] }', 2],
  [
    "--all, and once more to find them if it reads the entry",
    ["--all"],
    "{ defines: { E: String(context.entry) } }",
    3,
  ],
])("the config runs once for each program of %s", async (_, flags, config, runs) => {
  const dir = helloProject({
    "bin/other.dart": printing("'other'"),
    "dart-build.config.mjs": `export default (context) => (console.error("config ran"), ${config});`,
  });
  const { stderr, targets } = await built(dir, ["debug", "--dry-run", ...flags]);
  expect([targets.length, stderr.match(/^config ran/gm).length]).toEqual([2, runs]);
});

test("plugins come from a path or an npm package, with options", async () => {
  const plugin = (name: string) => `import { definePlugin } from "dart-build";
export default ({ word }) => definePlugin({ name: "${name}", apply({ hooks }) {
  hooks.run.tap("${name}", (build) => { build.defines.WORD = (build.defines.WORD ?? "") + word; });
} });`;
  const dir = helloProject({
    "bin/app.dart": printing("const String.fromEnvironment('WORD')"),
    "tool/local.ts": plugin("local"),
    "node_modules/packaged/package.json": '{ "name": "packaged", "type": "module", "exports": "./main.js" }',
    "node_modules/packaged/main.js": plugin("packaged"),
    "dart-build.config.yaml": "plugins:\n  - [packaged, { word: a }]\n  - [./tool/local.ts, { word: b }]\n",
  });
  expect(await printed(dir, ["debug", "--offline"])).toBe("ab");
});

describe("a built-in", () => {
  test.each([
    ["frontend", "compileKernel"],
    ["tfa", "compileKernel"],
    ["aot", "genSnapshot"],
    ["package", "package"],
  ])("that is switched off is named as missing: %s", async (name, hook) => {
    const dir = helloProject({ "dart-build.config.yaml": `plugins: [[${name}, false]]` });
    const { error, exitCode } = await cliJson(dir, DRY);
    expect([exitCode, error.code]).toEqual([2, "stage-missing"]);
    expect(error.message).toContain(`${hook} hook. The built-in "${name}"`);
  });

  test("is replaced by a plugin of its name", async () => {
    const dir = helloProject({
      "dart-build.config.js": `export default { plugins: [{ name: "package", apply({ hooks }) {
        hooks.package.tap("package", (bundle, { target, kernel }) => bundle ?? {
          directory: "own", artifacts: { [target.name]: "own.dill" }, entries: [{ path: "own.dill", file: kernel.file }],
        });
      } }] };`,
    });
    expect((await built(dir, ["debug", "--offline"])).artifact).toBe(join(dir, "build/debug/own/own.dill"));
  });
});

test("init writes a config that builds, once", async () => {
  const dir = helloProject();
  expect((await cliJson(join(dir, "bin"), ["init"])).file).toBe(join(dir, "dart-build.config.ts"));
  expect((await built(dir, ["debug", "--offline"])).inputs).toContain(join(dir, "dart-build.config.ts"));
  const again = await cli(dir, ["init"]);
  expect([again.exitCode, again.stderr]).toEqual([2, expect.stringContaining("config-exists")]);
});
