import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { built, cli, cliJson, dartProject, runBuilt } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";

const project = dartProject({
  "bin/app.dart": `import 'dart:convert';
    void main(List<String> args) => print(jsonEncode({for (final word in args) word: word.codeUnits.reduce((a, b) => a + b)}));`,
  "size.json": JSON.stringify({ optimize: "size" }),
  "by-dart.json": JSON.stringify({ optimize: "size", exeWriter: "dart-compile" }),
});
const release = (...flags: string[]) => [
  "release",
  "--offline",
  "--format",
  "aot",
  "--out",
  tempDir(),
  ...flags,
];
const manifestOf = ({ artifact }) => JSON.parse(readFileSync(join(artifact, "../manifest.json"), "utf8"));
const bytesOf = ({ artifact }) => readFileSync(artifact);
const OUTPUT = '{"ab":195}';

let plain: Awaited<ReturnType<typeof built>>;
beforeAll(async () => {
  plain = await built(project, release());
});

test("default is the build without the flag, and beats the config", async () => {
  const report = await built(project, release("--config", "size.json", "--optimize", "default"));
  expect([report.ran, manifestOf(report)]).toEqual([[], manifestOf(plain)]);
  expect(manifestOf(plain)).not.toHaveProperty("optimize");
});

test("quick shares the kernel, and makes other code that does the same", async () => {
  const report = await built(project, release("--optimize", "quick"));
  expect([report.ran, manifestOf(report).optimize]).toEqual([["gen_snapshot"], "quick"]);
  expect([bytesOf(report).equals(bytesOf(plain)), (await runBuilt(report, ["ab"])).stdout]).toEqual([
    false,
    OUTPUT,
  ]);
});

test("size, from the config, analyses again and makes a smaller program", async () => {
  const report = await built(project, release("--config", "size.json"));
  expect([report.ran, manifestOf(report).optimize]).toEqual([["tfa", "gen_snapshot"], "size"]);
  expect(statSync(report.artifact).size).toBeLessThan(statSync(plain.artifact).size);
  expect((await runBuilt(report, ["ab"])).stdout).toBe(OUTPUT);
});

test("an executable that dart compile writes gets the flags of both tools", async () => {
  const report = await built(project, ["release", "--offline", "--config", "by-dart.json", "--verbose"]);
  expect(report.stderr).toMatch(
    /gen-kernel-options=--no-rta .*gen-snapshot-options=--inlining_size_threshold=8 /,
  );
  expect((await runBuilt(report, ["ab"])).stdout).toBe(OUTPUT);
});

test.each(["linux-arm64", "linux-riscv64"])("the flags reach the tools of %s", async (target) => {
  const { all } = await cli(project, release("--target", target, "--optimize", "size", "--dry-run"));
  expect(all).toMatch(/--no-rta [\s\S]* --inlining_size_threshold=8 /);
});

test("a gen_snapshot that lacks a flag is named before anything is compiled", async () => {
  const script = `#!/bin/sh\n"${sdk.genSnapshot}" "$@" | grep -v '^inlining_small_leaf'\n`;
  const tool = join(tempDir({ gen_snapshot: script }), "gen_snapshot");
  chmodSync(tool, 0o755);
  const { exitCode, error, steps } = await cliJson(
    project,
    release("--optimize", "size", "--gen-snapshot", tool),
  );
  expect([exitCode, error.code, error.message, steps]).toEqual([
    2,
    "optimize-unsupported",
    "--optimize size needs --inlining_small_leaf_size_threshold=12, which this SDK's gen_snapshot does not have.",
    [],
  ]);
});

test("with no gen_snapshot for the target, that is the message, not its flags", async () => {
  const flags = ["--target", "linux-riscv64", "--compress"];
  const errorOf = async (...more: string[]) => (await cliJson(project, release(...flags, ...more))).error;
  const usual = await errorOf();
  expect([usual.message, await errorOf("--optimize", "quick")]).toEqual([
    expect.stringContaining("gen_snapshot"),
    usual,
  ]);
});

test("a build that compiles no machine code does not claim the choice", async () => {
  const debug = await built(project, ["debug", "--offline", "--config", "size.json"]);
  const imported = await built(project, release("--optimize", "size", "--from-snapshot", plain.artifact));
  expect(
    [debug, imported].map((report) => [
      manifestOf(report).optimize,
      report.diagnostics.map(({ code }) => code),
    ]),
  ).toEqual([
    [undefined, []],
    [undefined, ["optimize-unused"]],
  ]);
});
