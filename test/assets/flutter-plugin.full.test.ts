import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { built } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";
import { appWith, flutterApp, MAIN, type PackageSpec, pubspecOf } from "./app.ts";

const DEBUG = ["debug", "--target", "linux-x64"];
const RELEASE = ["release", "--target", "linux-x64"];

describe("a Linux desktop app, run for real", () => {
  const plugin = (name: string, platform: string, body: string): PackageSpec => ({
    environment: { flutter: ">=3.0.0" },
    flutter: { plugin: { platforms: { [platform]: { dartPluginClass: "Plugin" } } } },
    files: { [`lib/${name}.dart`]: `class Plugin { static void registerWith() { ${body}; } }` },
  });
  const packages = {
    app: {
      needs: ["flutter", "broken", "tray", "phone"],
      flutter: { "default-flavor": "free" },
      files: {
        "lib/main.dart": `import 'dart:ui';
import 'package:flutter/services.dart';
void main() {
  DartPluginRegistrant.ensureInitialized();
  print([FlutterVersion.version, FlutterVersion.channel, FlutterVersion.gitUrl, FlutterVersion.frameworkRevision,
    FlutterVersion.engineRevision, FlutterVersion.dartVersion, appFlavor].join(' '));
}`,
      },
    },
    broken: plugin("broken", "linux", "throw 'no display'"),
    tray: plugin("tray", "linux", "print('tray registered')"),
    phone: plugin("phone", "android", "print('phone registered')"),
  };
  const app = flutterApp(packages);
  const VERSIONS = `3.44.0 stable https://example.com/flutter.git 0123456789 fedcba9876 ${sdk.version}`;
  const REGISTERED = ["The plugin broken failed to register and may not work: no display", "tray registered"];
  const run = async ({ artifact }) => (await execa(sdk.runtime, [artifact])).stdout.split("\n");

  test("registers this system's plugins, and knows its version and flavor", async () => {
    expect(await run(await app.build(RELEASE))).toEqual([...REGISTERED, `${VERSIONS} free`]);
    expect((await app.build(RELEASE)).ran).toEqual([]);
  });

  test("another checkout gets the same build from the cache", async () => {
    const { ran } = await built(appWith(packages), [...RELEASE, "--offline"], { env: app.env });
    expect(ran).toEqual(["pub get"]);
  });

  test("also when it is obfuscated, with the flavor of the command line", async () => {
    const flags = ["--obfuscate", "--split-debug-info", tempDir(), "--flavor", "paid"];
    expect(await run(await app.build([...RELEASE, ...flags]))).toEqual([...REGISTERED, `${VERSIONS} paid`]);
  });

  test("a plugin's edited pubspec changes the registrant", async () => {
    writeTree(app.root, { "../phone/pubspec.yaml": pubspecOf("phone", plugin("phone", "linux", "")) });
    expect(await run(await app.build(RELEASE))).toContain("phone registered");
  });

  test("a debug kernel has the registrant under its real path", async () => {
    await app.build(DEBUG);
    const uri = `file://${app.root}/.dart_tool/dart_build/linux/dart_plugin_registrant.dart`;
    expect(app.bytes("kernel_blob.bin").includes(uri)).toBe(true);
  });

  test("Flutter's own defines cannot be given other values", async () => {
    const dry = [...RELEASE, "--dry-run", "-D"];
    const { error, exitCode } = await app.attempt([...dry, "FLUTTER_CHANNEL=beta"]);
    expect([error.code, exitCode]).toEqual(["define-reserved", 2]);
    await app.build([...dry, "FLUTTER_CHANNEL=stable"]);
  });
});

describe("defines", () => {
  const definesOf = async (app) =>
    (await app.build([...DEBUG, "--dry-run"])).commands
      .flatMap(({ argv }) => argv)
      .filter((arg) => /^-D/.test(arg));

  test("experiments are listed only on a channel that has them", async () => {
    const app = flutterApp({
      app: { needs: ["flutter"], flutter: { config: { "enable-windowing": true } }, files: MAIN },
    });
    Object.assign(app.env, { HOME: tempDir(), XDG_CONFIG_HOME: undefined });
    await app.build(DEBUG);
    expect((await definesOf(app)).join()).not.toMatch(/FEATURE|FLAVOR|registrant/);
    const version = "bin/cache/flutter.version.json";
    writeTree(app.flutter.root, {
      [version]: readFileSync(join(app.flutter.root, version), "utf8").replace("stable", "main"),
    });
    writeTree(app.env.HOME, { ".config/flutter/settings": '{ "enable-accessibility-evaluations": true }' });
    expect(await definesOf(app)).toContain(
      "-DFLUTTER_ENABLED_FEATURE_FLAGS=windowing,accessibility_evaluations",
    );
  });

  test("from Flutter 3.47 the app gets its version, from the flags or else the pubspec", async () => {
    const app = flutterApp({ app: { needs: ["flutter"], files: MAIN } });
    writeTree(app.root, {
      "pubspec.yaml": `${pubspecOf("app", { needs: ["flutter"] })}version: 1.2.3-rc.1+45\n`,
    });
    const versions = async (...flags: string[]) =>
      (await app.build([...DEBUG, "--dry-run", ...flags])).commands
        .flatMap(({ argv }) => argv)
        .flatMap((arg) => /^-DFLUTTER_BUILD_(.*)/.exec(arg)?.[1] ?? []);
    expect(await versions()).toEqual([]);
    expect(await versions("-DFLUTTER_BUILD_NAME=mine", "--build-number", "7")).toEqual([
      "NAME=mine",
      "NUMBER=7",
    ]);

    const record = "bin/cache/flutter.version.json";
    const text = readFileSync(join(app.flutter.root, record), "utf8");
    writeTree(app.flutter.root, { [record]: text.replaceAll("3.44.0", "3.47.0-0.1.pre") });
    expect(await versions()).toEqual(["NAME=1.2.3-rc.1", "NUMBER=45"]);
    expect(await versions("--build-name", "2.0")).toEqual(["NAME=2.0", "NUMBER=45"]);
    const { error } = await app.attempt([...DEBUG, "--dry-run", "-DFLUTTER_BUILD_NAME=mine"]);
    expect(error).toMatchObject({ code: "define-reserved", hint: expect.stringContaining("--build-name") });
  });

  test("a default flavor that is no name is an error at its line", async () => {
    const app = flutterApp({
      app: { needs: ["flutter"], flutter: { "default-flavor": ["a"] }, files: MAIN },
    });
    expect((await app.attempt(DEBUG)).error).toMatchObject({ code: "flavor-invalid", location: { line: 9 } });
  });
});

