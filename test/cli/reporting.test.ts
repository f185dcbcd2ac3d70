import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { renderDepfile } from "../../src/system/files/depfile.ts";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { helloProject, printing } from "../support/programs.ts";
import { host } from "../support/systems.ts";

const dir = helloProject({
  "bin/app.dart": printing("word", "import 'package:app/word.dart';"),
  "lib/word.dart": "const word = 'hello';",
  "lib/unused.dart": "",
});
const ESCAPE = "\u001b[";

test("without a terminal there is a plain line a step, and a summary", async () => {
  const { stdout, stderr } = await cli(dir, ["release", "--offline"]);
  expect(stderr).toMatch(new RegExp(String.raw`^${host} tfa \([\d.]+ m?s\)$`, "m"));
  expect(stdout).toMatch(
    new RegExp(String.raw`${host}  build/release/${host}/app  [\d.]+ MB\n  run it: \./build/`),
  );
  expect(stdout + stderr).not.toContain(ESCAPE);
  expect((await cli(dir, ["release"])).stderr).toContain(`${host} tfa (cached)`);
});

test("NO_COLOR beats FORCE_COLOR", async () => {
  expect((await cli(dir, ["release"], { env: { FORCE_COLOR: "1" } })).stdout).toContain(ESCAPE);
  expect((await cli(dir, ["release"], { env: { FORCE_COLOR: "1", NO_COLOR: "1" } })).all).not.toContain(
    ESCAPE,
  );
});

test("--json has the fields of the contract", async () => {
  const report = await built(dir, ["release"]);
  expect(report).toMatchObject({ ok: true, diagnostics: [] });
  expect(report.targets).toMatchObject([{ target: host, artifact: join(dir, "build/release", host, "app") }]);
  expect(report.steps).toContainEqual(
    expect.objectContaining({ name: "tfa", target: host, cached: true, ms: expect.any(Number) }),
  );
});

test("--verbose shows each command", async () => {
  expect((await cli(dir, ["debug", "--verbose"])).stderr).toMatch(
    /^\$ .*frontend_server_aot.*--enable-asserts/m,
  );
});

test("--dry-run prints each command, and writes nothing", async () => {
  const [fresh, cache] = [helloProject(), tempDir()];
  const { stdout, exitCode } = await cli(fresh, ["release", "--dry-run", "-Da=b c", "--cache-dir", cache]);
  expect(exitCode).toBe(0);
  expect(stdout.split("\n")).toEqual(
    ["pub get", "'-Da=***'", "gen_kernel_aot", "--snapshot_kind=app-aot-elf"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect([readdirSync(fresh), readdirSync(cache)]).toEqual([["bin", "pubspec.yaml"], []]);
});

test("--depfile lists the real inputs, also on a hit", async () => {
  const { artifact, ran } = await built(dir, ["release", "--depfile", "out/app.d"]);
  const [output, ...inputs] = readFileSync(join(dir, "out/app.d"), "utf8").trim().split(" ");
  expect([ran, output]).toEqual([[], `${artifact}:`]);
  const own = inputs.filter((path) => path.startsWith(dir)).map((path) => path.slice(dir.length + 1));
  expect(own).toEqual([
    ".dart_tool/package_config.json",
    "bin/app.dart",
    "lib/word.dart",
    "pubspec.lock",
    "pubspec.yaml",
  ]);
});

test("a depfile keeps any path one word", () => {
  expect(renderDepfile(["a b"], ["c#$:d", "C:\\e f"])).toBe("a\\ b: c\\#$$\\:d C:\\e\\ f\n");
  expect(() => renderDepfile(["a"], ["b\nc: d"])).toThrow("line break");
});

test("--trace writes nested events in Chrome's format", async () => {
  await built(dir, ["debug", "--no-cache", "--trace", "trace.json"]);
  const { traceEvents } = JSON.parse(readFileSync(join(dir, "trace.json"), "utf8"));
  const [hook, step, tool] = ["compileKernel", "frontend", "frontend_server"].map((name) =>
    traceEvents.find((event) => event.name === name && event.ph === "X"),
  );
  for (const [outer, inner] of [
    [hook, step],
    [step, tool],
  ]) {
    expect(inner.tid).toBe(outer.tid);
    expect(inner.ts).toBeGreaterThanOrEqual(outer.ts);
    expect(inner.ts + inner.dur).toBeLessThanOrEqual(outer.ts + outer.dur);
  }
});

describe("usage", () => {
  test.each([
    [["relase"], "release"],
    [["release", "--obfuscat"], "--obfuscate"],
    [["release", "--target", "ios-arm46"], "ios-arm64"],
    [["release", "--jobs", "many"], "jobs"],
    [["cache", "stat"], "stats"],
  ])("%j exits 2 with a hint, in JSON too", async (args, hint) => {
    expect(await cliJson(dir, args)).toMatchObject({
      ok: false,
      exitCode: 2,
      error: { hint: expect.stringContaining(hint) },
    });
  });

  test("--version and --help", async () => {
    const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    expect((await cli(dir, ["--version"])).stdout).toBe(version);
    expect(await cli(dir, ["--help"])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("doctor"),
    });
  });
});
