import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { configWith } from "../support/programs.ts";
import { liveCli } from "../vm/live.ts";
import { suite, tested, testedPubspec } from "./project.ts";

const COPY = `require("node:fs").writeFileSync("lib/made.dart", "const made = '" + require("node:fs").readFileSync("word.txt") + "';")`;
const CONFIG = {
  defines: { FROM_CONFIG: "config" },
  testData: { "test/data_test.dart": ["data/*.txt"] },
  plugins: [
    ["replace-calls", { from: "package:app/code.dart#real", to: "package:app/fake.dart#fake" }],
    ["generate", { command: ["node", "-e", COPY], inputs: ["word.txt"], outputs: ["lib/made.dart"] }],
  ],
};
const CODE = "String real() => 'real';\nString use() => real();\nint unused() => 1;\n";
const FILES = {
  "pubspec.yaml": testedPubspec("app"),
  "dart-build.config.json": JSON.stringify(CONFIG),
  "word.txt": "generated",
  "data/a.txt": "good",
  "lib/code.dart": CODE,
  "lib/fake.dart": "String fake() => 'fake';",
  "test/code_test.dart": suite(
    "expect([use(), made, const String.fromEnvironment('FROM_CONFIG')].join(), 'fakegeneratedconfig')",
    "package:app/code.dart",
    "package:app/made.dart",
  ),
  // It does not import what the transform names.
  "test/data_test.dart": suite("expect(File('data/a.txt').readAsStringSync(), 'good')", "dart:io"),
  "test/deep/é $#%_test.dart": suite("var on = false; assert(on = true); expect(on, true)"),
  "test/web_test.dart": `@TestOn('browser')\nlibrary;\n${suite("1.toJS", "dart:js_interop")}`,
};
const ALL = ["code", "data", "é $#%"];

describe("a package", () => {
  const app = tempDir(FILES);
  const affected = (...args: string[]) => tested(app, ["--offline", "--affected", ...args]);

  test("its suites run transformed, from one compiler, which a second run does not start", async () => {
    const named = ["--offline", "--verbose", "test/code_test.dart", "test/data_test.dart", "test/deep"];
    const first = await tested(app, named);
    expect([first.exitCode, first.passed], first.all).toEqual([0, ALL]);
    const compilers = first.stderr.match(/^\$ .*frontend_server.*/gm);
    expect(compilers.filter((line) => !line.includes("runner.dill")).length, first.stderr).toBe(1);
    const second = await tested(app, named);
    expect(second.passed).toEqual(ALL);
    expect(second.stderr).not.toContain("frontend_server");
  });

  test("--affected skips what has passed, and a suite for the browser", async () => {
    expect(await affected()).toMatchObject({ exitCode: 0, passed: [] });
    const { stderr, stdout, exitCode } = await affected();
    expect([exitCode, stdout, stderr]).toEqual([0, "", "Skipped 4 of 4 suites as passed and unchanged."]);
  });

  test("an edit, declared data or another argument runs a suite again, and a failure is never kept", async () => {
    writeTree(app, { "lib/code.dart": CODE.replace("1;", "2;"), "data/a.txt": "bad" });
    expect(await affected()).toMatchObject({ exitCode: 1, passed: ["code", "é $#%"], failed: ["data"] });
    expect(await affected()).toMatchObject({ exitCode: 1, passed: [], failed: ["data"] });
    writeTree(app, { "data/a.txt": "good" });
    expect(await affected("--", "-N", "it")).toMatchObject({ exitCode: 0, passed: ALL });
  });

  test("a filter that matches nothing fails each time", async () => {
    for (const _ of [1, 2]) expect((await affected("test/deep", "--", "-N", "nothing")).exitCode).toBe(79);
  });

  test("an error fails each suite that imports it and is shown once, and the rest still run", async () => {
    writeTree(app, {
      "lib/broken.dart": "int broken() => missing;",
      "test/a_test.dart": suite("broken()", "package:app/broken.dart"),
      "test/b_test.dart": suite("broken()", "package:app/broken.dart"),
    });
    const result = await tested(app, ["--offline"]);
    for (const name of ["a", "b"]) rmSync(join(app, `test/${name}_test.dart`));
    expect(result).toMatchObject({ exitCode: 1, failed: ["a", "b"], passed: ALL });
    expect(result.stdout).toContain("It did not compile.\nlib/broken.dart:1:17: Undefined name 'missing'.");
    expect(result.stderr.match(/\[compile-error\]/g)).toHaveLength(1);
  });

  test("--coverage gives the lines of a transformed library", async () => {
    await tested(app, ["--offline", "--coverage", "test/code_test.dart"]);
    const lcov = readFileSync(join(app, "coverage/lcov.info"), "utf8");
    expect(lcov).toContain(`SF:${join(app, "lib/code.dart")}\nDA:1,0\nDA:2,1\nDA:3,0\n`);
  });

  test("--watch runs what an edit affects, and a new suite", async () => {
    const { next, seen } = liveCli(app, ["test", "--offline", "--watch", "--affected"]);
    await next(/Watching for changes/);
    writeTree(app, { "word.txt": "other" });
    await next(/Skipped 1 of 4[\s\S]*failed test\/code_test.dart[\s\S]*Watching/);
    writeTree(app, { "test/new_test.dart": suite("") });
    await next(/Skipped 3 of 5[\s\S]*failed test\/code_test.dart[\s\S]*passed test\/new_test.dart/);
    expect(seen.all).not.toContain("Changed: lib/made.dart");
  });
});