describe("packages", () => {
  const app = flutterApp({ app: { needs: ["flutter"], files: MAIN }, extra: {} });
  const pubGets = () => app.flutter.calls("flutter").map(({ args, cwd }) => `${cwd}: ${args.join(" ")}`);
  const call = `${app.root}: --suppress-analytics --no-version-check pub get --no-example --offline`;

  test("a dry run before the first pub get shows it and writes nothing", async () => {
    const { commands } = await app.build([...DEBUG, "--dry-run"]);
    expect(commands[0].argv).toContain("pub");
    expect(existsSync(join(app.root, ".dart_tool"))).toBe(false);
  });

  test("flutter pub get runs when they are missing or stale, and not otherwise", async () => {
    await app.build(DEBUG);
    await app.build(DEBUG);
    expect(pubGets()).toEqual([call]);
    writeTree(app.root, { "pubspec.yaml": pubspecOf("app", { needs: ["flutter", "extra"] }) });
    await app.build(DEBUG);
    expect(pubGets()).toEqual([call, call]);
  });

  test("its failure is reported in pub's words", async () => {
    writeTree(app.root, { "pubspec.yaml": pubspecOf("app", { needs: ["flutter", "absent"] }) });
    expect((await app.attempt(DEBUG)).error).toMatchObject({
      code: "pub-get-failed",
      message: expect.stringContaining("absent"),
    });
  });
});

describe("localizations", () => {
  const app = flutterApp({
    app: {
      needs: ["flutter"],
      flutter: { generate: true },
      files: {
        "lib/main.dart": "import 'gen/words.dart';\nvoid main() => print(enMessages);",
        "l10n.yaml": "\uFEFFarb-dir: text\r\noutput-dir: lib/gen\r\noutput-localization-file: words.dart\r\n",
        "text/app_en.arb": '{ "hi": "Hello" }',
        "lib/gen/words_mine.dart": "// mine",
      },
    },
  });
  const generated = join(app.root, "lib/gen/words_en.dart");

  test("are generated before the compile, and once", async () => {
    expect((await app.build(DEBUG)).ran.slice(0, 3)).toEqual(["pub get", "gen-l10n", "frontend"]);
    const { mtimeMs } = statSync(generated);
    expect((await app.build(DEBUG)).ran).toEqual([]);
    expect(statSync(generated).mtimeMs).toBe(mtimeMs);
  });

  test("deleted ones come back from the cache, and the user's own file is left alone", async () => {
    rmSync(generated);
    writeTree(app.root, { "lib/gen/words_mine.dart": "// edited" });
    expect((await app.build(DEBUG)).ran).toEqual([]);
    expect(readFileSync(generated, "utf8")).toContain("Hello");
    expect(readFileSync(join(app.root, "lib/gen/words_mine.dart"), "utf8")).toBe("// edited");
  });

  test("an edited message and a new language reach the kernel", async () => {
    for (const [locale, word] of [
      ["en", "Howdy"],
      ["fr", "Salut"],
    ]) {
      writeTree(app.root, { [`text/app_${locale}.arb`]: `{ "hi": "${word}" }` });
      expect((await app.build(DEBUG)).ran).toEqual(["gen-l10n", "frontend"]);
      expect(app.bytes("kernel_blob.bin").includes(word)).toBe(true);
    }
  });

  test("a broken file fails in Flutter's words", async () => {
    writeTree(app.root, { "text/app_fr.arb": "{" });
    expect((await app.attempt(DEBUG)).error).toMatchObject({
      code: "l10n-failed",
      message: expect.stringContaining("app_fr.arb"),
    });
  });

  test("as in Flutter, l10n.yaml needs the pubspec's consent, and without it nothing is generated", async () => {
    const pubspec = (generate: boolean) => ({
      "pubspec.yaml": pubspecOf("app", { needs: ["flutter"], flutter: { generate } }),
    });
    writeTree(app.root, pubspec(false));
    expect((await app.attempt(DEBUG)).error.code).toBe("l10n-not-enabled");
    writeTree(app.root, pubspec(true));
    rmSync(join(app.root, "l10n.yaml"));
    expect((await app.build(DEBUG)).ran).not.toContain("gen-l10n");
  });
});
