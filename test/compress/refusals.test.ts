import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cliJson, dartProject } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { noLinker } from "../support/needs.ts";
import { sass } from "../support/sass.ts";

const noTools = { env: noLinker() };

describe("--compress", () => {
  const project = dartProject({ "bin/app.dart": "void main() {}" });

  test("is refused for an executable, before anything is compiled", async () => {
    const { exitCode, error, ran } = await cliJson(project, ["release", "--compress", "--format", "exe"]);
    expect([exitCode, error.code]).toEqual([2, "compress-no-initializers"]);
    expect(error.hint).toContain("--format aot");
    expect(ran).not.toContain("frontend");
  });

  test("needs a linker, and says so before anything is compiled", async () => {
    const { exitCode, error, ran } = await cliJson(project, ["release", "--compress"], noTools);
    expect([exitCode, error.code]).toEqual([3, "linker-missing"]);
    expect(ran).not.toContain("frontend");
  });

  test("says that a debug build has nothing to compress", async () => {
    const { diagnostics } = await built(project, ["debug", "--compress"], noTools);
    expect(diagnostics).toMatchObject([{ code: "compress-no-snapshot", severity: "info" }]);
  });

  test("refuses a release that has no machine code", async () => {
    const { exitCode, error } = await cliJson(project, ["release", "--compress", "--format", "kernel"]);
    expect([exitCode, error.code]).toEqual([2, "compress-no-snapshot"]);
  });
});

describe("dart-build compress", () => {
  const dir = tempDir();

  test("exits 3 without a linker", async () => {
    const { snapshot } = await sass("android-arm64");
    const { exitCode, error } = await cliJson(dir, ["compress", snapshot, "--out", "out.so"], noTools);
    expect([exitCode, error.code, existsSync(join(dir, "out.so"))]).toEqual([3, "linker-missing", false]);
  });

  test("names what is wrong with its input, and leaves it alone", async () => {
    const half = readFileSync((await sass("darwin-arm64")).snapshot).subarray(0, 2e6);
    writeFileSync(join(dir, "App"), half);
    const { exitCode, error, stderr } = await cliJson(dir, ["compress", "App", "--out", "App"]);
    expect([exitCode, error.code]).toEqual([1, "binary-truncated"]);
    expect(stderr).toMatch(/^App: error: The file is truncated/);
    expect(readFileSync(join(dir, "App")).equals(half)).toBe(true);
  });

  test("refuses an executable that dart-build made", async () => {
    const { artifact } = await built(dartProject({ "bin/app.dart": "void main() {}" }), ["release"]);
    const { exitCode, error } = await cliJson(dir, ["compress", artifact, "--out", "exe"]);
    expect([exitCode, error.code]).toEqual([1, "compress-no-initializers"]);
  });

  test("exits 2 on wrong usage", async () => {
    expect((await cliJson(dir, ["compress", "App"])).exitCode).toBe(2);
    expect((await cliJson(dir, ["compress", "absent", "--out", "x"])).exitCode).toBe(2);
  });
});
