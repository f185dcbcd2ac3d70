import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { IOS_BUILD, IOS_EMBED, pbxproj, runKernel, STARTER, TRANSFORMED } from "../flutter/app.ts";
import { cli, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import {
  flutterSdk,
  installGenSnapshots,
  SIGNING_IDENTITY,
  type TestFlutterSdk,
} from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { FLUTTER_PUBSPEC, fetched, flutterApp, llvm, on, plainPackage } from "./support.ts";

const base64 = (...defines: string[]) =>
  defines.map((define) => Buffer.from(define).toString("base64")).join(",");
const archs = async (binary: string) => (await llvm("llvm-lipo", "-archs", binary)).trim();
const signer = (framework: string) =>
  readFileSync(join(framework, "_CodeSignature/CodeResources"), "utf8").split("\n")[0];

describe.runIf(has("clang", "ld.lld", "dsymutil", "llvm-strip"))("dart-build xcode", () => {
  let flutter: TestFlutterSdk;

  beforeAll(async () => {
    flutter = flutterSdk();
    await installGenSnapshots(flutter);
  });

  /** An app, and its phase with the settings of a device's Release configuration. */
  function xcodeProject(
    files = {},
    app = fetched(flutterApp({ "ios/Runner.xcodeproj/project.pbxproj": "", ...files }), flutter),
  ) {
    const data = tempDir();
    const products = join(data, "Build Products/Release-iphoneos");
    const settings = {
      ...on(flutter).env,
      ACTION: "build",
      ARCHS: "arm64",
      BUILT_PRODUCTS_DIR: products,
      CONFIGURATION: "Release",
      DERIVED_FILE_DIR: join(data, "DerivedSources"),
      EXPANDED_CODE_SIGN_IDENTITY: SIGNING_IDENTITY,
      FLUTTER_TARGET: "lib/main.dart",
      PLATFORM_NAME: "iphoneos",
      SOURCE_ROOT: join(app, "ios"),
      TREE_SHAKE_ICONS: "false",
    };
    const phase = (env = {}, ...args: string[]) =>
      cli(app, ["xcode", ...args], { env: { ...settings, ...env } });
    const passing = async (env = {}, ...args: string[]) => {
      const result = await phase(env, ...args);
      expect(result.exitCode, result.all).toBe(0);
      return result;
    };
    return { app, products, derived: settings.DERIVED_FILE_DIR, phase, passing };
  }

  test("a device build leaves both frameworks signed, their dSYMs, and a depfile", async () => {
    const { app, products, derived, passing } = xcodeProject({
      "ios/Runner.xcodeproj/xcshareddata/xcschemes/Staging.xcscheme": "",
    });
    const env = {
      CONFIGURATION: "Release-staging",
      FLAVOR: "stale",
      DART_DEFINES: base64("GREETING=a,b=c 中", "FLUTTER_VERSION=3.0.0", "FLUTTER_APP_FLAVOR=stale"),
      DART_OBFUSCATION: "true",
      SPLIT_DEBUG_INFO: "symbols",
      EXTRA_GEN_SNAPSHOT_OPTIONS: "--save-obfuscation-map=names.json,--align-all-loops",
      EXTRA_FRONT_END_OPTIONS: "--delete-tostring-package-uri=package:app,--no-embed-source-text",
    };
    const { stdout } = await passing(env, "--verbose");
    const command = (tool: string) =>
      stdout.split("\n").findLast((line) => line.startsWith("$") && line.includes(tool));
    for (const arg of [
      "'-DGREETING=***'",
      "-DFLUTTER_APP_FLAVOR=Staging",
      "-DFLUTTER_VERSION=3.44.0",
      "--no-embed-source-text",
    ])
      expect(command("frontend_server_aot")).toContain(arg);
    expect(command("gen_kernel_aot")).toContain("--delete-tostring-package-uri=package:app");
    expect(command("gen_snapshot_arm64")).toMatch(/ --deterministic --align-all-loops .* --obfuscate /);
    for (const file of ["names.json", "symbols/app.ios-arm64.symbols"])
      expect(existsSync(join(app, file))).toBe(true);

    const frameworks = ["App.framework", "Flutter.framework"];
    expect(readdirSync(products).sort()).toEqual(frameworks.flatMap((name) => [name, `${name}.dSYM`]));
    for (const name of frameworks) expect(signer(join(products, name))).toBe(SIGNING_IDENTITY);
    expect(readFileSync(join(products, "Flutter.framework/Info.plist"), "utf8")).toContain("release");
    const depfile = readFileSync(join(derived, "dart-build.d"), "utf8");
    expect(depfile.startsWith(`${products.replace(" ", "\\ ")}/App.framework/App: `)).toBe(true);
    for (const file of ["lib/main.dart", "assets/note.txt", "pubspec.yaml"])
      expect(depfile).toContain(` ${join(app, file)}`);

    // Only what changed is written, so that Xcode neither links nor embeds for nothing.
    const identity = (path: string) => statSync(join(products, path), { bigint: true }).ctimeNs;
    const before = ["App.framework/App", "Flutter.framework/Flutter"].map(identity);
    writeTree(products, { "App.framework/flutter_assets/left-over": "", "Runner.app/Runner": "" });
    writeTree(app, { "assets/note.txt": "edited" });
    await passing(env);
    expect(["App.framework/App", "Flutter.framework/Flutter"].map(identity)).toEqual(before);
    expect(readFileSync(join(products, "App.framework/flutter_assets/assets/note.txt"), "utf8")).toBe(
      "edited",
    );
    expect(
      ["App.framework/flutter_assets/left-over", "Runner.app/Runner"].map((path) =>
        existsSync(join(products, path)),
      ),
    ).toEqual([false, true]);
  });

  test("a simulator build thins the engine, and signs ad hoc", async () => {
    const { products, passing } = xcodeProject();
    const env = {
      CONFIGURATION: "Debug",
      PLATFORM_NAME: "",
      SDKROOT: "/SDKs/iPhoneSimulator18.2.sdk",
      CODE_SIGNING_REQUIRED: "NO",
    };
    const { stdout, stderr } = await passing(
      { ...env, ARCHS: "x86_64", ACTION: "install", TRACK_WIDGET_CREATION: "false" },
      "--verbose",
    );
    expect(stdout).toContain("--enable-asserts");
    expect(stdout).not.toContain("--track-widget-creation");
    expect(stderr).toMatch(/^warning: This archive is being built in debug mode/m);
    expect(await archs(join(products, "Flutter.framework/Flutter"))).toBe("x86_64");
    expect(signer(join(products, "Flutter.framework"))).toBe("-");
    expect(existsSync(join(products, "App.framework/flutter_assets/kernel_blob.bin"))).toBe(true);

    await passing({ ...env, ARCHS: "arm64 x86_64" });
    expect(await archs(join(products, "Flutter.framework/Flutter"))).toBe("x86_64 arm64");
  });

  test("a macOS build is universal, keeps the frameworks' links, and writes Xcode's file lists", async () => {
    const { app, products, passing } = xcodeProject({
      "macos/Flutter/ephemeral/FlutterInputs.xcfilelist": "",
    });
    await passing({
      PLATFORM_NAME: "macosx",
      ARCHS: "arm64 x86_64",
      SOURCE_ROOT: join(app, "macos"),
      FLUTTER_BUILD_MODE: "profile",
    });
    for (const name of ["App", "FlutterMacOS"]) {
      expect(readlinkSync(join(products, `${name}.framework`, name))).toBe(`Versions/Current/${name}`);
      expect(await archs(join(products, `${name}.framework`, name))).toBe("x86_64 arm64");
    }
    const list = (name: string) =>
      readFileSync(join(app, `macos/Flutter/ephemeral/Flutter${name}.xcfilelist`), "utf8").split("\n");
    expect(list("Inputs")).toContain(join(app, "lib/main.dart"));
    expect(list("Inputs").filter((path) => path && !statSync(path).isFile())).toEqual([]);
    expect(list("Outputs")).toContain(join(products, "App.framework/Versions/A/App"));
  });

  test("native assets are signed and left for Flutter to embed, until the app drops them", async () => {
    const config = JSON.stringify({ nativeAssets: { "package:app/zip.dart": "libzip.dylib" } });
    const { app, products, passing } = xcodeProject({
      "zip.c": "int zip;",
      "dart-build.config.json": config,
    });
    const link = ["-dynamiclib", "-nostdlib", "-fuse-ld=lld", "-mlinker-version=1000"];
    await execa("clang", ["--target=arm64-apple-ios13", ...link, "zip.c", "-o", "libzip.dylib"], {
      cwd: app,
    });
    await passing({ CONFIGURATION: "Debug" });
    expect(signer(join(products, "native_assets/zip.framework"))).toBe(SIGNING_IDENTITY);

    rmSync(join(app, "dart-build.config.json"));
    await passing({ CONFIGURATION: "Debug" });
    expect(readdirSync(products).sort()).toEqual(["App.framework", "Flutter.framework"]);
  });

  test("as flutter test integration_test calls it: our starter, an entry point elsewhere, and no pub", async () => {
    const { app, products, passing } = xcodeProject({
      ...TRANSFORMED,
      "pubspec.yaml": `${FLUTTER_PUBSPEC}  words:\n    path: packages/words\n`,
      "packages/words/pubspec.yaml": pubspec("words"),
    });
    writeTree(app, { "packages/words/pubspec.yaml": pubspec("words", "version: 2.0.0\n") });
    flutter.forgetCalls();
    await passing({
      CONFIGURATION: "Debug",
      FLUTTER_TARGET: join(tempDir({ "listener.dart": "export 'package:app/main.dart';" }), "listener.dart"),
      FRONTEND_SERVER_STARTER_PATH: STARTER,
    });
    expect(await runKernel(join(products, "App.framework"))).toBe("transformed");
    expect(flutter.calls("flutter")).toEqual([]);
  });

  test("a define arrives whole, with its commas and equals signs", async () => {
    const { products, passing } = xcodeProject();
    await passing({ CONFIGURATION: "Debug", DART_DEFINES: base64("GREETING=a,b=c 中") });
    const kernel = readFileSync(join(products, "App.framework/flutter_assets/kernel_blob.bin"));
    expect(kernel.includes("a,b=c 中")).toBe(true);
  });

  test("a compile error is in the form that Xcode shows inline, and the products stay", async () => {
    const { app, products, phase } = xcodeProject({ "lib/main.dart": "void main() {\n  missing();\n}\n" });
    writeTree(products, { "App.framework/App": "earlier" });
    const { stderr, exitCode } = await phase();
    expect(exitCode).toBe(1);
    expect(stderr.split("\n").filter((line) => line.includes("error:"))).toEqual([
      `${app}/lib/main.dart:2:3: error: Method not found: 'missing'. [compile-error]`,
    ]);
    expect(readFileSync(join(products, "App.framework/App"), "utf8")).toBe("earlier");
  });

  test.each([
    [{ BUILT_PRODUCTS_DIR: "" }, "BUILT_PRODUCTS_DIR is not set"],
    [{ CONFIGURATION: "Beta" }, '"Beta" does not say whether'],
    [{ ARCHS: "armv7 arm64" }, "no engine for armv7"],
    [{ PLATFORM_NAME: "appletvos" }, 'no engine for the platform "appletvos"'],
    [{ PLATFORM_NAME: "iphonesimulator" }, "runs only debug builds"],
    [{ DART_DEFINES: `${base64("A=b")},TOKEN=secret` }, "Item 2 of DART_DEFINES"],
    [{}, "packages have not been fetched"],
    [{ FRONTEND_SERVER_STARTER_PATH: "tool/mine.dart" }, "another compiler's starter"],
    [{ LOCAL_ENGINE: "ios_debug" }, "cannot honour LOCAL_ENGINE"],
    [{ EXTRA_GEN_SNAPSHOT_OPTIONS: "--trace-precompiler-to=x" }, "cannot honour --trace-precompiler-to=x"],
  ])("%j is refused", async (env, words) => {
    const { stderr, exitCode } = await xcodeProject({}, flutterApp()).phase(env);
    expect(exitCode).toBe(2);
    expect(stderr).toMatch(/^error: /);
    expect(stderr).toContain(words);
    expect(stderr).not.toContain("secret");
  });

  test("a plain Dart package and a missing engine are named", async () => {
    const plain = await xcodeProject({}, plainPackage()).phase({ FLUTTER_TARGET: "" });
    expect([plain.exitCode, plain.stderr]).toEqual([
      2,
      expect.stringContaining("is not in a Flutter project"),
    ]);

    const other = flutterSdk();
    rmSync(join(other.engine, "ios"), { recursive: true });
    const missing = await xcodeProject().phase({ FLUTTER_ROOT: other.root, CONFIGURATION: "Debug" });
    expect([missing.exitCode, missing.stderr]).toEqual([3, expect.stringContaining("precache --ios")]);
  });

  test("--compress-only compresses what an earlier phase built and signs it again, once", async () => {
    const { products, passing } = xcodeProject();
    const framework = join(products, "App.framework");
    await passing({ EXPANDED_CODE_SIGN_IDENTITY: "" });
    const before = await loadSnapshotFile(framework);

    await passing({ CONFIGURATION: "Debug" }, "--compress-only");
    expect((await loadSnapshotFile(framework)).snapshots[0].compression).toBeUndefined();

    await passing({ FLUTTER_ROOT: "" }, "--compress-only");
    const after = await loadSnapshotFile(framework);
    expect(after.snapshots[0].compression).toBeDefined();
    expect(after.snapshots[0].buildId).toBe(before.snapshots[0].buildId);
    expect(after.bytes.length).toBeLessThan(0.85 * before.bytes.length);
    expect(signer(framework)).toBe(SIGNING_IDENTITY);

    await passing({}, "--compress-only");
    expect(Buffer.compare((await loadSnapshotFile(framework)).bytes, after.bytes)).toBe(0);

    await passing({}, "--compress");
    expect((await loadSnapshotFile(framework)).snapshots[0].compression).toBeDefined();
  });

  test("after the embedding, only the app's copy is compressed, so Flutter's output stays up to date", async () => {
    const { app, products, phase, passing } = xcodeProject();
    await passing({ EXPANDED_CODE_SIGN_IDENTITY: "" });
    const project = join(app, "ios/Runner.xcodeproj");
    const env = {
      PROJECT_FILE_PATH: project,
      TARGET_BUILD_DIR: products,
      FRAMEWORKS_FOLDER_PATH: "Runner.app/Frameworks",
    };
    const [own, embedded] = ["App.framework", "Runner.app/Frameworks/App.framework"].map((path) =>
      join(products, path),
    );
    const embed = [
      "/bin/sh",
      join(flutter.root, "packages/flutter_tools/bin/xcode_backend.sh"),
      "embed_and_thin",
    ];
    const kinds = () =>
      Promise.all(
        [own, embedded].map(async (path) => (await loadSnapshotFile(path)).snapshots[0].compression?.kind),
      );

    await passing(env, "--", ...embed);
    expect(await kinds()).toEqual([undefined, undefined]);
    writeTree(app, {
      "dart-build.config.ts": 'export default ({ targets }) => ({ compress: targets[0] === "ios-arm64" });',
    });
    await passing(env, "--", ...embed);
    expect([await kinds(), signer(embedded)]).toEqual([[undefined, "fast"], SIGNING_IDENTITY]);

    const compressOnly = "dart-build xcode --compress-only";
    await execa(embed[0], embed.slice(1), { env: { ...env, BUILT_PRODUCTS_DIR: products } });
    writeTree(project, { "project.pbxproj": pbxproj(IOS_BUILD, IOS_EMBED, compressOnly) });
    expect((await passing(env, "--compress-only")).stderr).toBe("");
    expect(await kinds()).toEqual([undefined, "fast"]);

    writeTree(project, { "project.pbxproj": pbxproj(IOS_BUILD, compressOnly, IOS_EMBED) });
    expect((await passing(env, "--compress-only")).stderr).toContain("compress-phase-early");
    expect((await kinds())[0]).toBe("fast");

    writeTree(app, TRANSFORMED);
    expect((await phase(env, "--compress-only")).stderr).toContain("transforms-not-applied");
  });

  test("--optimize reaches the tools, and --compression the framework", async () => {
    const { products, phase, passing } = xcodeProject();
    const { stdout } = await passing({}, "--optimize", "size", "--verbose");
    expect(stdout).toMatch(/--no-rta [\s\S]* --inlining_size_threshold=8 /);
    expect((await phase({}, "--compress-only", "--optimize", "size")).exitCode).toBe(2);
    await passing({}, "--compress-only", "--compression", "small");
    const framework = join(products, "App.framework");
    expect([(await loadSnapshotFile(framework)).snapshots[0].compression.kind, signer(framework)]).toEqual([
      "small",
      SIGNING_IDENTITY,
    ]);
  });
});
