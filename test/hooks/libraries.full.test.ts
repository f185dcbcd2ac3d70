import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cliJson, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { liveCli } from "../vm/live.ts";
import { chain, hooksIn, hookWith, pubspecWith } from "./support.ts";

const DEBUG = ["debug", "--offline"];

describe.runIf(has("cc") && process.platform === "linux")("a hook that declares nothing", () => {
  // One hook, compiled once, whose user-defines give its shell script and its asset.
  const app = chain({
    "app/bin/app.dart": "import 'package:nat/nat.dart';\nvoid main() => print(v());",
    "nat/pubspec.yaml": pubspecWith("nat", ["kit"]),
    "nat/lib/nat.dart": "import 'dart:ffi';\n@Native<Int32 Function()>()\nexternal int v();",
    "nat/hook/build.dart": hookWith(`
      final say = hook.input['user_defines']['workspace_pubspec']['defines'];
      final result = Process.runSync('sh', ['-ec', say['script']], environment: {'OUT': hook.out});
      stderr.write(result.stderr);
      if (result.exitCode != 0) exit(1);
      final id = say['id'] ?? 'package:nat/nat.dart', library = hook.library('v');
      hook.finish({'assets': [say['system'] == true ? code(id, 'dynamic_loading_system', uri: library) : bundled(id, library)]});`),
  });
  const nat = join(app, "../nat");
  const hooks = join(app, ".dart_tool/dart_build/hooks");
  const define = (defines: object) => {
    rmSync(hooks, { recursive: true, force: true });
    const section = `hooks: ${JSON.stringify({ user_defines: { nat: defines } })}\n`;
    writeTree(app, { "pubspec.yaml": pubspecWith("app", ["nat"]) + section });
  };
  const link = (name: string, rest: string) => `cc -shared -fPIC -o "$OUT/lib${name}.so" ${rest};`;

  test("runs again for a new source, and for a header in any folder", async () => {
    define({ script: link("v", "-Ilinux -Ibuild $(find . -name '*.c')") });
    const after = async (files) => {
      writeTree(nat, files);
      const report = await built(app, DEBUG);
      return [hooksIn(report.ran).length, (await runBuilt(report)).stdout];
    };
    const source =
      '#include "a.h"\n#include "b.h"\n__attribute__((weak)) int more() { return 0; }\nint v() { return A + B + more(); }';
    expect(await after({ "v.c": source, "linux/a.h": "#define A 1", "build/b.h": "#define B 10" })).toEqual([
      1,
      "11",
    ]);
    expect(await after({ "lib/new.dart": "" })).toEqual([0, "11"]);
    expect(await after({ "new/more.c": "int more() { return 100; }" })).toEqual([1, "111"]);
    expect(await after({ "linux/a.h": "#define A 2" })).toEqual([1, "112"]);
    expect(await after({ "build/b.h": "#define B 20" })).toEqual([1, "122"]);
    rmSync(join(app, ".dart_tool"), { recursive: true });
    expect(await after({})).toEqual([1, "122"]);
    expect(await after({})).toEqual([0, "122"]);
  });

  test("is cached if it writes the same header in every run, and rests under --watch if the header differs", async () => {
    const header = (text: string) =>
      define({ script: `echo "#define V 1 // ${text}" > made.h; ${link("v", "made.c")}` });
    writeTree(nat, { "made.c": '#include "made.h"\nint v() { return V; }' });
    header("same");
    const runs = async () => hooksIn((await built(app, DEBUG)).ran).length;
    expect([await runs(), await runs(), await runs()]).toEqual([1, 1, 0]);

    rmSync(join(nat, "made.h"));
    header("$$");
    const watch = liveCli(app, [...DEBUG, "--watch"]);
    await watch.next(/new contents after each run[\s\S]*?Watching/);
    writeTree(app, { "bin/app.dart": `${readFileSync(join(app, "bin/app.dart"))}\n` });
    expect((await watch.next(/Changed: .*/))[0]).toBe("Changed: bin/app.dart");
    await watch.next(/Watching/);
    writeTree(nat, { "made.c": "a typo" });
    await watch.next(/build-hook-failed[\s\S]*?Watching/);
    watch.child.kill();
    await watch.child;
    for (const name of ["made.c", "made.h"]) rmSync(join(nat, name));
  });

  const compile = '-shared -fPIC -o "$OUT/libv.so" far.c';
  test
    .runIf(has("gcc", "clang", "cmake", "ninja"))
    .each([
      `cd far; gcc -isystem "$(cat ../absolute)" ${compile}`,
      `cd far; gcc -MMD -I"$(cat ../relative)" ${compile}`,
      `cd far; clang -I"$(cat ../relative)" ${compile}`,
      'cmake -G Ninja -S far -B "$OUT" -DCMAKE_C_COMPILER=gcc -DFAR="$(cat absolute)"; ninja -C "$OUT"',
    ])("runs again for a header that lies elsewhere, after %s", async (script) => {
    const absolute = join(tempDir({ "a b/far.h": "#define V 1" }), "a b");
    define({ script });
    writeTree(nat, {
      absolute,
      relative: relative(join(nat, "far"), absolute),
      "far/far.c": '#include "far.h"\nint v() { return V; }',
      "far/CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)\nproject(v C)\nadd_library(v SHARED far.c)\ninclude_directories(\${FAR})`,
    });
    const printed = async () => {
      const report = await built(app, DEBUG);
      return [hooksIn(report.ran).length, (await runBuilt(report)).stdout];
    };
    expect([await printed(), await printed()]).toEqual([
      [1, "1"],
      [0, "1"],
    ]);
    writeTree(absolute, { "far.h": "#define V 2" });
    expect(await printed()).toEqual([1, "2"]);
    rmSync(join(nat, "far"), { recursive: true });
  });

  test("runs again for any file of its package, and in another checkout whatever it reads", async () => {
    const outside = tempDir({ n: "100" });
    define({ script: `${link("v", `-DV=$(cat tables/* ${outside}/n | paste -sd+) v.c`)}` });
    const printed = async (dir) => {
      const report = await built(dir, DEBUG);
      return [hooksIn(report.ran).length, (await runBuilt(report)).stdout];
    };
    writeTree(nat, { "v.c": "int v() { return V; }", "tables/a": "1\n" });
    expect(await printed(app)).toEqual([1, "101"]);
    writeTree(nat, { "tables/b": "10\n" });
    expect([await printed(app), await printed(app)]).toEqual([
      [1, "111"],
      [0, "111"],
    ]);
    writeTree(outside, { n: "200" });
    const clone = tempDir();
    cpSync(join(app, ".."), clone, { recursive: true, filter: (path) => !/\.dart_tool$|log$/.test(path) });
    expect(await printed(join(clone, "app"))).toEqual([1, "211"]);
  });

  const ONE = "int one() { return 1; }";
  const TWO = "int one(); int two() { return 2 * one(); }";
  const sources = { "one.c": ONE, "two.c": TWO, "v.c": "int two(); int v() { return two(); }" };
  const chained = (flags: (name: string) => string) =>
    link("one", "one.c") + link("two", `two.c ${flags("one")}`) + link("v", `v.c ${flags("two")}`);

  test.each([
    ["a search path", { script: chained((name) => `-L"$OUT" -l${name} -Wl,-rpath,"$OUT":/usr/local/lib`) }],
    ["their paths", { script: chained((name) => `"$OUT/lib${name}.so"`) }],
    [
      "a search path that only the first has",
      {
        script:
          link("one", "one.c -Wl,-soname,libone.so") +
          link("two", `two.c -L"$OUT" -lone`) +
          link("v", `v.c -L"$OUT" -Wl,--no-as-needed -ltwo -lone -Wl,-rpath,"$OUT"`),
      },
    ],
    [
      "$ORIGIN, as a library of the system",
      { script: chained((name) => `-L"$OUT" -l${name} -Wl,-rpath,'$ORIGIN'`), system: true },
    ],
  ])("ships the libraries that its own loads through %s", async (_, defines) => {
    writeTree(nat, sources);
    define(defines);
    const report = await built(app, DEBUG);
    rmSync(hooks, { recursive: true });
    expect((await runBuilt(report)).stdout).toBe("2");
    expect(readdirSync(join(report.targets[0].directory, "lib"))).toEqual([
      "libone.so",
      "libtwo.so",
      "libv.so",
    ]);
  });

  test("is refused if its library cannot find the one beside it", async () => {
    writeTree(nat, sources);
    define({ script: chained((name) => `-L"$OUT" -l${name}`) });
    expect((await cliJson(app, DEBUG)).error).toMatchObject({ code: "native-library-dependency" });
  });

  test("is refused if its library cannot find one that the package holds", async () => {
    writeTree(nat, { ...sources, "vendor/README": "" });
    define({
      script: `cc -shared -fPIC -o vendor/libdep.so one.c two.c; ${link("v", "v.c -Lvendor -ldep")}`,
    });
    expect((await cliJson(app, DEBUG)).error.message).toContain("libv.so loads libdep.so");
  });

  test("is refused if its library has the symbol under another id", async () => {
    writeTree(nat, sources);
    define({ script: link("v", "one.c two.c v.c"), id: "package:nat/bindings.dart" });
    expect((await cliJson(app, DEBUG)).error).toMatchObject({
      code: "native-assets-missing",
      hint: expect.stringContaining("package:nat/bindings.dart"),
    });
  });

  test("is refused if a library that its own loads has the symbol, under another id", async () => {
    writeTree(nat, sources);
    const script = link("dep", "one.c two.c v.c") + link("v", `one.c -Wl,--no-as-needed "$OUT/libdep.so"`);
    define({ script, id: "package:nat/bindings.dart" });
    expect((await cliJson(app, DEBUG)).error).toMatchObject({ code: "native-assets-missing" });
  });

  test("fails a debug build in which a second file of bindings lacks the library's id", async () => {
    const more = "import 'dart:ffi';\n@Native<Int32 Function()>()\nexternal int two();";
    writeTree(nat, { ...sources, "lib/more.dart": more });
    define({ script: link("v", "one.c two.c v.c") });
    writeTree(app, {
      "bin/both.dart":
        "import 'package:nat/more.dart';\nimport 'package:nat/nat.dart';\nvoid main() => print(v() + two());",
    });
    expect((await cliJson(app, [...DEBUG, "bin/both.dart"])).error).toMatchObject({
      code: "native-assets-missing",
    });
  });

  test("fails a release in which the app's own @Native lacks the library's id", async () => {
    writeTree(nat, sources);
    define({ script: link("v", "one.c two.c v.c") });
    writeTree(app, {
      "bin/own.dart":
        "import 'dart:ffi';\n@Native<Int32 Function()>()\nexternal int two();\nvoid main() => print(two());",
    });
    const { error } = await cliJson(app, ["release", "bin/own.dart", "--until", "kernel", "--offline"]);
    expect(error).toMatchObject({
      code: "native-assets-missing",
      hint: expect.stringContaining("package:nat/nat.dart"),
    });
  });
});

test.runIf(has("cc") && process.platform === "linux")(
  "a hook that builds the repository around it follows that code",
  async () => {
    const app = chain({
      ".git/HEAD": "",
      "include/a.h": "#define A 1",
      "out/CMakeCache.txt": "",
      "out/b.h": "#define B 10",
      "src/v.c":
        '#include "a.h"\n#include "b.h"\n__attribute__((weak)) int more() { return 0; }\nint v() { return A + B + C + more(); }',
      undeclared: "0",
      "tools/make.sh": 'cc -shared -fPIC -Iinclude -Iout -DC=$(cat undeclared) -o "$1" src/*.c',
      "app/bin/app.dart": "import 'package:nat/nat.dart';\nvoid main() => print(v());",
      "app/pubspec.yaml": pubspecWith("app", ["nat"]),
      "nat/pubspec.yaml": pubspecWith("nat", ["kit"]),
      "nat/lib/nat.dart": "import 'dart:ffi';\n@Native<Int32 Function()>()\nexternal int v();",
      "nat/hook/build.dart": hookWith(`
      Process.runSync('sh', ['tools/make.sh', hook.library('v')], workingDirectory: '..');
      hook.finish({'assets': [bundled('package:nat/nat.dart', hook.library('v'))]});`),
    });
    const after = async (files) => {
      writeTree(join(app, ".."), files);
      const report = await built(app, DEBUG);
      return [hooksIn(report.ran).length, (await runBuilt(report)).stdout];
    };
    expect(await after({})).toEqual([1, "11"]);
    expect(await after({ "app/lib/new.dart": "" })).toEqual([0, "11"]);
    expect(await after({ "out/b.h": "#define B 20" })).toEqual([1, "21"]);
    expect(await after({ "src/more.c": "int more() { return 100; }" })).toEqual([1, "121"]);
    rmSync(join(app, ".dart_tool"), { recursive: true });
    expect(await after({ undeclared: "1000" })).toEqual([1, "1121"]);
  },
);

test("a link hook gets the uses of its own package that survive tree shaking", async () => {
  const main = (more: string) => `import 'package:words/words.dart';
    void unused() => word('dead');
    void main() { print(word('live')); ${more} }`;
  const app = chain({
    "app/pubspec.yaml": pubspecWith("app", ["words"]),
    "app/bin/app.dart": main(""),
    "meta/pubspec.yaml": pubspecWith("meta", []),
    "meta/lib/meta.dart": "class RecordUse { const RecordUse(); }",
    "words/pubspec.yaml": pubspecWith("words", ["kit", "meta"]),
    "words/lib/words.dart": "import 'package:meta/meta.dart';\n@RecordUse()\nString word(String key) => key;",
    "words/hook/link.dart": hookWith(
      "File(hook.input['resource_identifiers']).copySync('../seen'); hook.finish();",
    ),
  });
  const release = ["release", "--until", "kernel", "--offline"];
  await built(app, release);
  expect(JSON.parse(readFileSync(join(app, "../seen"), "utf8"))).toMatchObject({
    constants: [{ type: "string", value: "live" }],
    definitions: [{ uri: "package:words/words.dart", path: [{ name: "word" }] }],
    uses: { static_calls: [{ definition_index: 0, uses: [{ positional: [0] }] }] },
  });
  writeTree(app, { "bin/app.dart": main("print(word('new'));") });
  await built(app, release);
  expect(readFileSync(join(app, "../seen"), "utf8")).toContain('"new"');
});
