import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { has } from "../support/needs.ts";
import { sdk } from "../support/sdks.ts";
import { liveCli } from "../vm/live.ts";
import { CHAIN_OUTPUT, chain, edit, hooksIn } from "./support.ts";

const DEBUG = ["debug", "--offline"];
const BOTH = ["build hook base", "build hook calc"];
const printed = async (report) => (await runBuilt(report)).stdout;

describe.runIf(has("cc", "ar"))("two build hooks and a link hook", () => {
  const app = chain();
  let stock: { stdout: string; libraries: string[] };
  beforeAll(async () => {
    const other = chain();
    const dart = (...args: string[]) => execa(sdk.dart, args, { cwd: other, env: testEnv });
    await dart("pub", "get", "--offline");
    await dart("build", "cli", "--output", "out");
    const { stdout } = await execa(join(other, "out/bundle/bin/app"));
    stock = { stdout, libraries: readdirSync(join(other, "out/bundle/lib")) };
    expect(stdout).toBe(CHAIN_OUTPUT);
  });

  test.each([
    ["release", "exe"],
    ["release", "aot"],
    ["release", "kernel"],
    ["release", "jit"],
    ["debug", "kernel"],
    ["debug", "jit"],
  ])("print what they do under dart build cli: %s %s", async (mode, format) => {
    const report = await built(app, [mode, "--format", format, "--offline"]);
    expect(report.diagnostics).toEqual([]);
    expect(report.steps.some(({ name }) => name === "link hook calc")).toBe(mode === "release");
    expect(await printed(report)).toBe(stock.stdout);
    expect(readdirSync(join(report.targets[0].directory, "lib"))).toEqual(stock.libraries);
  });

  test("and under run", async () => {
    expect((await cli(app, ["run", "--offline"])).stdout).toBe(stock.stdout);
  });

  test("and under run --watch, which reloads Dart and restarts for C", async () => {
    const app = chain({
      "app/bin/app.dart": `import 'dart:async';
        import 'package:calc/calc.dart';
        var ticks = 0;
        void tick(_) { print('old \${calc(0)} \${++ticks}'); }
        void main() { Timer.periodic(Duration(milliseconds: 50), tick); }`,
    });
    const source = join(app, "../calc/src/calc.c");
    const run = liveCli(app, ["run", "--watch", "--offline"]);
    await run.next(/old 47 2\n/, "stdout");
    edit(join(app, "bin/app.dart"), "old", "new");
    const [, ticks] = await run.next(/new 47 (\d+)\n/, "stdout");
    expect(Number(ticks)).toBeGreaterThan(2);
    edit(source, "+ more", "+ oops");
    await run.next(/The build hook of calc failed/);
    edit(source, "+ oops", "+ 1");
    await run.next(/new 48 1\n/, "stdout");
    expect(run.seen.all.match(/The build hook of calc failed/g)).toHaveLength(1);
  });

  test("start no process when nothing has changed", async () => {
    await built(app, ["release", "--offline"]);
    expect(await built(app, ["release", "--offline"])).toMatchObject({ ran: [], commands: [] });
  });

  test("cost no second TFA when the C source changes", async () => {
    await built(app, ["release", "--offline"]);
    edit(join(app, "../calc/src/calc.c"), "+ more", "- more");
    const report = await built(app, ["release", "--offline"]);
    edit(join(app, "../calc/src/calc.c"), "- more", "+ more");
    expect(report.ran).toEqual(["build hook calc", "link hook calc", "native libraries"]);
    expect(await printed(report)).toMatch(/^-53 /);
  });

  test("run again for each thing that they depend on, and for nothing else", async () => {
    await built(app, DEBUG);
    const after = async (env = {}) => {
      const report = await built(app, DEBUG, { env });
      return [hooksIn(report.ran), Number.parseInt(await printed(report), 10)];
    };
    edit(join(app, "bin/app.dart"), "calc(100)", "calc(200)");
    writeTree(app, { "README.md": "text", "../base/lib/new.dart": "" });
    expect(await after({ SECRET: "1", TMPDIR: tempDir() })).toEqual([[], 247]);
    edit(join(app, "pubspec.yaml"), "bonus: 7", "bonus: 8");
    expect(await after()).toEqual([["build hook calc"], 248]);
    // It is declared, and reaches calc only as a header in base's folder.
    edit(join(app, "../base/scale.txt"), "10", "20");
    expect(await after()).toEqual([BOTH, 288]);
    // It is not declared.
    edit(join(app, "../base/src/base.h"), "4", "5");
    expect(await after()).toEqual([BOTH, 308]);
    edit(join(app, "../calc/hook/build.dart"), "=$bonus", "=-$bonus");
    expect(await after()).toEqual([["build hook calc"], 292]);

    const compiler = tempDir({ cc: '#!/bin/sh\nexec /usr/bin/cc "$@"\n' });
    await execa("chmod", ["+x", join(compiler, "cc")]);
    const env = { PATH: `${compiler}:${process.env.PATH}` };
    expect(await after(env)).toEqual([BOTH, 292]);
    edit(join(compiler, "cc"), '"$@"', '"$@" -Dmore=other');
    expect(await after(env)).toEqual([BOTH, 292]);
  });

  test("serve another checkout through the remote cache, if they lie in a pub cache", async () => {
    const stored = new Map<string, Buffer>();
    const { url } = await serve(async (request, response) => {
      if (request.method === "PUT") stored.set(request.url, await buffer(request));
      response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
    });
    const released = (name: string) => `../hosted/local/${name}-1.0.0`;
    const checkout = async () => {
      const app = chain({
        "app/pubspec_overrides.yaml": `dependency_overrides: { base: { path: ${released("base")} }, calc: { path: ${released("calc")} }, kit: { path: ../kit } }`,
      });
      for (const name of ["base", "calc"])
        cpSync(join(app, "..", name), join(app, released(name)), { recursive: true });
      await execa(sdk.dart, ["pub", "get", "--offline"], { cwd: app, env: testEnv });
      const env = { DART_BUILD_CACHE_DIR: tempDir(), DART_BUILD_REMOTE_CACHE_UPLOAD: "1" };
      return {
        app,
        build: () => built(app, ["release", "--format", "kernel", "--remote-cache", url], { env }),
      };
    };
    const first = await checkout();
    await first.build();
    rmSync(join(first.app, ".."), { recursive: true });

    const { app, build } = await checkout();
    const report = await build();
    expect([hooksIn(report.ran), await printed(report)]).toEqual([[], CHAIN_OUTPUT]);
    // The link hook's files come from the cache.
    edit(join(app, released("calc"), "hook/link.dart"), "final files", "var files");
    expect(hooksIn((await build()).ran)).toEqual(["link hook calc"]);
    // The header that base generates does not, so base runs again.
    edit(join(app, released("calc"), "src/calc.c"), "+ more", "+ 2 * more");
    const edited = await build();
    expect([hooksIn(edited.ran), await printed(edited)]).toEqual([
      [...BOTH, "link hook calc"],
      CHAIN_OUTPUT.replace("147", "247"),
    ]);
  });

  test("serve a moved checkout, even if a library loads another by its path", async () => {
    const first = chain();
    edit(join(first, "../kit/lib/kit.dart"), "'-Wl,-soname,lib$name.so',", "");
    await built(first, DEBUG);
    expect((await built(first, DEBUG)).ran).toEqual([]);
    const copy = tempDir();
    cpSync(join(first, ".."), copy, { recursive: true });
    rmSync(join(first, ".."), { recursive: true });
    expect(await printed(await built(join(copy, "app"), DEBUG))).toBe(CHAIN_OUTPUT);
  });

  test("can be run by two builds at once", async () => {
    const app = chain();
    await execa(sdk.dart, ["pub", "get", "--offline"], { cwd: app, env: testEnv });
    const builds = ["a", "b"].map((out) => built(app, [...DEBUG, "--no-cache", "--out", out]));
    for (const report of await Promise.all(builds)) expect(await printed(report)).toBe(CHAIN_OUTPUT);
  });

  test("leave the previous build when the C source is wrong", async () => {
    const good = await built(app, DEBUG);
    const before = await printed(good);
    expect(before).toMatch(/^\d+ /);
    edit(join(app, "../base/src/base.c"), "return BASE", "return MISSPELT");
    const { error } = await cliJson(app, DEBUG);
    expect(error).toMatchObject({
      code: "build-hook-failed",
      location: { file: join(app, "../base/hook/build.dart") },
    });
    expect(error.message).toMatch(/^The build hook of base failed with exit code 1\.\n.*MISSPELT/s);
    expect(await printed(good)).toBe(before);
  });
});
