import { appendFileSync, chmodSync, cpSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { built, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, digestsUnder, helloProject, printed, printing } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";

const DEBUG = ["debug", "--offline"];

describe("a hit", () => {
  const dir = helloProject();
  const args = ["release", "--offline", "--obfuscate", "--split-debug-info", "build/symbols"];
  let original: Record<string, string>;

  test("starts no tool, and leaves the output alone", async () => {
    const { artifact } = await built(dir, args);
    original = digestsUnder(join(dir, "build"));
    const { ino, mtimeMs } = statSync(artifact);
    expect(await built(dir, args)).toMatchObject({ ran: [], commands: [] });
    expect(statSync(artifact)).toMatchObject({ ino, mtimeMs });
  });

  test("restores a deleted output, with its symbols and name map", async () => {
    rmSync(join(dir, "build"), { recursive: true });
    expect((await built(dir, args)).commands).toEqual([]);
    expect(digestsUnder(join(dir, "build"))).toEqual(original);
    expect(Object.keys(original).filter((name) => name.startsWith("symbols/"))).toHaveLength(2);
  });

  test("restores an edited output, which has not damaged the cache", async () => {
    for (const name of Object.keys(original))
      if (!name.endsWith("manifest.json")) appendFileSync(join(dir, "build", name), "!");
    expect((await built(dir, args)).commands).toEqual([]);
    // The edited symbols are kept beside these, since no build can make them again.
    expect(digestsUnder(join(dir, "build"))).toMatchObject(original);
  });

  test("serves a checkout in another folder", async () => {
    const other = helloProject();
    expect((await built(other, args)).ran).toEqual(["pub get"]);
    expect(digestsUnder(join(other, "build"))).toEqual(original);
  });
});

test("going back to an earlier state, with other imports, starts no tool", async () => {
  const dir = helloProject({ "bin/word.dart": "const word = 'other';" });
  await built(dir, DEBUG);
  writeTree(dir, { "bin/app.dart": printing("word", "import 'word.dart';") });
  expect(await printed(dir, DEBUG)).toBe("other");
  writeTree(dir, { "bin/app.dart": printing("'hello'"), "bin/word.dart": "not Dart" });
  const report = await built(dir, DEBUG);
  expect([report.commands, (await runBuilt(report)).stdout]).toEqual([[], "hello"]);
});

test("an edit that keeps the size and the time is seen, once the digest is remembered", async () => {
  const dir = helloProject();
  const file = join(dir, "bin/app.dart");
  utimesSync(file, 1e9, 1e9);
  await delay(2600);
  await built(dir, DEBUG);
  writeTree(dir, { "bin/app.dart": printing("'jello'") });
  utimesSync(file, 1e9, 1e9);
  expect(await printed(dir, DEBUG)).toBe("jello");
});

test("a file that is edited during the build is not stored under either text", async () => {
  // A script around the real compiler makes the edit, after the compiler has read the file.
  const dir = helloProject({ "bin/app.dart": printing("'before'") });
  const once = join(tempDir({ once: "" }), "once");
  const edit = `rm '${once}' 2>/dev/null && sed -i s/before/beyond/ '${join(dir, "bin/app.dart")}'`;
  const wrapped = tempDir({
    "bin/dartaotruntime": `#!/bin/sh\n'${sdk.runtime}' "$@"\nstatus=$?\n${edit}\nexit $status\n`,
  });
  chmodSync(join(wrapped, "bin/dartaotruntime"), 0o755);
  for (const part of ["lib", "bin/snapshots", "bin/dart"])
    symlinkSync(join(sdk.root, part), join(wrapped, part));
  const env = { DART_SDK: wrapped };

  expect(await printed(dir, DEBUG, { env })).toBe("before");
  expect(await printed(dir, DEBUG, { env })).toBe("beyond");
  writeTree(dir, { "bin/app.dart": printing("'before'") });
  expect(await printed(dir, DEBUG, { env })).toBe("before");
});

test("a changed tool binary is a miss", async () => {
  const [dir, copy] = [helloProject(), tempDir()];
  cpSync(sdk.runtime, join(copy, "bin/dartaotruntime"));
  for (const part of ["lib", "bin/snapshots", "bin/dart"])
    symlinkSync(join(sdk.root, part), join(copy, part));
  await built(dir, DEBUG);
  expect((await built(dir, [...DEBUG, "--dart-sdk", copy])).ran).toEqual([]);
  appendFileSync(join(copy, "bin/dartaotruntime"), "\0");
  expect((await built(dir, [...DEBUG, "--dart-sdk", copy])).ran).toContain("frontend");
});

test("a warning is replayed, with this checkout's path", async () => {
  const files = configWith(
    `hooks.run.tapPromise("mine", (build) => build.step({ name: "look", run() {
      build.report({ code: "seen", severity: "warning", message: "Seen.", location: { file: build.project.entry } });
    } }));`,
  );
  for (const [dir, ran] of [
    [helloProject(files), true],
    [helloProject(files), false],
  ] as const) {
    const report = await built(dir, DEBUG);
    expect(report.ran.includes("look")).toBe(ran);
    expect(report.diagnostics).toMatchObject([
      { code: "seen", location: { file: join(dir, "bin/app.dart") } },
    ]);
  }
});

test("--explain names the input that changed", async () => {
  const dir = helloProject({
    "bin/app.dart": printing("word", "import 'package:app/word.dart';"),
    "lib/word.dart": "const word = 1;",
  });
  const reason = async (...flags: string[]) =>
    (await built(dir, [...DEBUG, "--explain", ...flags])).steps.find(({ name }) => name === "frontend")
      .reason;
  expect(await reason()).toBe("it has not run in this project before");
  expect(await reason()).toBeUndefined();
  writeTree(dir, { "lib/word.dart": "const word = 2;" });
  expect(await reason()).toBe("lib/word.dart changed");
  expect(await reason("-DA=1")).toContain('defines["A"] is new');
  expect(await reason("--no-cache")).toBe("the cache is off");
});
