import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cliJson, dartProject, pubspec, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, digestsUnder, filesUnder } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";
import { JS, runInNode, WASM } from "./support.ts";

const files = {
  "pubspec.yaml": pubspec("app", "dependencies:\n  words:\n    path: words\n"),
  "words/pubspec.yaml": pubspec("words"),
  "words/lib/words.dart":
    "String shout(String text) => text.split(',').map((it) => it.toUpperCase()).join('!');",
  "lib/later.dart": "void later() => print('later');",
  "web/main.dart": `import 'package:app/later.dart' deferred as later;
import 'package:words/words.dart';
void main(List<String> arguments) {
  print(shout(const String.fromEnvironment('words')));
  if (arguments.isNotEmpty) later.loadLibrary().then((_) => later.later());
}`,
};
const release = ["release", ...JS, "-Dwords=a,b"];

describe("a release for web-js", () => {
  const dir = dartProject(files);
  const out = join(dir, "build/release/web-js");
  beforeAll(() => built(dir, release));

  test("runs, and is not built again", async () => {
    const { artifact, ran } = await built(dir, release);
    expect([artifact, ran, await runInNode(artifact)]).toEqual([join(out, "app.js"), [], "A!B"]);
  });

  test("has the bytes that dart compile js gives in another folder", async () => {
    const cwd = dartProject(files);
    const stock = tempDir();
    const dart = (...args: string[]) =>
      execa(sdk.dart, ["--suppress-analytics", ...args], { cwd, env: testEnv });
    await dart("pub", "get", "--offline");
    await dart("compile", "js", "-O2", "-Dwords=a,b", "-o", join(stock, "app.js"), "web/main.dart");
    const { "manifest.json": _, ...ours } = digestsUnder(out);
    expect(Object.keys(ours)).toEqual(["app.js", "app.js_1.part.js"]);
    expect(digestsUnder(stock)).toMatchObject(ours);

    writeTree(cwd, configWith(`hooks.compileKernel.tap("mine", (kernel) => kernel);`));
    const inTwoSteps = await built(cwd, release);
    expect(inTwoSteps.ran).toEqual(expect.arrayContaining(["frontend", "dart2js"]));
    expect(digestsUnder(dirname(inTwoSteps.artifact))).toMatchObject(ours);
  });

  test("keeps its source maps with the symbols, and no path of this machine in them", () => {
    const symbols = join(dir, "build/symbols/web-js");
    expect(readdirSync(symbols)).toEqual(["app.js.map", "app.js_1.part.js.map", "by-digest"]);
    const [kept] = readdirSync(join(symbols, "by-digest"));
    expect(kept.slice(0, 12)).toBe(digestsUnder(out)["app.js"].slice(0, 12));
    expect(digestsUnder(symbols)).toMatchObject(digestsUnder(join(symbols, "by-digest", kept)));
    const maps = filesUnder(symbols).map((path) => JSON.parse(readFileSync(path, "utf8")));
    const own = maps.flatMap(({ sources }) => sources).filter((uri) => !uri.startsWith("org-dartlang-sdk:"));
    expect(new Set(own)).toEqual(
      new Set(["web/main.dart", "package:words/words.dart", "package:app/later.dart"]),
    );
    expect(JSON.stringify(maps)).not.toContain(dir);
  });

  test("is built again after an edit of a dependency", async () => {
    const other = dartProject(files);
    await built(other, release);
    writeTree(other, { "words/lib/words.dart": "String shout(String text) => 'edited';" });
    expect(await runInNode((await built(other, release)).artifact)).toBe("edited");
  });

  test("names a source outside the package by its path from the project", async () => {
    const top = tempDir({
      "alice/pubspec.yaml": pubspec("app"),
      "alice/web/main.dart": "import '../../project/s.dart';\nvoid main() => shared();",
      "alice/s.dart": "void shared() => print('own');",
      "project/s.dart": "void shared() => print('shared');",
    });
    await built(join(top, "alice"), ["release", ...JS]);
    const { sources } = JSON.parse(readFileSync(join(top, "alice/build/symbols/web-js/app.js.map"), "utf8"));
    expect(sources).toEqual(expect.arrayContaining(["web/main.dart", "../project/s.dart"]));
  });

  test("is divided by package, and held to a budget", async () => {
    const saved = join(tempDir(), "size.json");
    await built(dir, ["size", ...release.slice(1), "--save", saved]);
    const [{ bytes, parts }] = JSON.parse(readFileSync(saved, "utf8")).targets;
    const sizes = Object.fromEntries(parts.map(({ name, bytes }) => [name, bytes]));
    expect(bytes).toBe(
      ["app.js", "app.js_1.part.js"].reduce((sum, name) => sum + readFileSync(join(out, name)).length, 0),
    );
    expect(Object.keys(sizes)).toEqual(
      expect.arrayContaining(["package:app", "package:words", "dart:async"]),
    );
    expect(sizes["package:words"]).toBeLessThan(500);

    const budgets = [{ package: "words", max: sizes["package:words"] - 1 }];
    const config = join(
      tempDir({ "c.json": JSON.stringify({ plugins: [["size", { budgets }]] }) }),
      "c.json",
    );
    expect((await cliJson(dir, [...release, "--config", config])).error.code).toBe("size-budget-exceeded");
  });

  test.each([
    ["inspect", "build/release/web-js/app.js"],
    ["verify", "build/release/web-js/app.js"],
    ["symbolize", "--symbols=build/symbols"],
  ])("is refused by %s", async (...args) => {
    const { error } = await cliJson(dir, args, { input: "    at Object.a (http://localhost/app.js:12:34)" });
    expect(error.code).toBe("web-file-unsupported");
  });
});

