import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { built, cli, cliJson, runBuilt } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { configWith, helloProject, printing, sha256 } from "../support/programs.ts";

const dir = helloProject({ "bin/app.dart": printing("const String.fromEnvironment('WORD')") });
const DEBUG = ["debug", "--offline"];
const inOutput = (report, name: string) => readFileSync(join(report.targets[0].directory, name), "utf8");

test("a plugin taps every hook, in the order of the graph", async () => {
  const hooks = "run compileKernel transformKernel genSnapshot assemble package combine verify done".split(
    " ",
  );
  const order = ["run", "transformKernel", "compileKernel", ...hooks.slice(3)];
  writeTree(
    dir,
    configWith(`for (const name of ${JSON.stringify([...hooks, "failed"])})
      hooks[name].tap("mine", () => void console.error("tapped " + name));`),
  );
  const tapped = (stderr: string) => [...stderr.matchAll(/^tapped (\w+)/gm)].map(([, name]) => name);
  expect(tapped((await built(dir, ["release", "--offline"])).stderr)).toEqual(order);
  writeTree(dir, { "bin/broken.dart": "?" });
  expect(tapped((await cli(dir, ["release", "bin/broken.dart"])).stderr)).toEqual(["run", "failed"]);
});

test("taps run by stage, and all three ways to tap are waited for", async () => {
  writeTree(
    dir,
    configWith(`
      const add = (build, text) => { build.defines.WORD = (build.defines.WORD ?? "") + text; };
      hooks.run.tap({ name: "mine", stage: Stage.finish }, (build) => add(build, "c"));
      hooks.run.tapAsync("mine", (build, done) => setTimeout(() => done(add(build, "b")), 20));
      hooks.run.tapPromise({ name: "mine", stage: Stage.prepare }, async (build) => add(build, "a"));`),
  );
  expect((await runBuilt(await built(dir, DEBUG))).stdout).toBe("abc");
});

test("before and intercept work as in tapable", async () => {
  writeTree(
    dir,
    configWith(`
      const say = (text) => void console.error("said " + text);
      hooks.run.tap("a", () => say("a"));
      hooks.run.tap({ name: "b", before: "a" }, () => say("b"));
      hooks.compileKernel.tap({ name: "c", before: "frontend" }, (kernel) => say(typeof kernel));
      hooks.transformKernel.tap("d", () => say("d"));
      hooks.transformKernel.intercept({
        tap: ({ name }) => say("tap-" + name),
        register: (tap) => ({ ...tap, fn: (...args) => tap.fn(...args).then(() => say("wrapped")) }),
      });`),
  );
  const said = [...(await built(dir, DEBUG)).stderr.matchAll(/^said (.*)/gm)].map(([, text]) => text);
  expect(said).toEqual(["b", "a", "undefined", "tap-d", "d", "wrapped"]);

  writeTree(dir, configWith(`hooks.run.intercept({ call() { throw new Error("boom"); } });`));
  expect((await cliJson(dir, DEBUG)).error).toMatchObject({
    code: "plugin-failed",
    message: "An interceptor of hooks.run failed: boom",
  });
});

test("no plugin is dropped because it has a built-in's name", async () => {
  const names = ["assets", "compress", "size", "size"];
  writeTree(dir, {
    "dart-build.config.ts": `export default { compress: false, plugins: [
      ...${JSON.stringify(names)}.map((name) => ({ name, apply: () => console.error("applied " + name) })),
      ["size", false],
    ] };`,
  });
  const { stderr } = await built(dir, [...DEBUG, "--dry-run"]);
  expect([...stderr.matchAll(/^applied (.*)/gm)].map(([, name]) => name).sort()).toEqual(names);
});

test("a change to a tool's arguments takes effect, and so does its removal", async () => {
  for (const word of ["one", "two", ""]) {
    const added = word ? `["-DWORD=${word}", ...args]` : "args";
    writeTree(
      dir,
      configWith(`hooks.toolArgs.tap("mine", (args, tool) => tool === "frontend_server" ? ${added} : args);`),
    );
    expect((await runBuilt(await built(dir, DEBUG))).stdout).toBe(word);
  }
});

