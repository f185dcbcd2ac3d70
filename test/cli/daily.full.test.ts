import { cpSync, existsSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { commands } from "../../src/cli/commands.ts";
import { examplesOf } from "../../src/cli/examples.ts";
import { built, cli, cliJson, dartProject, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, printing } from "../support/programs.ts";
import { liveCli } from "../vm/live.ts";

describe("run", () => {
  const app = dartProject({
    "lib/word.dart": "String word() { return 'first'; }",
    "bin/app.dart": `import 'dart:async';
import 'dart:io';
import 'package:app/word.dart';
void main(List<String> args) {
  if (args.isNotEmpty) return print(Platform.executableArguments);
  Timer.periodic(Duration(milliseconds: 50), (_) => print(word()));
}`,
  });
  const ADDRESS = /VM service is listening on (http:\/\/127\.0\.0\.1:\d+\/)([\w=-]{8,}\/)/;

  test("--observe serves on loopback, and only with the token", async () => {
    const [, server, token] = await liveCli(app, ["run", "--offline", "--observe"]).next(ADDRESS);
    expect(await (await fetch(`${server}${token}getVM`)).json()).toMatchObject({ result: { type: "VM" } });
    expect((await fetch(`${server}getVM`)).status).toBe(403);
  });

  test("--observe leaves reloads and expressions working, and a restart prints the new address", async () => {
    const { next, type } = liveCli(app, ["run", "--offline", "--watch", "--observe"]);
    await next(ADDRESS);
    writeTree(app, { "lib/word.dart": "String word() { return 'second'; }" });
    await next(/Reloaded 1 library[\s\S]*second/);
    type("e6 * 7\n");
    await next(/^42$/m);
    type("R");
    await next(ADDRESS);
  });

  test("--vm-flag reaches the VM", async () => {
    const { stdout } = await cli(app, [
      "run",
      "--offline",
      "--vm-flag=--old_gen_heap_size=512",
      "--",
      "flags",
    ]);
    expect(stdout).toContain("--old_gen_heap_size=512");
  });

  test.each([
    [["--observe", "--release"], "no VM service"],
    [["--observe-port", "8181/0.0.0.0"], "is not a port"],
    [["--vm-flag", "512"], "for the program"],
    [["--vm-flag=--verbose_gc", "--format", "exe"], "--format aot"],
  ])("%j is refused", async (flags, text) => {
    expect(await cli(app, ["run", ...flags])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(text),
    });
  });
});

test("clean removes what a build wrote and nothing else, in each member", async () => {
  const root = tempDir({
    "pubspec.yaml": pubspec("root", "workspace: [one, two]\n"),
    "one/pubspec.yaml": pubspec("one", "resolution: workspace\n"),
    "one/bin/a.dart": printing("1"),
    "one/bin/b.dart": printing("2"),
    "two/pubspec.yaml": pubspec("two", "resolution: workspace\n"),
    "two/bin/two.dart": printing("3"),
    ...Object.fromEntries(
      Object.entries(
        configWith(
          `hooks.run.tap("mine", (build) => ["edited", "moved/file"].forEach((path) => build.emit(path, "text")));`,
        ),
      ).map(([name, text]) => [`two/${name}`, text]),
    ),
  });
  await built(root, ["debug", "--all", "--offline"]);
  const out = join(root, "two/build/debug/linux-x64");
  cpSync(out, `${out}.saved`, { recursive: true });
  writeTree(out, { edited: "mine", "notes.txt": "mine", "../other/manifest.json": '{"files":[]}' });
  const elsewhere = join(root, "elsewhere");
  renameSync(join(out, "moved"), elsewhere);
  symlinkSync(elsewhere, join(out, "moved"));

  const planned = await cliJson(root, ["clean", "--dry-run"]);
  expect(planned.removed.filter(existsSync)).toHaveLength(6);
  const { removed, diagnostics } = await cliJson(root, ["clean"]);
  expect(removed).toEqual(planned.removed);
  expect(diagnostics).toMatchObject([{ code: "clean-kept-file", location: { file: join(out, "edited") } }]);
  expect(existsSync(join(root, "one/build"))).toBe(false);
  expect(readdirSync(out)).toEqual(["edited", "moved", "notes.txt"]);
  expect(readdirSync(elsewhere)).toEqual(["file"]);
  expect(readdirSync(`${out}.saved`)).toContain("two.dill");
  expect(readdirSync(join(out, "../other"))).toEqual(["manifest.json"]);

  await built(join(root, "one"), ["debug", "bin/a.dart", "--offline", "--out", "."]);
  expect((await cli(join(root, "one"), ["clean", "--out", "."])).stdout).toMatch(/^Removed .* in 2 files\.$/);
  expect(readdirSync(join(root, "one")).filter((name) => name !== ".dart_tool")).toEqual([
    "bin",
    "pubspec.yaml",
  ]);
});

test("--quiet prints only problems, and under GitHub Actions each is also an annotation", async () => {
  const root = tempDir({ "a,b/pubspec.yaml": pubspec("app"), "a,b/bin/app.dart": printing("1") });
  const env = { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: root };
  const build = (...flags: string[]) => cli(join(root, "a,b"), ["debug", "--offline", ...flags], { env });
  expect(await build("--quiet")).toMatchObject({ exitCode: 0, all: "" });

  writeTree(root, { "a,b/bin/app.dart": "void main() {\n  main % 2;\n}" });
  const { stdout, stderr } = await build("--quiet", "--json");
  expect(JSON.parse(stdout).ok).toBe(false);
  expect(stderr.match(/^::.*/gm)).toEqual([
    expect.stringMatching(
      /^::error file=a%2Cb\/bin\/app.dart,line=2,col=8,title=dart-build compile-error::The operator '%25' isn't defined.*%0ATry/,
    ),
  ]);
});

test("the help has examples, and each is a valid command line", async () => {
  expect((await cli(tempDir(), ["run", "--help"])).stdout).toContain("Examples:\n  dart-build run bin/");
  const lines = ["", ...Object.keys(commands)].flatMap((name) => examplesOf(name).split("\n").slice(2));
  expect(lines.length).toBeGreaterThan(20);
  for (const line of lines) {
    const program = new Command().enablePositionalOptions().exitOverride();
    for (const load of new Set(Object.values(commands))) (await load()).register(program);
    const parsed = new Error("parsed");
    program.hook("preAction", () => Promise.reject(parsed));
    const [, ...words] = line.match(/"[^"]*"|\S+/g);
    await expect(program.parseAsync(words, { from: "user" }), line).rejects.toBe(parsed);
  }
});
