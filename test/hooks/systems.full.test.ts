import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { findLlvm } from "../../src/dart/linker/programs.ts";
import { built, cli, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, installGenSnapshots } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { llvm, on, shipped, targetFlags } from "../targets/support.ts";
import { chain, hooksIn, hookWith } from "./support.ts";

const PUBSPEC = `name: app
environment: { sdk: ^3.10.0 }
dependencies: { flutter: { sdk: flutter }, calc: { path: ../calc } }
`;
const MAIN = "import 'package:calc/calc.dart';\nvoid main() => print(calc(base()));";

describe.runIf(has("clang", "ld.lld", "llvm-objdump"))("hooks for other systems", () => {
  const flutter = flutterSdk();
  const flutterChain = (files = {}) =>
    chain({ "app/pubspec.yaml": PUBSPEC, "app/lib/main.dart": MAIN, ...files });
  const app = flutterChain({ "app/android/app/build.gradle.kts": "android {\r\n  minSdk = 26\r\n}" });
  // The NDK's tools are LLVM's.
  const ndk = tempDir();
  const bin = join(ndk, "toolchains/llvm/prebuilt/linux-x86_64/bin");
  const forAndroid = { env: { ...on(flutter, { xcode: false }).env, ANDROID_NDK_HOME: ndk } };
  beforeAll(async () => {
    await installGenSnapshots(flutter);
    mkdirSync(bin, { recursive: true });
    for (const name of ["clang", "llvm-ar", "ld.lld"])
      symlinkSync(findLlvm(name, process.env), join(bin, name));
  });

  const json = (path: string) => JSON.parse(readFileSync(join(app, path), "utf8"));
  const configOf = (variant: string) =>
    json(`.dart_tool/dart_build/hooks/${variant}/base/build/input.json`).config.extensions.code_assets;

  test("Android gets each ABI's libraries from the NDK, in jniLibs", async () => {
    const args = ["release", ...targetFlags("android-arm64", "android-x64"), "--offline"];
    const folder = (await built(app, args, forAndroid)).targets[0].directory;
    expect(configOf("android-arm64-linked")).toEqual({
      android: { target_ndk_api: 26 },
      c_compiler: { cc: join(bin, "clang"), ar: join(bin, "llvm-ar"), ld: join(bin, "ld.lld") },
      link_mode_preference: "dynamic",
      target_architecture: "arm64",
      target_os: "android",
    });
    expect(shipped(folder)).toEqual(
      ["arm64-v8a", "x86_64"].flatMap((abi) =>
        ["app", "base", "calc"].map((name) => `jniLibs/${abi}/lib${name}.so`),
      ),
    );
    expect(
      await llvm("llvm-readelf", "-hd", "--dyn-syms", join(folder, "jniLibs/arm64-v8a/libcalc.so")),
    ).toMatch(/AArch64.*NEEDED.*\[libbase\.so\].*FUNC +GLOBAL DEFAULT +\d+ calc/s);
    expect(
      json("build/release/android/flutter_assets/NativeAssetsManifest.json")["native-assets"].android_arm64,
    ).toEqual({
      "package:base/base.dart": ["absolute", "libbase.so"],
      "package:calc/src/bindings.dart": ["absolute", "libcalc.so"],
      "package:calc/math": ["system", "libm.so.6"],
      "package:calc/process": ["process"],
      "package:calc/executable": ["executable"],
    });
  });

  test("iOS gets a signed framework and a dSYM for each, from Xcode's tools", async () => {
    const build = () => built(app, ["release", "--target", "ios-arm64", "--offline"], on(flutter));
    const folder = (await build()).targets[0].directory;
    expect(configOf("ios-arm64-linked")).toMatchObject({
      ios: { target_sdk: "iphoneos", target_version: 13 },
      c_compiler: { cc: expect.stringMatching(/clang$/) },
    });
    const dwarf = (name: string) => `native_assets/${name}.framework.dSYM/Contents/Resources/DWARF/${name}`;
    expect(
      shipped(folder)
        .filter((path) => path.includes("/calc."))
        .sort(),
    ).toEqual([
      dwarf("calc"),
      ...["Info.plist", "_CodeSignature/CodeResources", "calc"].map(
        (name) => `native_assets/calc.framework/${name}`,
      ),
    ]);
    const binary = join(folder, "native_assets/calc.framework/calc");
    const headers = await llvm("llvm-objdump", "--macho", "--private-headers", "--exports-trie", binary);
    expect(headers).toMatch(/ARM64.*platform ios\n/s);
    expect(headers).toContain("_calc");
    expect(headers.match(/@rpath\S+/g)).toEqual(["@rpath/calc.framework/calc", "@rpath/base.framework/base"]);

    const base = join(folder, "native_assets/base.framework/base");
    const uuid = async (path: string) => (await llvm("llvm-dwarfdump", "--uuid", path)).split(" ")[1];
    expect(await uuid(join(folder, dwarf("base")))).toBe(await uuid(base));
    expect(await llvm("llvm-dwarfdump", join(folder, dwarf("base")))).toContain("base.c");
    expect(await llvm("llvm-nm", "-a", base)).not.toContain("base.c");

    flutter.forgetCalls();
    expect((await build()).ran).toEqual([]);
    expect(flutter.calls("xcrun").filter(({ args }) => args.includes("ar"))).toEqual([]);
  });

  test("Xcode's step leaves them where Flutter embeds them from", async () => {
    const products = tempDir();
    const settings = {
      ARCHS: "arm64",
      BUILT_PRODUCTS_DIR: products,
      CONFIGURATION: "Release",
      PLATFORM_NAME: "iphoneos",
      SOURCE_ROOT: join(app, "ios"),
      TREE_SHAKE_ICONS: "true",
    };
    const { exitCode, all } = await cli(app, ["xcode"], { env: { ...on(flutter).env, ...settings } });
    expect(exitCode, all).toBe(0);
    expect(readdirSync(join(products, "native_assets"))).toEqual(
      ["base", "calc"].flatMap((name) => [`${name}.framework`, `${name}.framework.dSYM`]),
    );
    expect(readFileSync(join(products, "dart-build.d"), "utf8")).toContain("calc/src/calc.c");
  });

  test("macOS gets universal frameworks and dSYMs", async () => {
    const args = ["profile", ...targetFlags("macos-arm64", "macos-x64"), "--offline"];
    const folder = join((await built(app, args, on(flutter))).targets[0].directory, "native_assets");
    const uuids = async (path: string) =>
      (await llvm("llvm-dwarfdump", "--uuid", join(folder, path))).match(/\S+ \(\w+\)/g);
    expect(await uuids("calc.framework/calc")).toHaveLength(2);
    expect(await uuids("calc.framework.dSYM/Contents/Resources/DWARF/calc")).toEqual(
      await uuids("calc.framework/calc"),
    );
  });

  test("beside a plain program for macOS, a library looks for the other in its own folder", async () => {
    const app = chain({
      "app/dart-build.config.mjs": `export default { plugins: [{ name: "mac", apply: ({ hooks }) =>
        hooks.targets.tap("mac", (all) => [...all, { ...all[0], name: "mac", os: "macos", runsHere: false }]) }] };`,
    });
    flutter.forgetCalls();
    const { targets } = await built(app, ["debug", "--target", "mac", "--offline"], on(flutter));
    const used = await llvm(
      "llvm-objdump",
      "--macho",
      "--dylibs-used",
      join(targets[0].directory, "lib/libcalc.dylib"),
    );
    expect(used.match(/(?<=^\t)\S+/gm)).toEqual(["@rpath/libcalc.dylib", "@loader_path/libbase.dylib"]);
    expect(flutter.calls("codesign").map(({ args }) => basename(args.at(-1)))).toEqual(["libcalc.dylib"]);
  });

  test("a library for Linux is refused for Android", async () => {
    const app = flutterChain({
      "calc/hook/build.dart": hookWith(`
        Process.runSync('cc', ['-shared', '../base/src/base.c', '-Wl,--no-as-needed', '-lc', '-o', hook.library('a')]);
        hook.finish({'assets': [bundled('package:calc/a', hook.library('a'))]});`),
      "app/dart-build.config.yaml": "nativeAssets: { base: null }",
    });
    const { error } = await cliJson(app, ["debug", "--target", "android-x64", "--offline"], forAndroid);
    expect(error).toMatchObject({
      code: "native-library-mismatch",
      message: expect.stringContaining("x64 linux"),
    });
    expect(error.message).toContain("The build hook of calc");
  });

  test("a hook may write its package's assets, and needs no NDK for that", async () => {
    const app = flutterChain({
      "calc/hook/build.dart": hookWith(`
        File('made/shader.bin')..createSync(recursive: true)..writeAsStringSync('\${hook.code['c_compiler']}');
        hook.finish();`),
      "app/dart-build.config.yaml": "nativeAssets: { base: null }",
    });
    const pubspec = readFileSync(join(app, "../calc/pubspec.yaml"), "utf8");
    writeTree(app, { "../calc/pubspec.yaml": `${pubspec}flutter: { assets: [made/] }` });
    const env = { ...forAndroid.env, HOME: tempDir(), ANDROID_NDK_HOME: undefined, ANDROID_HOME: undefined };
    const build = async () => {
      const { ran, targets } = await built(app, ["debug", "--target", "android-arm64", "--offline"], { env });
      const asset = join(targets[0].directory, "flutter_assets/packages/calc/made/shader.bin");
      return [hooksIn(ran), readFileSync(asset, "utf8")];
    };
    expect(await build()).toEqual([["build hook calc"], "null"]);
    // The second run shows that the new file was no save of the user's.
    await build();
    expect(await build()).toEqual([[], "null"]);
    rmSync(join(app, "../calc/made"), { recursive: true });
    expect(await build()).toEqual([["build hook calc"], "null"]);
  });
});