test("an edit of a part or a library that declared nothing is seen", async () => {
  const dir = dartProject({
    ...configWith(`hooks.transformKernel.tap("mine", () => {});`),
    "web/main.dart":
      "import 'dart:math';\nimport 'exports.dart';\npart 'a part.dart';\nvoid main() => print(pi.round() + e.round());",
    "web/a part.dart": "part of 'main.dart';",
    "web/exports.dart": "export 'empty.dart';",
    "web/empty.dart": "// Nothing yet.",
  });
  const printedAfter = async (edit) =>
    runInNode((await built(writeTree(dir, edit), release.slice(0, 3))).artifact);
  expect(await printedAfter({})).toBe("6");
  expect(await printedAfter({ "web/a part.dart": "part of 'main.dart';\nconst pi = 10;" })).toBe("13");
  expect(await printedAfter({ "web/empty.dart": "const e = 20;" })).toBe("30");
});

test("dart2wasm runs again for an edit of a part that declared nothing, and only then", async () => {
  const dir = dartProject({
    "web/main.dart": "import 'dart:math';\npart 'a part.dart';\nvoid main() => print(pi);",
    "web/a part.dart": "part of 'main.dart';",
  });
  const compiles = async () =>
    (await built(dir, ["debug", "--target", "web-wasm"])).ran.includes("dart2wasm");
  expect([await compiles(), await compiles()]).toEqual([true, false]);
  writeTree(dir, { "web/a part.dart": "part of 'main.dart';\nconst pi = 10;" });
  expect(await compiles()).toBe(true);
});

test.each([
  [["--compress"], "compress-no-snapshot"],
  [["--format", "exe"], "format-unsupported"],
  [["--until", "snapshot"], "option-invalid"],
  [["-Dkey=a\nb"], "web-define-line-break"],
])("%j is refused", async (flags, code) => {
  const dir = dartProject({ "web/main.dart": "void main() {}" });
  expect((await cliJson(dir, ["release", ...JS, ...flags])).error.code).toBe(code);
});

test.each([[JS], [WASM]])("a compile error for %j is shown in its file", async (target) => {
  const dir = dartProject({ "web/main.dart": "// é\nvoid main() => nothing();" });
  const { error } = await cliJson(dir, ["release", ...target]);
  expect(error).toMatchObject({
    code: "compile-error",
    location: { file: join(dir, "web/main.dart"), line: 2, column: 16 },
  });
});

test("a generated file that is missing is named as such", async () => {
  const dir = dartProject({ "web/main.dart": "part 'main.g.dart';\nvoid main() {}" });
  expect((await cliJson(dir, ["release", ...JS])).error.code).toBe("generated-file-missing");
});
