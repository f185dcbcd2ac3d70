import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { built, cliJson } from "../support/cli.ts";
import { flutterSdk, installGenSnapshots, type TestFlutterSdk } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { flutterApp, llvm, on, shipped, targetFlags } from "./support.ts";

const ABIS = targetFlags("android-arm64", "android-arm", "android-x64");

describe.runIf(has("clang", "ld.lld", "llvm-readelf"))("Android and Windows", () => {
  let flutter: TestFlutterSdk;
  let app: string;
  const build = (...args: string[]) => built(app, args, on(flutter, { xcode: false }));

  beforeAll(async () => {
    flutter = flutterSdk();
    await installGenSnapshots(flutter);
    app = flutterApp();
  });

  test("three ABIs share a kernel and one jniLibs tree", async () => {
    const report = await build("release", ...ABIS, "--jobs", "3");
    const runs = (step: string) => report.ran.filter((name) => name === step).length;
    expect(["frontend", "tfa", "gen_snapshot"].map(runs)).toEqual([1, 1, 3]);

    const folder = join(app, "build/release/android");
    const machines = { "arm64-v8a": "AArch64", "armeabi-v7a": "ARM", x86_64: "X86-64" };
    const libraries = Object.keys(machines).map((abi) => `jniLibs/${abi}/libapp.so`);
    expect(shipped(folder)).toEqual(libraries);
    expect(report.targets.map(({ artifact }) => artifact)).toEqual(
      libraries.map((path) => join(folder, path)),
    );
    for (const [index, machine] of Object.values(machines).entries())
      expect(await llvm("llvm-readelf", "-h", join(folder, libraries[index]))).toMatch(
        new RegExp(`Machine:.* ${machine}\n`),
      );
    expect(readFileSync(join(folder, "flutter_assets/assets/note.txt"), "utf8")).toBe("a note");

    const { targets } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
    for (const { artifact, buildId } of targets)
      expect(await llvm("llvm-readelf", "-n", join(folder, artifact))).toContain(`Build ID: ${buildId}`);
  });

  test("an ABI that is no longer asked for leaves the tree, and nothing is rebuilt or asked again", async () => {
    await build("release", ...ABIS);
    const report = await build("release", ...targetFlags("android-arm"));
    expect(report.commands).toEqual([]);
    expect(shipped(join(app, "build/release/android"))).toEqual(["jniLibs/armeabi-v7a/libapp.so"]);
  });

  test("symbols get Flutter's names", async () => {
    await build(
      "release",
      ...targetFlags("android-arm64", "android-x64"),
      "--obfuscate",
      "--split-debug-info",
      "symbols",
    );
    for (const name of ["android-arm64.symbols", "android-x64.symbols", "android-x64.obfuscation.json"])
      expect(existsSync(join(app, "symbols", `app.${name}`))).toBe(true);
  });

  test("a profile build has a profile snapshot, which a release build refuses", async () => {
    const profile = await build("profile", "--target", "android-arm64");
    const flags = ["release", "--target", "android-arm64", "--from-snapshot", profile.artifact];
    expect((await cliJson(app, flags, on(flutter))).error.message).toContain(
      "its mode is profile, not release",
    );
  });

  test("Dart's own Android snapshot is refused, since Flutter's engine compresses pointers", async () => {
    const flags = [
      "release",
      "--target",
      "android-arm64",
      "--from-snapshot",
      (await sass("android-arm64")).snapshot,
    ];
    expect((await cliJson(app, flags, on(flutter))).error.message).toMatch(
      /: it lacks compressed pointers, unlike the runtime\.$/,
    );
  });

  test("the assembly route links a library that is aligned for the largest page", async () => {
    const other = flutterApp({
      "dart-build.config.json": '{ "plugins": [["aot", { "route": "assembly" }]] }',
    });
    const { artifact } = await built(other, ["release", "--target", "android-arm"], on(flutter));
    const [{ binary, cpu }] = (await loadSnapshotFile(artifact)).snapshots;
    expect([cpu, binary.name, binary.pageSize]).toEqual(["arm", "libapp.so", 65536]);
    const windows = await cliJson(other, ["release", "--target", "windows-x64"], on(flutter));
    expect([windows.exitCode, windows.error.code]).toEqual([2, "route-unsupported"]);
  });

  test("Windows and Linux on arm64 get their own layouts", async () => {
    const report = await build("release", ...targetFlags("windows-x64", "linux-arm64"));
    expect(report.targets.map(({ directory }) => shipped(directory))).toEqual([
      ["app.so"],
      ["lib/libapp.so"],
    ]);
    for (const { directory } of report.targets)
      expect(existsSync(join(directory, "flutter_assets/assets/note.txt"))).toBe(true);
  });
});
