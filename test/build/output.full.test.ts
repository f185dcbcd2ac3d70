import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { isRunning, toolOf } from "../support/processes.ts";
import { configWith, digestsUnder, helloProject, printing } from "../support/programs.ts";

describe("the previous output stays whole", () => {
  const dir = helloProject();
  let before: Record<string, string>;
  beforeAll(async () => {
    await built(dir, ["release", "--offline"]);
    before = digestsUnder(join(dir, "build"));
  });

  test("after a compile error", async () => {
    writeTree(dir, { "bin/app.dart": printing("missing") });
    expect((await cli(dir, ["release"])).exitCode).toBe(1);
    expect(digestsUnder(join(dir, "build"))).toEqual(before);
  });

  test.each([
    ["SIGINT", "gen_kernel"],
    ["SIGTERM", "gen_snapshot"],
  ] as const)("after %s in %s, which leaves no process or scratch file", async (signal, tool) => {
    writeTree(dir, { "bin/app.dart": printing("'changed'") });
    const scratch = tempDir();
    const build = cli(dir, ["release", "--json"], { env: { TMPDIR: scratch } });
    const child = await toolOf(build.pid, tool);
    build.kill(signal);
    const { exitCode, stdout } = await build;
    expect([exitCode, JSON.parse(stdout).diagnostics[0].code]).toEqual([130, "interrupted"]);
    expect(isRunning(child)).toBe(false);
    expect(readdirSync(scratch)).toEqual([]);
    expect(digestsUnder(join(dir, "build"))).toEqual(before);
  });

  test("after a check that fails on the new one", async () => {
    writeTree(dir, configWith(`hooks.verify.tap("mine", () => { throw new Error("no"); });`));
    expect((await cli(dir, ["release"])).exitCode).toBe(1);
    expect(digestsUnder(join(dir, "build"))).toEqual(before);
  });
});

describe("--out", () => {
  const dir = helloProject();

  test("loses only what dart-build wrote there, and has not been edited since", async () => {
    const out = tempDir({ "notes.txt": "mine", "linux-x64/notes.txt": "mine" });
    const names = () => Object.keys(digestsUnder(out)).filter((name) => !name.endsWith("manifest.json"));
    await built(dir, ["debug", "--offline", "-o", out]);
    await built(dir, ["debug", "--format", "jit", "-o", out]);
    expect(names()).toEqual(["linux-x64/app.jit", "linux-x64/notes.txt", "notes.txt"]);

    writeTree(out, { "linux-x64/app.jit": "now mine" });
    await built(dir, ["debug", "-o", out]);
    expect(readFileSync(join(out, "linux-x64/app.jit"), "utf8")).toBe("now mine");
  });

  test.each(["app.dill", "manifest.json"])("does not replace someone else's %s", async (name) => {
    const out = tempDir({ [`linux-x64/${name}`]: "{}" });
    const before = digestsUnder(out);
    expect((await cliJson(dir, ["debug", "--offline", "-o", out])).error.code).toBe("output-conflict");
    expect(digestsUnder(out)).toEqual(before);
  });

  test("may be the project itself", async () => {
    await built(dir, ["debug", "--offline", "-o", "."]);
    expect(["bin/app.dart", "linux-x64/app.dill"].map((name) => existsSync(join(dir, name)))).toEqual([
      true,
      true,
    ]);
  });

  test("cannot be a file", async () => {
    const { error } = await cliJson(dir, ["debug", "--offline", "-o", "pubspec.yaml"]);
    expect(error.code).toBe("file-system-error");
  });
});
