import { existsSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import * as plist from "plist";
import { beforeAll, describe, expect, test } from "vitest";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { built, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { installStandIn } from "../support/flutter/stand-ins/install.ts";
import { relabel } from "../support/flutter/stand-ins/relabel.ts";
import {
  flutterSdk,
  installGenSnapshots,
  SIGNING_IDENTITY,
  type TestFlutterSdk,
} from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { configWith } from "../support/programs.ts";
import { sass } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import {
  codes,
  flutterApp,
  llvm,
  on,
  plainPackage,
  shipped,
  targetFlags,
  withoutScratch,
} from "./support.ts";

const IOS = ["release", "--target", "ios-arm64"];
const DSYM = "App.framework.dSYM/Contents/Resources/DWARF/App";
const TEMPLATE = "ios/Flutter/AppFrameworkInfo.plist";
const EXPORTS = {
  "two-symbol": ["_kDartSnapshotData", "_kDartSnapshotText"],
  "four-symbol": [
    "IsolateSnapshotData",
    "IsolateSnapshotInstructions",
    "VmSnapshotData",
    "VmSnapshotInstructions",
  ].map((name) => `_kDart${name}`),
};

const headers = (file: string, ...flags: string[]) =>
  llvm("llvm-objdump", "--macho", "--private-headers", ...flags, file);
const uuids = async (file: string) =>
  (await llvm("llvm-dwarfdump", "--uuid", file)).match(/[\dA-F-]{36} \(\w+\)/g);
const keysOf = (file: string) => plist.parse(readFileSync(file, "utf8")) as Record<string, unknown>;

async function expectIosFramework(framework: string, exports: string[], minimum = "13.0") {
  const binary = join(framework, "App");
  const text = await headers(binary);
  expect(text).toMatch(/MH_MAGIC_64 +ARM64 .* DYLIB /);
  expect(text).toMatch(/LC_BUILD_VERSION\s+cmdsize \d+\s+platform ios\n/);
  expect(text).toContain(`minos ${minimum}\n`);
  expect(text).toMatch(/LC_ID_DYLIB\s+cmdsize \d+\s+name @rpath\/App\.framework\/App /);
  expect(text.match(/(?<=path )@\S+/g)).toEqual(["@executable_path/Frameworks", "@loader_path/Frameworks"]);
  expect(text).toMatch(
    /LC_ENCRYPTION_INFO_64\s+cmdsize 24\s+cryptoff [1-9]\d+\s+cryptsize [1-9]\d+\s+cryptid 0/,
  );
  // Stripped: the snapshot's own symbols are all that is defined.
  expect((await llvm("llvm-nm", "--defined-only", "-j", binary)).split("\n")).toEqual(exports);
  expect(keysOf(join(framework, "Info.plist"))).toMatchObject({
    CFBundleExecutable: "App",
    CFBundleIdentifier: "io.flutter.flutter.app",
    CFBundlePackageType: "FMWK",
    MinimumOSVersion: minimum,
  });
}

describe.runIf(has("clang", "ld.lld", "dsymutil", "llvm-strip", "llvm-objdump", "llvm-dwarfdump"))(
  "Apple targets",
  () => {
    let flutter: TestFlutterSdk;
    let app: string;
    const build = (...args: string[]) => built(app, args, on(flutter));

    beforeAll(async () => {
      flutter = flutterSdk();
      await installGenSnapshots(flutter);
      app = flutterApp();
    });

    test.each([
      ["macho", "two-symbol", true],
      ["macho", "four-symbol", false],
      ["assembly", "four-symbol", true],
      ["assembly", "two-symbol", false],
    ] as const)(
      "a gen_snapshot with the %s route and the %s layout gives an iOS framework (Xcode: %s)",
      async (route, layout, xcode) => {
        const other = flutterSdk();
        await installGenSnapshots(other, { route, layout });
        const report = await built(flutterApp(), IOS, on(other, { xcode }));
        const { directory } = report.targets[0];
        expect(report.artifact).toBe(join(directory, "App.framework"));
        expect(shipped(directory)).toEqual([
          DSYM,
          "App.framework/App",
          "App.framework/Info.plist",
          ...(xcode ? ["App.framework/_CodeSignature/CodeResources"] : []),
        ]);
        expect(codes(report)).toEqual(xcode ? [] : ["framework-unsigned"]);
        expect(readFileSync(join(report.artifact, "flutter_assets/assets/note.txt"), "utf8")).toBe("a note");
        await expectIosFramework(report.artifact, EXPORTS[layout]);
        expect(await uuids(join(directory, DSYM))).toEqual(await uuids(join(report.artifact, "App")));
        if (route !== "assembly" || !xcode) return;

        const common = [
          "-arch",
          "arm64",
          "-miphoneos-version-min=13.0",
          "-isysroot",
          join(other.root, "xcode/SDKs/iPhoneOS.sdk"),
        ];
        const work = other.calls("xcrun").map(({ args }) => withoutScratch(args));
        expect(work.filter(([tool]) => !tool.startsWith("--"))).toEqual([
          ["cc", ...common, "-c", "snapshot_assembly.S", "-o", "snapshot_assembly.o"],
          [
            ...["clang", ...common, "-dynamiclib"],
            ...["-Xlinker", "-rpath", "-Xlinker", "@executable_path/Frameworks"],
            ...["-Xlinker", "-rpath", "-Xlinker", "@loader_path/Frameworks"],
            ...["-fapplication-extension", "-install_name", "@rpath/App.framework/App"],
            ...["-o", "App.framework/App", "snapshot_assembly.o"],
          ],
          ["dsymutil", "-o", "App.framework.dSYM", "App.framework/App"],
          ["strip", "-x", "App.framework/App", "-o", "App"],
        ]);
      },
    );

    test("gen_snapshot is asked what it supports once, and an unchanged build does no work", async () => {
      await build(...IOS);
      flutter.forgetCalls();
      expect((await build(...IOS)).ran).toEqual([]);
      await build(...IOS, "--obfuscate", "--out", "obfuscated");
      expect(flutter.calls("gen_snapshot_arm64").map(({ args }) => args[0])).toEqual(["--deterministic"]);
    });

    test("the direct route is refused for a gen_snapshot that lacks it", async () => {
      const other = flutterSdk();
      await installGenSnapshots(other, { route: "assembly" });
      const folder = flutterApp({
        "dart-build.config.json": '{ "plugins": [["aot", { "route": "direct" }]] }',
      });
      const report = await cliJson(folder, IOS, on(other));
      expect([report.exitCode, report.error.code]).toEqual([2, "route-unsupported"]);
    });

    test("the signature is made last, with Flutter's arguments, and again when an asset changes", async () => {
      const folder = flutterApp();
      const sign = async (...args: string[]) => {
        flutter.forgetCalls();
        const { artifact } = await built(folder, args, on(flutter));
        const seal = join(artifact, "_CodeSignature/CodeResources");
        return {
          calls: flutter.calls("codesign").map(({ args }) => withoutScratch(args)),
          seal: existsSync(seal) && readFileSync(seal, "utf8"),
        };
      };
      const named = await sign(...IOS, "--sign", SIGNING_IDENTITY);
      expect(named.calls).toEqual([["--force", "--sign", SIGNING_IDENTITY, "App.framework/App"]]);
      for (const file of ["Info.plist", "flutter_assets/assets/note.txt"]) expect(named.seal).toContain(file);
      expect((await sign("profile", "--target", "ios-arm64")).calls).toEqual([
        ["--force", "--sign", "-", "--timestamp=none", "App.framework/App"],
      ]);

      const before = await sign(...IOS);
      writeTree(folder, { "assets/note.txt": "another note" });
      expect((await sign(...IOS)).seal).not.toBe(before.seal);
      expect(await sign(...IOS, "--no-sign")).toEqual({ calls: [], seal: false });

      const unknown = await cliJson(folder, [...IOS, "--sign", "Nobody"], on(flutter));
      expect([unknown.exitCode, unknown.error.code]).toEqual([1, "tool-failed"]);
      expect(unknown.error.message).toContain("no identity found");
    });

    test("the project's own property list is kept, with the binary's minimum version", async () => {
      const keys = {
        CFBundleExecutable: "App",
        CFBundleIdentifier: "io.flutter.flutter.app",
        CFBundlePackageType: "FMWK",
      };
      const text = plist.build({ ...keys, Note: "<a> & ü", Empty: "", MinimumOSVersion: "9.0" });
      const folder = flutterApp({
        [TEMPLATE]: `\ufeff\n${text.replaceAll("\n", "\r\n")}\r\n<!-- the end -->\r\n`,
        "dart-build.config.json": '{ "plugins": [["aot", { "minOS": { "ios": "16.4" } }]] }',
      });
      const { artifact } = await built(folder, IOS, on(flutter));
      await expectIosFramework(artifact, EXPORTS["two-symbol"], "16.4");
      expect(keysOf(join(artifact, "Info.plist"))).toEqual({
        ...keys,
        Note: "<a> & ü",
        Empty: "",
        MinimumOSVersion: "16.4",
      });

      for (const broken of [
        text.slice(0, 300),
        "bplist00\0",
        "",
        text.replace("<string>App<", "<string>Other<"),
        text.replace("</key>", ""),
      ]) {
        writeTree(folder, { [TEMPLATE]: broken });
        const { error } = await cliJson(folder, IOS, on(flutter));
        expect(error).toMatchObject({
          code: "info-plist-invalid",
          location: { file: join(folder, TEMPLATE) },
        });
      }
    });

    test("both Macs give one universal framework, whose x64 half is the app's real code with its dSYM", async () => {
      const other = flutterSdk();
      await installGenSnapshots(other);
      installStandIn(
        other.root,
        "bin/cache/artifacts/engine/darwin-x64-release/gen_snapshot_x64",
        "relabel",
        { real: sdk.genSnapshot },
      );
      const folder = flutterApp();
      const report = await built(folder, ["release", ...targetFlags("macos-arm64", "macos-x64")], on(other));
      const framework = join(folder, "build/release/macos/App.framework");
      expect(report.targets.map(({ artifact }) => artifact)).toEqual([framework, framework]);
      expect(
        ["App", "Resources", "Versions/Current"].map((link) => readlinkSync(join(framework, link))),
      ).toEqual(["Versions/Current/App", "Versions/Current/Resources", "A"]);
      expect(existsSync(join(framework, "Resources/flutter_assets/assets/note.txt"))).toBe(true);
      expect(existsSync(join(framework, "Versions/A/_CodeSignature/CodeResources"))).toBe(true);
      expect(keysOf(join(framework, "Resources/Info.plist"))).not.toHaveProperty("MinimumOSVersion");

      const [binary, dsym] = [join(framework, "App"), join(framework, "..", DSYM)];
      expect((await llvm("llvm-lipo", "-archs", binary)).trim()).toBe("x86_64 arm64");
      expect(await uuids(dsym)).toEqual(await uuids(binary));
      expect(await llvm("llvm-dwarfdump", "--arch=x86_64", "--debug-line", dsym)).toContain(
        "package:app/main.dart",
      );
      expect(await llvm("llvm-nm", "--arch=x86_64", binary)).not.toContain("fail");

      const thin = join(tempDir(), "App");
      await llvm("llvm-lipo", binary, "-thin", "x86_64", "-output", thin);
      writeFileSync(thin, relabel(readFileSync(thin), "macos", "linux"));
      expect((await execa(sdk.runtime, [thin])).stdout).toContain("release=true");

      const swapped = await built(folder, ["release", ...targetFlags("macos-x64", "macos-arm64")], on(other));
      expect(swapped.ran).toEqual([]);

      // The whole framework, as a snapshot made elsewhere.
      const again = await built(
        folder,
        ["release", "--target", "macos-x64", "--from-snapshot", framework, "--out", "again"],
        on(other),
      );
      expect(await uuids(join(again.artifact, "..", DSYM))).toEqual((await uuids(binary)).slice(0, 1));
    });

    test.each([
      [["ios-arm64"], true, "arm64", "ios"],
      [["ios-simulator"], true, "x86_64 arm64", "iossimulator"],
      [["ios-simulator"], false, "x86_64 arm64", "iossimulator"],
      [["macos-arm64", "macos-x64"], false, "x86_64 arm64", "macos"],
    ])(
      "a debug framework for %s holds the kernel and a binary with no code (Xcode: %s)",
      async (targets, xcode, archs, platform) => {
        const { artifact } = await built(app, ["debug", ...targetFlags(...targets)], on(flutter, { xcode }));
        const binary = join(artifact, "App");
        expect((await llvm("llvm-lipo", "-archs", binary)).trim()).toBe(archs);
        const text = await headers(binary, "--arch=arm64");
        expect(text).toContain(`platform ${platform}\n`);
        expect(text).toContain("name @rpath/App.framework/App ");
        expect(await llvm("llvm-nm", "--arch=all", binary)).not.toContain("kDart");
        const assets = join(artifact, platform === "macos" ? "Resources" : "", "flutter_assets");
        expect(readFileSync(join(assets, "kernel_blob.bin")).readUInt32BE(0)).toBe(0x90abcdef);
      },
    );

    describe("--from-snapshot", () => {
      test("Sass's unmodified macOS snapshot is refused for iOS, and packaged for macOS", async () => {
        const { snapshot } = await sass("darwin-arm64");
        const plain = plainPackage();
        const refused = await cliJson(plain, [...IOS, "--from-snapshot", snapshot]);
        expect([refused.exitCode, refused.error.code]).toEqual([1, "snapshot-wrong-target"]);
        expect(refused.error.message).toBe(
          `${snapshot} is not a snapshot for ios-arm64: it is for macos, not ios.`,
        );
        expect(existsSync(join(plain, "build"))).toBe(false);

        const report = await built(plain, [
          "release",
          "--target",
          "macos-arm64",
          "--from-snapshot",
          snapshot,
        ]);
        expect(codes(report)).toEqual(["framework-install-name", "not-a-flutter-app", "framework-unsigned"]);
        const [[before], [after]] = await Promise.all(
          [snapshot, report.artifact].map(async (path) => (await loadSnapshotFile(path)).snapshots),
        );
        expect(after.buildId).toBe(before.buildId);
        for (const [index, { bytes }] of before.blobs.entries())
          expect(Buffer.compare(after.blobs[index].bytes, bytes)).toBe(0);
      });

      test("what a Mac made with --until snapshot becomes the same framework and dSYM on Linux", async () => {
        const whole = await build(...IOS, "--no-sign", "--out", "whole");
        const half = await build(...IOS, "--until", "snapshot", "--out", "half");
        expect(shipped(half.targets[0].directory)).toEqual(["App", DSYM, "defines.json"]);
        const report = await built(
          app,
          [...IOS, "--from-snapshot", half.artifact, "--out", "rest"],
          on(flutterSdk(), { xcode: false }),
        );
        for (const file of ["App.framework/App", DSYM])
          expect(
            readFileSync(join(report.artifact, "..", file)).equals(
              readFileSync(join(whole.artifact, "..", file)),
            ),
          ).toBe(true);
      });

      test("a plugin supplies only the snapshot, on a machine without gen_snapshot", async () => {
        const half = await build(...IOS, "--until", "snapshot", "--out", "half");
        const supplying = (result: string) =>
          flutterApp(configWith(`hooks.genSnapshot.tap("mine", (_, build) => build.kernel && ${result});`));
        const linux = on(flutterSdk(), { xcode: false });
        const snapshot = `({ format: "macho", file: build.file(${JSON.stringify(half.artifact)}) })`;
        const report = await built(supplying(snapshot), IOS, linux);
        await expectIosFramework(report.artifact, EXPORTS["two-symbol"]);
        expect(report.commands.filter(({ step }) => step === "gen_snapshot")).toEqual([]);

        const refused = await cliJson(supplying("undefined"), IOS, linux);
        expect([refused.exitCode, refused.error.hint]).toEqual([
          3,
          expect.stringContaining("--from-snapshot"),
        ]);
      });

      test("assembly is checked before it is assembled", async () => {
        const other = flutterSdk();
        await installGenSnapshots(other, { route: "assembly" });
        const { artifact } = await built(flutterApp(), [...IOS, "--until", "snapshot"], on(other));
        const plain = plainPackage({
          "snapshot.txt": readFileSync(artifact, "utf8").replaceAll("\n", "\r\n"),
        });
        const refused = await cliJson(plain, [
          "release",
          "--target",
          "macos-arm64",
          "--from-snapshot",
          artifact,
        ]);
        expect(refused.error.message).toContain("it is for ios, not macos");
        expect(refused.commands.filter(({ step }) => step === "assemble")).toEqual([]);
        await expectIosFramework(
          (await built(plain, [...IOS, "--from-snapshot", "snapshot.txt"])).artifact,
          EXPORTS["two-symbol"],
        );
      });
    });
  },
);
