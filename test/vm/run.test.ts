import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, dartProject, pubspec } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { printing } from "../support/programs.ts";
import { liveCli } from "./live.ts";

const app = dartProject({
  "lib/data.txt": "",
  "bin/app.dart": `import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

Future<void> main(List<String> args) async {
  var asserts = false;
  assert(asserts = true);
  switch (args.firstOrNull) {
    case 'echo':
      print(jsonEncode([args, asserts, await utf8.decodeStream(stdin)]));
      stderr.write('to stderr');
      exitCode = 42;
    case 'resolve':
      print(await Isolate.resolvePackageUri(Uri.parse('package:app/data.txt')));
    case 'wait':
      ProcessSignal.sigusr1.watch().listen(print);
      ProcessSignal.sigint.watch().listen((_) => exit(9));
      print('waiting');
  }
}`,
});

describe.each([
  ["kernel", [], true],
  ["jit", ["--format", "jit"], true],
  ["AOT", ["--release"], false],
])("run, as %s", (_, flags, asserts) => {
  test("passes on arguments, input, output and status, and adds nothing", async () => {
    const args = ["echo", "--json", "--", "", "a b", "中🙂", "--help"];
    const { stdout, stderr, exitCode } = await cli(app, ["run", ...flags, "--", ...args], {
      input: "typed\n",
    });
    expect(JSON.parse(stdout)).toEqual([args, asserts, "typed\n"]);
    expect({ stderr: stderr.replace(/^.*pub get.*\n/, ""), exitCode }).toEqual({
      stderr: "to stderr",
      exitCode: 42,
    });
  });

  test("passes on signals", async () => {
    const run = liveCli(app, ["run", ...flags, "bin/app.dart", "wait"]);
    await run.next(/waiting/);
    run.child.kill("SIGUSR1");
    await run.next(/SIGUSR1/);
    run.child.kill("SIGINT");
    expect((await run.child).exitCode).toBe(9);
  });
});

test("a program that a signal ends gives a shell's status, and leaves no files", async () => {
  const temporary = tempDir();
  const run = liveCli(app, ["run", "--", "wait"], { TMPDIR: temporary });
  await run.next(/waiting/);
  run.child.kill("SIGTERM");
  expect((await run.child).exitCode).toBe(143);
  expect(readdirSync(temporary)).toEqual([]);
  expect(readdirSync(app)).not.toContain("build");
});

test("the program can resolve package: URIs", async () => {
  expect((await cli(app, ["run", "--", "resolve"])).stdout).toBe(`file://${join(app, "lib/data.txt")}`);
});

test("a lone file runs, with defines", async () => {
  const dir = tempDir({ "a b.dart": printing("const String.fromEnvironment('WHO')") });
  expect((await cli(dir, ["run", "-D", "WHO=me", "a b.dart"])).stdout).toBe("me");
  expect(readdirSync(dir)).toEqual(["a b.dart"]);
});

test.each([
  [
    "a compile error",
    dartProject({ "bin/app.dart": printing("nope") }),
    [],
    1,
    /app.dart:3:9: error: Undefined name/,
  ],
  ["an argument in the entry's place", app, ["serve"], 2, /dart-build run -- serve/],
  ["a format that does not run", app, ["--format", "bytecode"], 2, /kernel, jit, aot, exe/],
  [
    "a Flutter app",
    dartProject({ "pubspec.yaml": pubspec("app", "dependencies:\n  flutter:\n    sdk: flutter\n") }),
    [],
    2,
    /dart-build flutter run/,
  ],
])("%s is explained", async (_, dir, args, exitCode, message) => {
  expect(await cli(dir, ["run", ...args])).toMatchObject({
    exitCode,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