test.runIf(has("clang"))("each member of a workspace has its own config and native libraries", async () => {
  const member = (name: string) => testedPubspec(name, "resolution: workspace\n");
  const root = tempDir({
    "pubspec.yaml": pubspec("root", "workspace: [one, two]\n"),
    "one/pubspec.yaml": member("one"),
    "one/dart_test.yaml": "\uFEFFpaths: [spec]\r\nplatforms: [vm, chrome]\r\n",
    "one/spec/one_test.dart": suite("expect(1, 2)"),
    "two/pubspec.yaml": member("two"),
    "two/dart-build.config.json": JSON.stringify({ nativeAssets: { "package:two/two.dart": "libtwo.so" } }),
    "two/lib/two.dart": "import 'dart:ffi';\n@Native<Int Function()>()\nexternal int answer();\n",
    "two/test/deep/two_test.dart": suite("expect(answer(), 42)", "package:two/two.dart"),
  });
  const compile = (answer: number) =>
    execFileSync("clang", ["-shared", "-xc", "-", "-o", join(root, "two/libtwo.so")], {
      input: `int answer() { return ${answer}; }`,
    });
  compile(42);
  const result = await tested(root, ["--offline", "--", "-p", "vm"]);
  expect(result, result.all).toMatchObject({ exitCode: 1, failed: ["one"], passed: ["two"] });
  compile(41);
  expect(await tested(root, ["--offline", "--affected", "two", "--", "-p", "vm"])).toMatchObject({
    failed: ["two"],
  });
});

test("a source that is saved just before a suite's compile reaches the running compiler", async () => {
  const expecting = (word: string) => suite(`expect(word(), '${word}')`, "package:app/word.dart");
  const app = tempDir({
    "pubspec.yaml": testedPubspec("app"),
    "lib/word.dart": "String word() => 'old';",
    "test/a_test.dart": expecting("old"),
    "test/b_test.dart": expecting("new"),
    ...configWith(
      `hooks.compileKernel.tap({ name: "mine", stage: -1e6 }, (_, { project }) => {
        if (project.entry.includes("b_test")) writeFileSync("lib/word.dart", "String word() => 'new';");
      });`,
      'import { writeFileSync } from "node:fs";',
    ),
  });
  expect((await tested(app, ["--offline"])).passed).toEqual(["a", "b"]);
});
