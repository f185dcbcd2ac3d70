import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { helloProject } from "../support/programs.ts";
import { olderSdk, sdk } from "../support/sdks.ts";
import { written } from "./verdicts.ts";

const app = helloProject();
const files: Record<string, string> = {};
beforeAll(async () => {
  for (const format of ["exe", "aot", "kernel", "jit"]) {
    files[format] = (await built(app, ["release", "--format", format, "--out", format])).artifact;
  }
});

describe("verify", () => {
  test.each(["exe", "aot", "kernel", "jit"])(
    "finds the runtime of the format %s by itself",
    async (format) => {
      const { exitCode, checks } = await cliJson(app, ["verify", files[format]]);
      expect(exitCode).toBe(0);
      expect(new Set(checks.map(({ status }) => status))).toEqual(new Set(["passed"]));
    },
  );

  test("names both sides, the cause and the fix", async () => {
    const { exitCode, stdout, stderr } = await cli(app, ["verify", files.aot, "--runtime", olderSdk.runtime]);
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/failed +version\n.*will not load in dartaotruntime \(Dart 3.11.6\)/);
    expect(stderr).toMatch(
      /has [\da-f]{32}, and dartaotruntime \(Dart 3.11.6\) expects [\da-f]{32}.*\n.*different SDKs.*Build the app again/,
    );
  });

  test("says what it could not check when there is no SDK", async () => {
    const env = { DART_SDK: undefined, PATH: "", XDG_CACHE_HOME: tempDir() };
    const { exitCode, stdout } = await cli(app, ["verify", files.aot], { env });
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(/unchecked version[\s\S]*Name the runtime with --runtime/);
  });

  test("takes the kernel of a debug framework", async () => {
    const dir = tempDir({
      "App.framework/App": "stub",
      "App.framework/flutter_assets/kernel_blob.bin": readFileSync(files.kernel),
    });
    const { error } = await cliJson(dir, ["verify", "App.framework", "--runtime", olderSdk.dart]);
    expect(error.code).toBe("load-kernel-format");
  });

  test.each([
    ["a missing file", () => ["nothing.so"], "binary-unreadable", 2],
    ["a source file", () => ["bin/app.dart"], "not-a-program", 1],
    ["an empty file", () => [written(Buffer.alloc(0))], "not-a-binary", 1],
    ["half a library", () => [written(readFileSync(files.aot).subarray(0, 400_000))], "binary-truncated", 1],
    ["the runtime in the file's place", () => [sdk.runtime], "not-a-snapshot", 1],
    ["the file in the runtime's place", () => [files.aot, "--runtime", files.aot], "runtime-unreadable", 2],
    [
      "a broken archive as the runtime",
      () => [files.aot, "--runtime", written(Buffer.from("PK\x03\x04"))],
      "runtime-unreadable",
      2,
    ],
    ["a text file as the runtime", () => [files.aot, "--runtime", "pubspec.yaml"], "runtime-unreadable", 2],
  ])("refuses %s", async (_, args, code, exitCode) => {
    expect(await cliJson(app, ["verify", ...args()])).toMatchObject({
      ok: false,
      exitCode,
      error: { code, hint: expect.any(String) },
    });
  });
});

describe("inspect", () => {
  test("describes a snapshot, and the same one inside an executable", async () => {
    const [aot, exe] = [
      await cliJson(app, ["inspect", files.aot]),
      await cliJson(app, ["inspect", files.exe]),
    ];
    expect([aot.kind, exe.kind]).toEqual(["aot", "executable"]);
    const [snapshot] = aot.snapshots;
    expect(snapshot).toMatchObject({
      format: "elf",
      os: "linux",
      mode: "release",
      layout: "four-symbol",
      compression: null,
    });
    expect(readFileSync(sdk.runtime).includes(snapshot.hash)).toBe(true);
    expect(readFileSync(join(files.aot, "../manifest.json"), "utf8")).toContain(snapshot.buildId);
    expect(exe.snapshots).toEqual([{ ...snapshot, runtime: "dartaotruntime (Dart 3.12.1)" }]);
    expect(exe.parts.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(readFileSync(files.exe).length);

    const { stdout } = await cli(app, ["inspect", files.aot]);
    for (const fact of [snapshot.hash, snapshot.features, snapshot.buildId, ".text", "four-symbol"])
      expect(stdout).toContain(fact);
  });

  test("describes a JIT snapshot and a kernel file", async () => {
    expect(await cliJson(app, ["inspect", files.jit])).toMatchObject({
      kind: "jit",
      features: expect.stringContaining("no-asserts"),
    });
    expect(await cliJson(app, ["inspect", files.kernel])).toMatchObject({
      kind: "kernel",
      formatVersion: 130,
    });
    expect((await cli(app, ["inspect", files.kernel, "--print", "app.dart#main"])).stdout).toContain("hello");
  });

  test("refuses a damaged file, and kernel options for a snapshot", async () => {
    for (const bytes of [readFileSync(files.jit).subarray(0, 70_000), Buffer.from("3CBD\x01")]) {
      expect((await cliJson(app, ["inspect", written(bytes)])).error.code).toBe("snapshot-damaged");
    }
    expect((await cliJson(app, ["inspect", files.aot, "--print", "x"])).exitCode).toBe(2);
  });
});