test("a step is cached with its files, warnings and facts, until what it reads or its code changes", async () => {
  writeTree(dir, {
    "note.txt": "first",
    "tool/shout.ts": "export const shout = (text: string): string => text.toUpperCase();",
    ...configWith(
      `hooks.package.tapPromise("mine", (_, build) => build.step({
        name: "note",
        run(step) {
          writeFileSync(step.path("note"), shout(readFileSync(build.file("note.txt").path, "utf8")));
          build.emit("docs/note.txt", step.output("note"));
          build.report({ code: "noted", severity: "warning", message: "Noted." });
          build.describe("notes", 1);
        },
      }));`,
      'import { readFileSync, writeFileSync } from "node:fs";\nimport { shout } from "./tool/shout.ts";',
    ),
  });
  const check = async (text: string, ran: boolean) => {
    const report = await built(dir, DEBUG);
    expect([inOutput(report, "docs/note.txt"), report.ran.includes("note")]).toEqual([text, ran]);
    expect(report.targets[0].details.notes).toBe(1);
    expect(report.diagnostics).toMatchObject([{ code: "noted", plugin: "mine", hook: "package" }]);
  };
  await check("FIRST", true);
  await check("FIRST", false);
  writeTree(dir, { "note.txt": "other" });
  await check("OTHER", true);
  writeTree(dir, { "tool/shout.ts": "export const shout = (text: string): string => text + '!';" });
  await check("other!", true);
});

describe("a fault names the plugin and the hook", () => {
  test.each([
    ["plugin-failed", "package", `hooks.package.tap("x", () => { throw new Error("boom"); });`],
    ["plugin-failed", "run", `hooks.run.tapPromise("x", () => Promise.reject("text"));`],
    ["plugin-failed", "run", `hooks.run.tapAsync("x", (_, done) => done(new Error("boom")));`],
    ["plugin-failed", "apply", `throw new Error("boom");`],
    ["plugin-never-settled", "verify", `hooks.verify.tapPromise("x", () => new Promise(() => {}));`],
    ["plugin-never-settled", "run", `hooks.run.tapAsync("x", () => {});`],
    ["plugin-never-settled", "toolArgs", `hooks.toolArgs.tapPromise("x", () => new Promise(() => {}));`],
    ["plugin-async-tap", "compileKernel", `hooks.compileKernel.tap("x", async () => {});`],
    ["plugin-result-invalid", "compileKernel", `hooks.compileKernel.tap("x", () => "app.dill");`],
    ["plugin-hook-unknown", "apply", `hooks.compileKernal.tap("x", () => {});`],
    ["plugin-misuse", "run", `hooks.run.tap("x", (build) => build.emit("../outside", ""));`],
    [
      "step-output-missing",
      "run",
      `hooks.run.tapPromise("x", (b) => b.step({ name: "s", run: (s) => s.output("a") }));`,
    ],
    [
      "step-data-invalid",
      "run",
      `hooks.run.tapPromise("x", (b) => b.step({ name: "s", inputs: { a: new Map() }, run() {} }));`,
    ],
    [
      "own",
      "run",
      `hooks.run.tap("x", (b) => b.report({ code: "own", severity: "error", message: "No." }));`,
    ],
    ["own", "done", `hooks.done.tap("x", () => { throw new BuildError({ code: "own", message: "No." }); });`],
  ])("%s in %s (%#)", async (code, hook, body) => {
    writeTree(dir, configWith(body));
    const { error, exitCode, stderr } = await cliJson(dir, DEBUG);
    expect({ exitCode, ...error }).toMatchObject({ exitCode: 1, code, plugin: "mine", hook });
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("one outside any promise still gives a report", async () => {
    const body = `hooks.run.tapPromise("x", () => new Promise(() => setTimeout(() => { throw new Error("late"); })));`;
    writeTree(dir, configWith(body));
    const { error, exitCode } = await cliJson(dir, DEBUG);
    expect({ exitCode, ...error }).toMatchObject({ exitCode: 1, code: "plugin-failed", plugin: "mine" });
  });
});

test("what a plugin prints stays out of the JSON", async () => {
  writeTree(dir, configWith(`hooks.run.tap("x", () => console.log("chatter"));`));
  expect((await built(dir, DEBUG)).stderr).toContain("chatter");
});

test("the plugins in the guide work", async () => {
  const guide = readFileSync(join(root, "docs/plugins.md"), "utf8");
  const files = Object.fromEntries(
    [...guide.matchAll(/```ts\n\/\/ (tool\/\S+)\n(.*?)```/gs)].map(([, name, code]) => [name, code]),
  );
  const plugins = Object.keys(files).map((name) => `./${name}`);
  expect(plugins).toHaveLength(2);
  const app = helloProject({ ...files, "dart-build.config.json": JSON.stringify({ plugins }) });
  const report = await built(app, ["release", "--offline", "--format", "aot"]);
  const library = readFileSync(report.artifact);
  expect(inOutput(report, "library.sha256")).toBe(`${sha256(library)}\n`);
  expect(gunzipSync(readFileSync(join(report.targets[0].directory, "app.aot.gz"))).equals(library)).toBe(
    true,
  );
});
