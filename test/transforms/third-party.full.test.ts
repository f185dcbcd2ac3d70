import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { built, cliJson, dartProject } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { configWith, helloProject, printed } from "../support/programs.ts";
import { configure, outputOfBoth } from "./support/projects.ts";

const suffixing = (cacheKey: string, separator: string) => ({
  "tool/suffix.ts": `import { readFileSync } from "node:fs";
import { definePlugin } from "dart-build";
import { imported } from "./imported.ts";
export default ({ option }) => definePlugin({
  name: "suffix",
  cacheKey: ${cacheKey},
  apply({ hooks }) {
    hooks.transformKernel.tap("suffix", (program, build) => {
      build.track("tool/data.txt");
      const parts = [imported, option, readFileSync("tool/data.txt", "utf8"), build.defines.WHO ?? "nobody"];
      program.main.transform({ StringLiteral: ({ value }, b) => b.string([value, ...parts].join("${separator}")) });
    });
  },
});`,
});

describe.each([
  ["with a cache key", '"fixed"', []],
  ["without one", "undefined", ["transforms"]],
])("a transform %s", (_, cacheKey, rerun) => {
  test.each(["debug", "release"])("is never stale, and is applied once, in %s", async (mode) => {
    const imported = (word: string) => ({ "tool/imported.ts": `export const imported = "${word}";` });
    const app = helloProject({ ...suffixing(cacheKey, " "), ...imported("a"), "tool/data.txt": "x" });
    const withOption = (option: number) => configure(app, [["./tool/suffix.ts", { option }]]);

    expect(await printed(withOption(1), [mode])).toBe("hello a 1 x nobody");
    expect((await built(app, [mode])).ran).toEqual(rerun);
    expect(await printed(writeTree(app, imported("b")), [mode])).toBe("hello b 1 x nobody");
    expect(await printed(withOption(2), [mode])).toBe("hello b 2 x nobody");
    expect(await printed(writeTree(app, { "tool/data.txt": "y" }), [mode])).toBe("hello b 2 y nobody");
    expect(await printed(app, [mode, "-DWHO=me"])).toBe("hello b 2 y me");
    expect(await printed(writeTree(app, suffixing(cacheKey, "-")), [mode])).toBe("hello-b-2-y-nobody");
    writeTree(app, { "bin/app.dart": "void main() => print('bye');" });
    expect(await printed(app, [mode])).toBe("bye-b-2-y-nobody");
    rmSync(join(app, "dart-build.config.json"));
    expect(await printed(app, [mode])).toBe("bye");
  });
});

test("a broken edit names the plugin, the member and the user's file, and is dumped all the same", async () => {
  const app = helloProject(
    configWith(`hooks.transformKernel.tap("mine", (program) =>
      program.main.transform({ StringLiteral: (_, b) => b.get(b.variable("stray")) }));`),
  );
  const { error, exitCode } = await cliJson(app, ["release", "--dump-kernel"]);
  expect(exitCode).toBe(1);
  expect(error).toMatchObject({
    code: "kernel-invalid",
    plugin: "mine",
    message: expect.stringMatching(/app\.dart#main: .*"stray"/),
    location: { file: join(app, "bin/app.dart"), line: 2 },
  });
  const dump = join(app, "build/release/kernel-dump/linux-x64");
  expect(readdirSync(dump)).toEqual(["1-mine.after.txt", "1-mine.before.txt"]);
  expect(readFileSync(join(dump, "1-mine.before.txt"), "utf8")).toContain('print("hello")');
  expect(readFileSync(join(dump, "1-mine.after.txt"), "utf8")).toContain("print(stray)");
});

test("an unknown kernel format is refused by number and SDK version, and only for transforms", async () => {
  const relabel = `hooks.compileKernel.tapPromise({ name: "mine", stage: Stage.transform - 1 }, async (kernel, build) => ({
    ...kernel,
    file: await build.step({ name: "relabel", inputs: { kernel: kernel.file }, run(step) {
      const bytes = readFileSync(kernel.file.path);
      bytes.writeUInt32BE(999, 4);
      writeFileSync(step.path("app.dill"), bytes);
      return step.output("app.dill");
    } }),
  }));`;
  const imports = 'import { readFileSync, writeFileSync } from "node:fs";';
  const args = ["debug", "--until", "kernel"];
  const transforming = helloProject(
    configWith(`${relabel} hooks.transformKernel.tap("mine", () => {});`, imports),
  );
  expect((await cliJson(transforming, args)).error).toMatchObject({
    code: "kernel-format-unsupported",
    message: expect.stringMatching(/mine.*Dart 3\.12\.1.*format 999/),
  });
  // The load checks hold the kernel against this SDK's VM, which knows no such format either.
  const { error } = await cliJson(helloProject(configWith(relabel, imports)), args);
  expect(error.code).toBe("load-kernel-format");
});

test("the example plugin works when it is installed as an npm package", async () => {
  const app = dartProject({
    "package.json": "{}",
    "lib/log.dart": `void log(String text, {String? callSite}) => print('$callSite $text');
class Job { Job({String? callSite}) { log('made', callSite: callSite); } void run({String? callSite}) => print(callSite); }
void work() => log('working');`,
    "bin/app.dart": "import 'package:app/log.dart';\nvoid main() {\n  work();\n  Job()\n    .run();\n}",
  });
  const plugin = join(root, "examples/dart-build-plugin-call-site");
  await execa("npm", ["install", "--offline", "--no-audit", "--install-links", plugin], { cwd: app });
  const { lines } = await outputOfBoth(configure(app, ["dart-build-plugin-call-site"]));
  expect(lines).toEqual(["lib/log.dart:3 working", "bin/app.dart:4 made", "bin/app.dart:5"]);
});
