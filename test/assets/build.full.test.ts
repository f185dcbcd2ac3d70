import { readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { codePointsOf, iconFont } from "../support/flutter/icon-font.ts";
import { MATERIAL_ICONS, recordIconUses } from "../support/flutter-sdk.ts";
import { flutterApp, MAIN } from "./app.ts";

const DEBUG = ["debug", "--target", "linux-x64"];
const RELEASE = ["release", "--target", "linux-x64"];

describe("a debug bundle", () => {
  const packages = {
    app: {
      needs: ["flutter", "ui"],
      flutter: {
        "uses-material-design": true,
        "default-flavor": "free",
        assets: [
          "img/",
          "a b#.txt",
          { path: "free/", flavors: ["free"] },
          { path: "paid/", flavors: ["paid"] },
        ],
        shaders: ["fx/glow.frag"],
        licenses: ["extra.txt"],
      },
      files: {
        ...MAIN,
        "img/a.png": "one",
        "img/2.0x/a.png": "two",
        "a b#.txt": "odd",
        "free/ad": "ad",
        "paid/thanks": "thanks",
        "extra.txt": "Extra terms.",
        "fx/glow.frag":
          '#include <flutter/runtime_effect.glsl>\n#include "lib/noise.glsl"\n// #include "no"\n',
        "fx/lib/noise.glsl": '#include "seed.glsl"\n',
        "fx/seed.glsl": "seed 1",
      },
    },
    ui: { flutter: { assets: ["u.txt"] }, files: { "u.txt": "ui", LICENSE: "UI terms." } },
  };
  const app = flutterApp(packages);
  beforeAll(() => app.build(DEBUG));

  test("has all that Flutter's would", () => {
    expect(app.assets()).toEqual([
      "AssetManifest.bin",
      "FontManifest.json",
      "NOTICES.Z",
      "NativeAssetsManifest.json",
      "a%20b%23.txt",
      "fonts/MaterialIcons-Regular.otf",
      "free/ad",
      "fx/glow.frag",
      "img/2.0x/a.png",
      "img/a.png",
      "isolate_snapshot_data",
      "kernel_blob.bin",
      "packages/ui/u.txt",
      "shaders/ink_sparkle.frag",
      "shaders/stretch_effect.frag",
      "vm_snapshot_data",
    ]);
    expect(app.text("img/2.0x/a.png")).toBe("two");
    expect(app.text("vm_snapshot_data")).toBe("stand-in VM snapshot");
    expect(app.text("isolate_snapshot_data")).toBe("stand-in isolate snapshot");
    expect(app.bytes("kernel_blob.bin").includes("package:app/main.dart")).toBe(true);
    expect(app.text("NativeAssetsManifest.json")).toBe('{"format-version":[1,0,0],"native-assets":{}}');
    expect(codePointsOf(app.bytes("fonts/MaterialIcons-Regular.otf"))).toEqual(MATERIAL_ICONS);
    expect(
      gunzipSync(app.bytes("NOTICES.Z"))
        .toString()
        .split(`\n${"-".repeat(80)}\n`),
    ).toEqual([
      "engine\nskia\n\nThe engine's terms.",
      "flutter\n\nThe framework's terms.\n",
      "ui\n\nUI terms.",
      "zlib\n\nOther terms.\n",
      "Extra terms.",
    ]);
  });

  test("gives impellerc Flutter's arguments", () => {
    const { args } = app.flutter.calls("impellerc").find(({ args }) => args.join().includes("glow"));
    const output = args[5].slice("--sl=".length);
    expect(args).toEqual([
      ...["--sksl", "--runtime-stage-gles", "--runtime-stage-gles3", "--runtime-stage-vulkan", "--iplr"],
      ...[
        `--sl=${output}`,
        `--spirv=${output}.spirv`,
        `--input=${app.root}/fx/glow.frag`,
        "--input-type=frag",
      ],
      ...[`--include=${app.root}/fx`, `--include=${app.flutter.hostTools}/shader_lib`],
    ]);
  });

  test("with nothing changed starts no tool, and lists what it read in the depfile", async () => {
    app.flutter.forgetCalls();
    const { ran } = await app.build([...DEBUG, "--depfile", "build/app.d"]);
    expect([ran, app.flutter.calls("impellerc"), app.flutter.calls("flutter")]).toEqual([[], [], []]);
    const listed = readFileSync(join(app.root, "build/app.d"), "utf8").split(/\s+/);
    const expected = ["img", "img/a.png", "img/2.0x", "fx/seed.glsl", "../ui/LICENSE", "../ui/pubspec.yaml"];
    expect(listed).toEqual(expect.arrayContaining(expected.map((path) => join(app.root, path))));
  });

  test("follows new, edited and removed files without running a tool", async () => {
    const { atime, mtime } = statSync(join(app.root, "img/a.png"));
    writeTree(app.root, { "img/a.png": "ONE", "img/new.png": "new", "img/3x/a.png": "three" });
    utimesSync(join(app.root, "img/a.png"), atime, mtime);
    rmSync(join(app.root, "img/2.0x/a.png"));
    symlinkSync("../later.png", join(app.root, "img/link.png"));
    expect((await app.build(DEBUG)).ran).toEqual([]);
    expect(app.assets("img/")).toEqual(["img/3x/a.png", "img/a.png", "img/new.png"]);
    expect(app.text("img/a.png")).toBe("ONE");
    expect(app.text("AssetManifest.bin")).toMatch(/img\/3x\/a\.png.*img\/new\.png/s);
  });

  test("sees a variant in a folder that was empty, and a link that gains its target", async () => {
    writeTree(app.root, { "img/2.0x/new.png": "big" });
    await app.build(DEBUG);
    expect(app.text("img/2.0x/new.png")).toBe("big");
    // The new file is in no folder that is listed.
    const elsewhere = join(tempDir(), "far.png");
    symlinkSync(elsewhere, join(app.root, "img/far.png"));
    await app.build(DEBUG);
    writeTree("/", { [elsewhere]: "far" });
    await app.build(DEBUG);
    expect(app.text("img/far.png")).toBe("far");
  });

  test("compiles only the shader whose include was edited or shadowed", async () => {
    for (const [path, text] of [
      ["fx/seed.glsl", "seed 2"],
      ["fx/lib/seed.glsl", "seed 3"],
    ]) {
      writeTree(app.root, { [path]: text });
      expect((await app.build(DEBUG)).ran).toEqual(["shader fx/glow.frag"]);
      expect(app.text("fx/glow.frag")).toContain(text);
    }
  });

  test("sees a new license and a dependency's new asset", async () => {
    writeTree(join(app.root, "../ui"), { NOTICES: "Newer terms.", "2x/u.txt": "big" });
    expect((await app.build(DEBUG)).ran).toEqual(["notices"]);
    expect(gunzipSync(app.bytes("NOTICES.Z")).toString()).toContain("ui\n\nNewer terms.");
    expect(app.text("packages/ui/2x/u.txt")).toBe("big");
  });

  test("takes another flavor's assets", async () => {
    await app.build([...DEBUG, "--flavor", "paid"]);
    expect(app.assets().filter((path) => /^(free|paid)/.test(path))).toEqual(["paid/thanks"]);
  });

  test("a shader that only Impeller can run is a warning, also on a hit; a broken one is an error", async () => {
    writeTree(app.root, { "fx/glow.frag": "while (true) {}" });
    for (const _ of ["miss", "hit"]) {
      expect((await app.build(DEBUG)).diagnostics).toMatchObject([{ code: "shader-not-for-skia" }]);
    }
    expect(app.text("fx/glow.frag")).toMatch(/^stand-in shader for runtime-stage-gles /);
    writeTree(app.root, { "fx/glow.frag": "#error" });
    expect((await app.attempt(DEBUG)).error).toMatchObject({
      code: "shader-failed",
      message: expect.stringContaining("'#error' : stop"),
      location: { file: join(app.root, "fx/glow.frag") },
    });
    writeTree(app.root, { "fx/glow.frag": "" });
  });

  test("a missing asset stops the build before anything is compiled, unless it stops at the kernel", async () => {
    renameSync(join(app.root, "a b#.txt"), join(app.root, "gone"));
    const { error, exitCode, steps } = await app.attempt(DEBUG);
    expect([error.code, exitCode, steps]).toEqual(["asset-missing", 1, []]);
    await app.build([...DEBUG, "--until", "kernel", "--out", tempDir()]);
    renameSync(join(app.root, "gone"), join(app.root, "a b#.txt"));
  });

  test("a dry run shows each system's renderers and the icon search, and runs neither", async () => {
    app.flutter.forgetCalls();
    const shown = async (target: string) =>
      (await cli(app.root, ["release", "--target", target, "--dry-run"], { env: app.env })).all;
    expect(await shown("ios-arm64")).toMatch(/impellerc --runtime-stage-metal --iplr/);
    const macos = await shown("macos-arm64");
    expect(macos).toMatch(/impellerc --sksl --runtime-stage-metal --iplr/);
    expect(macos).toMatch(/const_finder\.dart\.snapshot --kernel-file/);
    expect(app.flutter.calls("impellerc")).toEqual([]);
  });

  test("a tool that Flutter has not downloaded is exit 3", async () => {
    rmSync(join(app.flutter.hostTools, "impellerc"));
    const { error, exitCode } = await app.attempt(DEBUG);
    expect([error.code, exitCode]).toEqual(["flutter-file-missing", 3]);
  });
});

describe("icon fonts", () => {
  const program = (icons: string) => ({
    "lib/main.dart": `import 'package:flutter/material.dart';
void main(List<String> args) => print([${icons}].map((icon) => icon.codePoint));`,
  });
  const USED = `Icons.home, const IconData(2, fontFamily: 'Kit', fontPackage: 'kit'), const IconData(7, fontFamily: 'Absent'),
    const IconData(1, fontFamily: 'Shared'), const IconData(65)`;
  const face = (family: string, asset: string) => ({ family, fonts: [{ asset }] });
  const app = flutterApp({
    app: {
      needs: ["flutter", "kit"],
      flutter: { "uses-material-design": true, fonts: [face("Shared", "s.ttf"), face("Text", "s.ttf")] },
      files: { ...program(USED), "s.ttf": iconFont([1, 2]) },
    },
    kit: { flutter: { fonts: [face("Kit", "k it.ttf")] }, files: { "k it.ttf": iconFont([1, 2, 3]) } },
  });
  const glyphs = () =>
    ["fonts/MaterialIcons-Regular.otf", "packages/kit/k%20it.ttf", "s.ttf"].map((path) =>
      codePointsOf(app.bytes(path)),
    );

  test("keep only the icons that survive tree shaking, unless text may need the font", async () => {
    const { diagnostics } = await app.build(RELEASE);
    expect(glyphs()).toEqual([[0xe318], [2], [1, 2]]);
    expect(diagnostics).toMatchObject([
      { code: "icon-font-missing", message: expect.stringContaining("Absent") },
    ]);
    expect(app.assets().filter((path) => /kernel|snapshot/.test(path))).toEqual([]);
    const library = "package:flutter/src/widgets/icon_data.dart";
    expect(app.flutter.calls("const-finder")[0].args.slice(2)).toEqual([
      ...["--class-library-uri", library, "--class-name", "IconData"],
      ...["--annotation-class-name", "_StaticIconProvider", "--annotation-class-library-uri", library],
    ]);
    expect((await app.build(RELEASE)).ran).toEqual([]);
  });

  test("a font that lacks a used icon is an error", async () => {
    writeTree(app.root, { "../kit/k it.ttf": iconFont([1]) });
    expect((await app.attempt(RELEASE)).error).toMatchObject({
      code: "icon-subset-failed",
      message: expect.stringContaining("Codepoint 2 not found"),
    });
    writeTree(app.root, { "../kit/k it.ttf": iconFont([1, 2, 3]) });
  });

  test("a new icon subsets only its own font again", async () => {
    writeTree(app.root, program(`${USED}, Icons.add`));
    const { ran } = await app.build(RELEASE);
    expect(ran.filter((name) => name.startsWith("subset"))).toEqual([
      "subset fonts/MaterialIcons-Regular.otf",
    ]);
    expect(glyphs()[0]).toEqual([0xe047, 0xe318]);
  });

  test("an icon that is not constant is an error at its line, unless shaking is off", async () => {
    writeTree(app.root, program("Icons.add, IconData(args.length, fontFamily: 'MaterialIcons')"));
    expect((await app.attempt(RELEASE)).error).toMatchObject({
      code: "icon-not-constant",
      location: { file: join(app.root, "lib/main.dart"), line: 2 },
    });
    const config = join(
      tempDir({ "c.json": '{ "plugins": [["assets", { "treeShakeIcons": false }]] }' }),
      "c.json",
    );
    await app.build([...RELEASE, "--config", config]);
    expect(glyphs()).toEqual([MATERIAL_ICONS, [1, 2, 3], [1, 2]]);
    await app.build([...RELEASE, "--no-tree-shake-icons"]);
    expect(glyphs()).toEqual([MATERIAL_ICONS, [1, 2, 3], [1, 2]]);
    rmSync(join(app.flutter.hostTools, "const_finder.dart.snapshot"));
    expect((await app.attempt(RELEASE)).error).toMatchObject({ code: "flutter-file-missing" });
  });

  describe("in a Flutter without const_finder", () => {
    beforeAll(() => {
      recordIconUses(app.flutter.root);
      for (const name of [".dart_tool/package_config.json", "pubspec.lock"])
        rmSync(join(app.root, name), { force: true });
    });

    test("come from the recorded uses, which include a call with constant arguments", async () => {
      writeTree(app.root, program(`${USED}, IconData(3, fontFamily: 'Kit', fontPackage: 'kit')`));
      expect((await app.build(RELEASE)).diagnostics).toMatchObject([{ code: "icon-font-missing" }]);
      expect(glyphs()).toEqual([[0xe318], [2, 3], [1, 2]]);
    });

    test("keep one Material icon if none is used", async () => {
      writeTree(app.root, program("const IconData(65)"));
      await app.build(RELEASE);
      expect(glyphs()).toEqual([[0xe047], [1, 2, 3], [1, 2]]);
    });

    test("fail at the line of an icon that is not constant", async () => {
      writeTree(app.root, program("IconData(1),\nIconData(args.length, fontFamily: 'MaterialIcons')"));
      expect((await app.attempt(RELEASE)).error).toMatchObject({
        code: "icon-not-constant",
        location: { file: join(app.root, "lib/main.dart"), line: 3 },
      });
    });
  });
});

describe("transformers", () => {
  const tool = `import 'dart:io';
import 'package:marks/marks.dart';
void main(List<String> args) {
  final [input, output, ...rest] = [for (final arg in args) arg.split('=').last];
  final text = File(input).readAsStringSync();
  if (text == 'fail') throw 'no good';
  if (text == 'idle') return;
  if (text == 'variables') {
    final values = [Platform.environment['named'], Platform.environment['listed'.toUpperCase()], Platform.environment['other'.toUpperCase()]];
    return File(output).writeAsStringSync(values.join(' '));
  }
  if (text == 'vague') File('$output.d').writeAsStringSync('no rule');
  if (text == 'import') {
    File('$output.d').writeAsStringSync('$output: $input more\\\\ text\\n');
    return File(output).writeAsStringSync(File('more text').readAsStringSync());
  }
  final extra = rest.map((path) => File(path).readAsStringSync()).join();
  File(output).writeAsStringSync('$text$mark$extra\${Platform.environment['FLUTTER_BUILD_MODE']}');
}`;
  const stamp = { package: "stamp" };
  const app = flutterApp({
    app: {
      needs: ["flutter"],
      devNeeds: ["stamp"],
      flutter: {
        assets: [{ path: "a.txt", transformers: [stamp, { ...stamp, args: ["--with=extra file"] }] }],
        shaders: [{ path: "s.frag", transformers: [stamp] }],
      },
      files: {
        ...MAIN,
        "a.txt": "a",
        "extra file": "+",
        "s.frag": '#include "i.glsl"\n',
        "i.glsl": "included",
      },
    },
    stamp: { needs: ["marks"], files: { "bin/stamp.dart": tool } },
    marks: { files: { "lib/marks.dart": "const mark = '!';" } },
  });

  test("run in order, on shaders too, and not again", async () => {
    await app.build(DEBUG);
    expect(app.text("a.txt")).toBe("a!debug!+debug");
    expect(app.text("s.frag")).toMatch(/\nincluded\n!debug$/);
    expect((await app.build(DEBUG)).ran).toEqual([]);
  });

  test("run again when a file that they are given, or any of their code, changes", async () => {
    writeTree(app.root, { "extra file": "-" });
    expect((await app.build(DEBUG)).ran).toEqual(["transform a.txt"]);
    writeTree(app.root, { "../marks/lib/marks.dart": "const mark = '?';" });
    await app.build(DEBUG);
    expect(app.text("a.txt")).toBe("a?debug?-debug");
  });

  test("run again when a file that their depfile names changes", async () => {
    writeTree(app.root, { "a.txt": "import", "more text": "1" });
    await app.build(DEBUG);
    expect((await app.build(DEBUG)).ran).toEqual([]);
    writeTree(app.root, { "more text": "2" });
    await app.build(DEBUG);
    expect(app.text("a.txt")).toBe("2?-debug");
  });

  test("get the variables that their code or passEnv names, which are in their key", async () => {
    writeTree(app.root, {
      "a.txt": "variables",
      "dart-build.config.yaml": "plugins: [[assets, { passEnv: [LISTED] }]]",
    });
    for (const named of ["1", "2"]) {
      Object.assign(app.env, { named, LISTED: "listed", OTHER: "other" });
      await app.build(DEBUG);
      expect(app.text("a.txt")).toBe(`${named} listed null?-debug`);
    }
  });

  test("run in every build if their depfile is malformed", async () => {
    writeTree(app.root, { "a.txt": "vague" });
    await app.build(DEBUG);
    expect(await app.build(DEBUG)).toMatchObject({
      ran: ["transform a.txt"],
      diagnostics: [{ code: "asset-depfile-invalid" }],
    });
  });

  test.each([
    ["fail", /stamp failed with exit code 255 for "a.txt".*no good/s],
    ["idle", /stamp wrote no output/],
  ])("one that would %s is an error", async (text, message) => {
    writeTree(app.root, { "a.txt": text });
    expect((await app.attempt(DEBUG)).error).toMatchObject({
      code: "asset-transformer-failed",
      message: expect.stringMatching(message),
    });
  });

  test("one that is no dependency is named", async () => {
    const pubspec = readFileSync(join(app.root, "pubspec.yaml"), "utf8");
    writeTree(app.root, { "pubspec.yaml": pubspec.replaceAll("package: stamp", "package: stomp") });
    expect((await app.attempt(DEBUG)).error).toMatchObject({
      code: "asset-transformer-unknown",
      hint: expect.stringContaining('"stamp"'),
    });
  });
});

test("deferred components are merged: for an Android release with a warning, unless that is forbidden", async () => {
  const app = flutterApp({
    app: {
      needs: ["flutter"],
      flutter: { "deferred-components": [{ name: "levels", assets: ["level/"] }] },
      files: { ...MAIN, "level/1": "" },
    },
  });
  await app.build(["debug", "--target", "android-arm64", "--target", "android-x64"]);
  expect(readdirSync(join(app.root, "build/debug/android/flutter_assets/level"))).toEqual(["1"]);
  const android = ["release", "--target", "android-arm64", "--dry-run"];
  const severities = async (options) => {
    writeTree(app.root, { "dart-build.config.json": JSON.stringify({ plugins: [["assets", options]] }) });
    const { diagnostics } = await app.attempt(android);
    return diagnostics.filter(({ message }) => message.includes("levels")).map(({ severity }) => severity);
  };
  expect(await severities({})).toEqual(["warning"]);
  expect(await severities({ mergeDeferredComponents: true })).toEqual([]);
  expect(await severities({ mergeDeferredComponents: false })).toEqual(["error"]);
});
