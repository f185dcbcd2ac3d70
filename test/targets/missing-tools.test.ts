import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, type TestFlutterSdk } from "../support/flutter-sdk.ts";
import { helloProject } from "../support/programs.ts";
import { olderSdk, sdk } from "../support/sdks.ts";
import { codes, flutterApp, on, plainPackage } from "./support.ts";

const IOS = ["release", "--target", "ios-arm64"];

let flutter: TestFlutterSdk;
let app: string;
let plain: string;
/** A package for which no build has to run pub. */
let resolved: string;

beforeAll(async () => {
  flutter = flutterSdk();
  app = flutterApp();
  plain = plainPackage();
  resolved = plainPackage();
  await built(resolved, ["debug", "--offline"]);
});

describe.runIf(process.platform === "linux")("without a Mac", () => {
  test("an iOS build starts no tool, not even pub, names the program and lists what works", async () => {
    for (const report of [await cliJson(plain, IOS), await cliJson(app, IOS, on(flutter))]) {
      expect([report.exitCode, report.error.code]).toEqual([3, "gen-snapshot-missing"]);
      expect(report.error.message).toContain("gen_snapshot_arm64, which runs only on macOS");
      for (const flag of ["--until kernel", "--from-snapshot", "--dry-run", "--gen-snapshot"])
        expect(report.stderr).toContain(flag);
      expect(report.commands).toEqual([]);
    }
    expect(existsSync(join(plain, "build"))).toBe(false);
  });

  test("the Mac program that precache downloads anywhere is not started", async () => {
    const other = flutterSdk();
    writeTree(other.engine, { "ios-release/gen_snapshot_arm64": Buffer.from("cffaedfe0c000001", "hex") });
    const report = await cliJson(app, IOS, on(other));
    expect([report.exitCode, report.commands]).toEqual([3, []]);
    expect(report.error.message).toContain("gen_snapshot_arm64 is a macOS program");
  });

  test("--until kernel makes the iOS kernel of a plain Dart package", async () => {
    const report = await built(plain, [...IOS, "--until", "kernel"]);
    expect(report.artifact).toBe(join(plain, "build/release/ios-arm64/app.dill"));
    expect(readFileSync(report.artifact).readUInt32BE(0)).toBe(0x90abcdef);
    expect(report.commands.find(({ step }) => step === "tfa").argv.join(" ")).toContain("--target-os ios");
  });

  test("--dry-run prints the commands and writes nothing, even with no LLVM", async () => {
    const folder = plainPackage();
    const { stdout, stderr, exitCode } = await cli(folder, [...IOS, "--dry-run"], {
      env: { PATH: tempDir() },
    });
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(
      /ios-release\/gen_snapshot_arm64'? --deterministic --snapshot_kind=app-aot-macho-dylib/,
    );
    expect(stderr).toContain("gen-snapshot-missing");
    expect(stderr).toContain("linker-missing");
    expect(existsSync(join(folder, "build"))).toBe(false);
  });
});

test("a missing Android compiler names the precache command", async () => {
  const report = await cliJson(app, ["release", "--target", "android-arm64"], on(flutter));
  expect(report.exitCode).toBe(3);
  expect(report.error.hint).toContain(`${flutter.root}/bin/flutter precache --android`);
});

test("missing cross tools name where dart compile keeps them, and the command that gets them", async () => {
  const home = tempDir();
  const report = await cliJson(plain, ["release", "--target", "linux-riscv64"], { env: { HOME: home } });
  expect(report.exitCode).toBe(3);
  expect(report.error.message).toContain(`${home}/.dart/dartdev/sdk_cache/${sdk.version}/gen_snapshot_`);
  expect(report.error.hint).toContain("dart compile exe --target-os linux --target-arch riscv64");
});

describe("the host's gen_snapshot is never passed off as another target's", () => {
  test.each([
    ["ios-arm64", "it is for linux, not ios; it is for x64, not arm64"],
    ["android-x64", "it is for linux, not android; it lacks compressed pointers"],
    ["linux-riscv64", "it is for x64, not riscv64"],
  ])("%s", async (target, reason) => {
    const flags = [
      "--target",
      target,
      "--gen-snapshot",
      sdk.genSnapshot,
      "--until",
      "snapshot",
      "--out",
      "refused",
    ];
    const report = await cliJson(plain, ["release", ...flags]);
    expect([report.exitCode, report.error.code]).toEqual([1, "snapshot-wrong-target"]);
    expect(report.error.message).toContain(reason);
    expect(existsSync(join(plain, "refused", target))).toBe(false);
  });
});

test.each([
  [["release", "--target", "ios"], 2, "target-unknown", "ios-arm64, ios-simulator"],
  [["release", "--target", "andriod-arm64"], 2, "target-unknown", "android-arm64"],
  [["release", "--target", "ios-simulator"], 2, "mode-unsupported", "only debug builds"],
  [["debug", "--target", "ios-arm64"], 2, "mode-unsupported", "plain Dart package"],
  [["profile", "--target", "android-arm64"], 3, "profile-needs-flutter", "plain Dart package"],
  [[...IOS, "--format", "exe"], 2, "format-unsupported", "bundle"],
  [[...IOS, "--gen-snapshot", "nowhere"], 3, "gen-snapshot-missing", "Correct --gen-snapshot"],
  [[...IOS, "--from-snapshot", "nowhere"], 2, "binary-unreadable", "no such file"],
  [[...IOS, "--from-snapshot", "pubspec.yaml"], 1, "not-a-snapshot", "neither a library nor the assembly"],
  [[...IOS, "--from-snapshot", sdk.productPlatform], 1, "not-a-binary", "a kernel file"],
  [[...IOS, "--from-snapshot", sdk.runtime], 1, "not-a-snapshot", "holds no Dart snapshot"],
  [
    [...IOS, "--from-snapshot", sdk.runtime, "--until", "kernel"],
    2,
    "option-invalid",
    "starts after the kernel",
  ],
  [["debug", "--from-snapshot", sdk.runtime], 2, "option-invalid", "has no snapshot"],
])("%j is refused", async (args, exitCode, code, words) => {
  const report = await cliJson(resolved, args);
  expect([report.exitCode, codes(report)]).toEqual([exitCode, [code]]);
  expect(report.stderr).toContain(words);
  expect(report.commands).toEqual([]);
});

test("a signature that cannot be made is refused before any work", async () => {
  const flags = [...IOS, "--from-snapshot", sdk.runtime, "--sign", "Someone"];
  const report = await cliJson(plain, flags, { env: { PATH: tempDir() } });
  expect([report.exitCode, report.error.code]).toEqual([3, "codesign-missing"]);
});

test("a misspelt target in the tools' config is refused", async () => {
  const folder = plainPackage({ "dart-build.config.json": '{ "genSnapshot": { "linux-arm46": "tool" } }' });
  const report = await cliJson(folder, ["release"]);
  expect([report.exitCode, report.error.code]).toEqual([2, "target-unknown"]);
});

test("a gen_snapshot of another SDK is named, with the Dart release of each side", async () => {
  const { error } = await cliJson(helloProject(), [
    "release",
    "--offline",
    "--gen-snapshot",
    olderSdk.genSnapshot,
  ]);
  expect(error).toMatchObject({
    code: "gen-snapshot-mismatch",
    message: expect.stringMatching(/Dart 3\.11.*Dart 3\.12/),
  });
});
