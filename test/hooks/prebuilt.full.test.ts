import { execFileSync } from "node:child_process";
import { readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as plist from "plist";
import { beforeAll, describe, expect, test } from "vitest";
import { findLlvm } from "../../src/dart/linker/programs.ts";
import { joinUniversal } from "../../src/snapshot/index.ts";
import { flutterApp, MAIN } from "../assets/app.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";

describe.runIf(has("clang", "ld.lld", "llvm-objdump"))("prebuilt native assets", () => {
  const built = tempDir({
    "base.c": "int base() { return 1; }",
    "zip.c": "int base(); int (*used)() = base; int zip() { return used(); }",
  });
  const app = flutterApp({
    app: { needs: ["flutter", "zip"], files: MAIN },
    zip: { files: { "hook/build.dart": "" } },
  });
  const run = (program: string, ...args: string[]) =>
    execFileSync(findLlvm(program, process.env), args, { cwd: built, encoding: "utf8" });

  function elf(triple: string, output: string) {
    writeTree(built, { [output]: "" });
    run("clang", `--target=${triple}`, "-shared", "-nostdlib", "-fuse-ld=lld", "base.c", "-o", output);
    return join(built, output);
  }

  function dylib(arch: string, os: string, source: string, output: string, ...more: string[]) {
    writeTree(built, { [output]: "" });
    run("clang", `--target=${arch}-apple-${os}14`, "-c", source, "-o", "a.o");
    const platform = ["-arch", arch, "-platform_version", os, "14.0", "14.0"];
    run("ld64.lld", "-dylib", ...platform, "-headerpad", "100", "a.o", "-o", output, ...more);
    return join(built, output);
  }

  function attempt(nativeAssets: unknown, ...targets: string[]) {
    writeTree(app.root, { "dart-build.config.json": JSON.stringify({ nativeAssets, targets }) });
    return app.attempt(["debug"]);
  }

  const output = (path: string) => join(app.root, "build/debug", path);
  const listed = (folder: string) =>
    JSON.parse(readFileSync(output(`${folder}/flutter_assets/NativeAssetsManifest.json`), "utf8"))[
      "native-assets"
    ];
  const libraries: Record<string, string> = {};
  beforeAll(() => {
    libraries.arm64 = elf("aarch64-linux-android", "arm64/libzip.so");
    libraries.x64 = elf("x86_64-linux-android", "x64/libzip.so");
    libraries.base = dylib("arm64", "ios", "base.c", "ios/libbase_1.dylib");
    libraries.zip = dylib("arm64", "ios", "zip.c", "ios/libzip.dylib", "ios/libbase_1.dylib");
  });

  test("Android's ABIs each get their library, and share one manifest", async () => {
    const perTarget = { "android-arm64": libraries.arm64, "android-x64": libraries.x64 };
    const { stderr, ok } = await attempt(
      { "package:zip/zip.dart": perTarget },
      "android-x64",
      "android-arm64",
    );
    expect(ok, stderr).toBe(true);
    const entry = { "package:zip/zip.dart": ["absolute", "libzip.so"] };
    expect(listed("android")).toEqual({ android_arm64: entry, android_x64: entry });
    expect(readFileSync(output("android/jniLibs/arm64-v8a/libzip.so"))).toEqual(
      readFileSync(libraries.arm64),
    );
    expect(readFileSync(output("android/jniLibs/x86_64/libzip.so"))).toEqual(readFileSync(libraries.x64));
  });

  test("a hook's own output names system libraries too, and two assets may share a file", async () => {
    const linux_x64 = {
      "package:zip/a.dart": ["absolute", libraries.x64],
      "package:zip/b.dart": ["absolute", libraries.x64],
      "package:zip/c.dart": ["system", "libz.so.1"],
      "package:zip/d.dart": ["process"],
    };
    writeTree(built, { "assets.yaml": JSON.stringify({ "native-assets": { linux_x64 } }) });
    await attempt(join(built, "assets.yaml"), "linux-x64");
    const shipped = ["absolute", "libzip.so"];
    expect(listed("linux-x64")).toEqual({
      linux_x64: { ...linux_x64, "package:zip/a.dart": shipped, "package:zip/b.dart": shipped },
    });
    expect(readFileSync(output("linux-x64/native_assets/libzip.so"))).toEqual(readFileSync(libraries.x64));
  });

  test("on iOS each is a framework, under the name by which the others now load it", async () => {
    const given = { "package:zip/zip.dart": libraries.zip, "package:zip/base.dart": libraries.base };
    const { stderr, ok } = await attempt(given, "ios-arm64");
    expect(ok, stderr).toBe(true);
    expect(listed("ios-arm64/App.framework").ios_arm64).toEqual({
      "package:zip/zip.dart": ["absolute", "@rpath/zip.framework/zip"],
      "package:zip/base.dart": ["absolute", "@rpath/base_1.framework/base_1"],
    });
    const binary = output("ios-arm64/native_assets/zip.framework/zip");
    expect(run("llvm-objdump", "--macho", "--dylibs-used", binary).match(/(?<=^\t)\S+/gm)).toEqual([
      "@rpath/zip.framework/zip",
      "@rpath/base_1.framework/base_1",
    ]);
    const code = (path: string) =>
      run("llvm-objdump", "--macho", "-d", "--exports-trie", path).replaceAll(path, "");
    expect(code(binary)).toBe(code(libraries.zip));
    expect(
      plist.parse(readFileSync(output("ios-arm64/native_assets/base_1.framework/Info.plist"), "utf8")),
    ).toMatchObject({
      CFBundleExecutable: "base_1",
      CFBundleIdentifier: "io.flutter.flutter.native-assets.base-1",
      MinimumOSVersion: "14.0",
    });
    expect((await attempt(given, "ios-arm64")).ran).toEqual([]);
  });

  test("a library that another loads becomes a framework too, though it is no asset", async () => {
    const base = dylib(
      "arm64",
      "ios",
      "base.c",
      "own/sub/libbase.dylib",
      "-install_name",
      "@rpath/libbase.dylib",
    );
    const zip = dylib("arm64", "ios", "zip.c", "own/libzip.dylib", base, "-rpath", "@loader_path/sub");
    const { stderr, ok } = await attempt({ "package:zip/zip.dart": zip }, "ios-arm64");
    expect(ok, stderr).toBe(true);
    const used = (name: string) =>
      run(
        "llvm-objdump",
        "--macho",
        "--dylibs-used",
        output(`ios-arm64/native_assets/${name}.framework/${name}`),
      );
    expect([used("zip"), used("base")]).toEqual(
      Array(2).fill(expect.stringContaining("\t@rpath/base.framework/base")),
    );
  });

  test.each([
    ["3.44.0", "zip2"],
    ["3.47.0", "zip.2"],
  ])("with Flutter %s, libzip.2.dylib becomes %s.framework", async (version, name) => {
    const file = join(app.flutter.root, "bin/cache/flutter.version.json");
    const original = readFileSync(file, "utf8");
    writeFileSync(file, original.replaceAll("3.44.0", version));
    await attempt({ "package:zip/zip.dart": dylib("arm64", "ios", "base.c", "libzip.2.dylib") }, "ios-arm64");
    writeFileSync(file, original);
    expect(listed("ios-arm64/App.framework").ios_arm64).toEqual({
      "package:zip/zip.dart": ["absolute", `@rpath/${name}.framework/${name}`],
    });
  });

  test("on macOS the framework is universal, from thin and universal inputs", async () => {
    const [arm, intel] = ["arm64", "x86_64"].map((arch) =>
      dylib(arch, "macos", "base.c", `${arch}/libzip.dylib`),
    );
    writeTree(built, { "both/libzip.dylib": joinUniversal([readFileSync(arm), readFileSync(intel)]) });
    const perTarget = { "macos-arm64": arm, "macos-x64": join(built, "both/libzip.dylib") };
    const { stderr, ok } = await attempt({ "package:zip/zip.dart": perTarget }, "macos-arm64", "macos-x64");
    expect(ok, stderr).toBe(true);
    expect(Object.keys(listed("macos/App.framework/Resources"))).toEqual(["macos_arm64", "macos_x64"]);
    const binary = output("macos/native_assets/zip.framework/zip");
    expect(readlinkSync(binary)).toBe("Versions/Current/zip");
    const names = run("llvm-objdump", "--macho", "--dylib-id", "--arch=all", binary);
    expect(names).toMatch(/arm64\):\n@rpath\/zip.framework\/zip\n.*x86_64\):\n@rpath\/zip.framework\/zip\n/);
  });

  test.each([
    ["another CPU", "android-arm64", () => libraries.x64, "native-library-mismatch"],
    ["another system", "macos-arm64", () => libraries.base, "native-library-mismatch"],
    ["the device in a simulator", "ios-simulator", () => libraries.base, "native-library-mismatch"],
    ["no library", "linux-x64", () => join(built, "base.c"), "native-library-mismatch"],
    ["a name that Android skips", "android-x64", () => elf("x86_64-linux", "zip.so"), "native-library-name"],
    ["Flutter's name", "android-x64", () => elf("x86_64-linux", "libapp.so"), "native-library-name"],
    [
      "a full header",
      "ios-arm64",
      () =>
        dylib(
          "arm64",
          "ios",
          "base.c",
          `lib${"z".repeat(200)}.dylib`,
          "-install_name",
          "z",
          "-no_encryption",
        ),
      "native-library-no-room",
    ],
  ])("refuses %s", async (_, target, library, code) => {
    expect((await attempt({ "package:zip/zip.dart": library() }, target)).error?.code).toBe(code);
  });

  test("refuses two libraries of one name", async () => {
    const given = { "package:zip/a.dart": libraries.x64, "package:zip/b.dart": libraries.arm64 };
    expect((await attempt(given, "linux-x64")).error.message).toContain("under the same name");
  });
});
