import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { runKernel, STARTER, TRANSFORMED, UNKEYED, UNTRANSFORMED } from "../flutter/app.ts";
import { linkSynthetic } from "../snapshot/support/synthetic.ts";
import { cli, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, installGenSnapshots, type TestFlutterSdk } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { FLUTTER_PUBSPEC, fetched, flutterApp, on } from "./support.ts";

const BUILD_SCRIPT = `apply from: "${join(import.meta.dirname, "gradle/flutter-plugin.gradle")}"
apply from: "${join(root, "resources/gradle/dart-build.gradle")}"
`;

/** Java's settings for a process that lives too briefly to gain from the optimizing compiler. */
const QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

describe.runIf(has("gradle", "clang", "ld.lld"))("the Gradle script", () => {
  let flutter: TestFlutterSdk;
  // A home of its own, so that the daemon is this file's and no other is stopped.
  const env = {
    ...testEnv,
    GRADLE_OPTS: QUICK_START,
    GRADLE_USER_HOME: tempDir({
      "gradle.properties": `org.gradle.jvmargs=${QUICK_START} -Xms256m\norg.gradle.daemon.idletimeout=120000\n`,
    }),
  };

  beforeAll(async () => {
    flutter = flutterSdk();
    await installGenSnapshots(flutter);
  });
  afterAll(async () => {
    await execa("gradle", ["--stop"], { env });
  });

  function androidProject(files = {}) {
    const app = flutterApp({
      "android/settings.gradle": 'include ":app"\n',
      "android/gradle.properties": `flutter.sdk=${flutter.root}\ndartBuild.node=${process.execPath}\n`,
      "android/app/build.gradle": BUILD_SCRIPT,
      ...files,
    });
    fetched(app, flutter);
    const gradle = (...args: string[]) =>
      execa("gradle", ["--offline", "--console=plain", "--warning-mode=fail", ...args], {
        cwd: join(app, "android"),
        env,
        all: true,
        reject: false,
      });
    /** How each task ended. */
    const outcomes = async (...args: string[]) => {
      const { all, exitCode } = await gradle(...args);
      expect(exitCode, all).toBe(0);
      return Object.fromEntries(
        [...all.matchAll(/^> Task :app:(\w+) ?(.*)$/gm)].map(([, task, outcome]) => [task, outcome || "ran"]),
      );
    };
    return { app, apk: join(app, "android/app/build/apk"), gradle, outcomes };
  }

  test("dart-build makes the task's outputs, a second run is up to date, and each kind of edit reruns it", async () => {
    const { app, apk, outcomes } = androidProject({
      "pubspec.yaml": `${FLUTTER_PUBSPEC}  words:\n    path: packages/words\nflutter:\n  assets:\n    - assets/\n`,
      "packages/words/pubspec.yaml": "name: words\nenvironment:\n  sdk: ^3.6.0\n",
      "packages/words/lib/words.dart": "const word = 'one';\n",
      "lib/main.dart": "import 'package:words/words.dart';\nvoid main() => print(word);\n",
    });
    expect(await outcomes("assembleStagingRelease")).toEqual({
      dartBuildStagingRelease: "ran",
      compileFlutterBuildStagingRelease: "SKIPPED",
      assembleStagingRelease: "ran",
    });
    for (const [abi, cpu] of [
      ["arm64-v8a", "arm64"],
      ["armeabi-v7a", "arm"],
    ]) {
      expect(readdirSync(join(apk, "release/lib", abi))).toEqual(["libapp.so"]);
      expect((await loadSnapshotFile(join(apk, "release/lib", abi, "libapp.so"))).snapshots[0].cpu).toBe(cpu);
    }
    expect(readFileSync(join(apk, "release/assets/flutter_assets/assets/note.txt"), "utf8")).toBe("a note");
    expect(await outcomes("assembleStagingRelease")).toMatchObject({
      dartBuildStagingRelease: "UP-TO-DATE",
      assembleStagingRelease: "UP-TO-DATE",
    });

    // Debug builds are quick, and their kernel shows what was compiled.
    const debug = async (...args: string[]) =>
      (await outcomes("assembleStagingDebug", "--configuration-cache", ...args)).dartBuildStagingDebug;
    const assets = join(apk, "debug/assets/flutter_assets");
    const kernel = () => readFileSync(join(assets, "kernel_blob.bin"), "latin1");
    expect([await debug(), await debug()]).toEqual(["ran", "UP-TO-DATE"]);
    expect(existsSync(join(apk, "debug/lib"))).toBe(false);

    writeTree(app, { "packages/words/lib/words.dart": "const word = 'from the package';\n" });
    await debug();
    expect(kernel()).toContain("from the package");
    writeTree(app, { "assets/new.txt": "new" });
    await debug();
    expect(existsSync(join(assets, "assets/new.txt"))).toBe(true);
    writeTree(app, {
      "lib/main.dart":
        "void main() => print(const String.fromEnvironment('A') + const String.fromEnvironment('FLUTTER_APP_FLAVOR'));\n",
    });
    await debug();
    expect(kernel()).toContain("staging");
    const define = `-Pdart-defines=${Buffer.from("A=from a define").toString("base64")}`;
    expect([await debug(define), await debug(define)]).toEqual(["ran", "UP-TO-DATE"]);
    expect(kernel()).toContain("from a define");
  });

  test("a hook's libraries land where Flutter's tasks look for them", async () => {
    // Any library for each CPU will do.
    const [arm64, arm] = await Promise.all([sass("android-arm64"), sass("android-arm")]);
    // The hook finds them only if it is told the variant's minSdk.
    const hook = `import 'dart:convert'; import 'dart:io';
      void main(List<String> args) {
        final input = jsonDecode(File(args.first.substring('--config='.length)).readAsStringSync());
        final code = input['config']['extensions']['code_assets'];
        final file = File('\${code['android']['target_ndk_api']}/\${code['target_architecture']}/libzip.so');
        final encoding = {'id': 'package:app/zip', 'file': file.absolute.path, 'link_mode': {'type': 'dynamic_loading_bundle'}};
        File(input['out_file']).writeAsStringSync(jsonEncode({
          'timestamp': '\${DateTime.now()}', 'assets': [{'type': 'code_assets/code', 'encoding': encoding}]}));
      }`;
    const { apk, outcomes } = androidProject({
      "28/arm64/libzip.so": readFileSync(arm64.snapshot),
      "28/arm/libzip.so": readFileSync(arm.snapshot),
      "hook/build.dart": hook,
    });
    await outcomes("assembleStagingDebug");
    expect(
      readFileSync(join(apk, "debug/lib/armeabi-v7a/libzip.so")).equals(readFileSync(arm.snapshot)),
    ).toBe(true);
    expect(readdirSync(join(apk, "debug/lib/arm64-v8a"))).toEqual(["libzip.so"]);
  });

  test("a compile error fails the build with its place", async () => {
    const { gradle } = androidProject({ "lib/main.dart": "void main() => missing();\n" });
    const { all, exitCode } = await gradle("assembleStagingDebug");
    expect(exitCode).toBe(1);
    expect(all).toContain("lib/main.dart:1:16: error: Method not found: 'missing'.");
  });

  test("compressOnly compresses what Flutter's task made, and leaves it up to date", async () => {
    const { apk, outcomes } = androidProject();
    const snapshot = await linkSynthetic(join(tempDir(), "app.so"), {
      target: { os: "android", cpu: "arm64" },
      features: "product arm64 android compressed-pointers",
      body: Buffer.alloc(200_000, "snapshot"),
    });
    const compile = async (...more: string[]) =>
      (
        await outcomes(
          "assembleStagingRelease",
          `-Pprebuilt=${snapshot}`,
          "-PdartBuild.compressOnly=true",
          ...more,
        )
      ).compileFlutterBuildStagingRelease;
    expect([await compile(), await compile()]).toEqual(["ran", "UP-TO-DATE"]);
    const kind = async () =>
      (await loadSnapshotFile(join(apk, "release/lib/arm64-v8a/libapp.so"))).snapshots[0].compression.kind;
    expect([await kind(), await compile("-PdartBuild.compression=small"), await kind()]).toEqual([
      "fast",
      "ran",
      "small",
    ]);
  });

  test("Flutter's own task gets the config's settings and Android's NDK, or does not run", async () => {
    const { app, gradle } = androidProject({
      "dart-build.config.yaml": "{ obfuscate: true, treeShakeIcons: false, optimize: quick }",
    });
    const snapshot = await linkSynthetic(join(tempDir(), "app.so"), {
      target: { os: "android", cpu: "arm64" },
      features: "product arm64 android compressed-pointers",
      body: Buffer.alloc(200_000, "snapshot"),
    });
    const ndk = tempDir();
    const bin = join(ndk, "toolchains/llvm/prebuilt/linux-x86_64/bin");
    mkdirSync(bin, { recursive: true });
    for (const name of ["clang", "ld.lld"])
      writeFileSync(join(bin, name), "#!/bin/sh\necho 'the NDK was asked' >&2\nexit 1\n", { mode: 0o755 });
    const build = (...more: string[]) =>
      gradle("assembleStagingRelease", `-Pprebuilt=${snapshot}`, "-PdartBuild.wired=true", ...more);
    const { all } = await build("-PdartBuild.compress=true", `-Pndk=${ndk}`);
    expect(all).toContain(
      `settings: [true, ${join(app, "build/symbols")}, false, --inlining_depth_threshold=1]`,
    );
    expect(all).toContain("the NDK was asked");

    writeTree(app, { "dart-build.config.yaml": "plugins: [[size, { budgets: [{ max: 1 MB }] }]]" });
    const refused = await build();
    expect([refused.exitCode, refused.all]).toEqual([1, expect.stringContaining('allowIgnored: ["size"]')]);
  });

  test("the properties optimize and compression reach the build", async () => {
    const { app, apk, outcomes } = androidProject();
    const properties = ["-PdartBuild.optimize=quick", "-PdartBuild.compression=fast"];
    await outcomes("assembleStagingRelease", ...properties);
    const { snapshots } = await loadSnapshotFile(join(apk, "release/lib/arm64-v8a/libapp.so"));
    const manifest = join(
      app,
      "android/app/build/intermediates/dart-build/stagingRelease/android/manifest.json",
    );
    expect([snapshots[0].compression.kind, JSON.parse(readFileSync(manifest, "utf8")).optimize]).toEqual([
      "fast",
      "quick",
    ]);
  });

  test("as flutter test integration_test and a device farm call it", async () => {
    const { apk, outcomes } = androidProject(TRANSFORMED);
    const listener = join(tempDir({ "listener.dart": "export 'package:app/main.dart';" }), "listener.dart");
    flutter.forgetCalls();
    await outcomes(
      "assembleStagingDebug",
      `-Ptarget=${listener}`,
      `-Pfrontend-server-starter-path=${STARTER}`,
    );
    expect([await runKernel(join(apk, "debug/assets")), flutter.calls("flutter")]).toEqual([
      "transformed",
      [],
    ]);
    expect(await outcomes("app:assembleAndroidTest")).toEqual({ assembleAndroidTest: "UP-TO-DATE" });
  });

  test("once wired in, Flutter's own task compiles through dart-build, and follows the config", async () => {
    const { app, apk, gradle } = androidProject({
      ...UNTRANSFORMED,
      "android/app/build.gradle": `${BUILD_SCRIPT.split("\n")[0]}\nflutter {\n}\n`,
    });
    expect((await cli(app, ["init", "--wire"], on(flutter))).exitCode).toBe(0);
    rmSync(join(app, "dart-build.config.ts"));
    mkdirSync(join(app, "node_modules"));
    symlinkSync(root, join(app, "node_modules/dart-build"));
    const build = async () => {
      const { all, exitCode } = await gradle("assembleStagingDebug", "--configuration-cache");
      expect(exitCode, all).toBe(0);
      return { all, compiled: all.includes("Compiled the kernel.") };
    };
    const printed = () => runKernel(join(apk, "debug/assets"));
    await build();
    expect(await printed()).toBe("plain");

    writeTree(app, TRANSFORMED);
    expect((await build()).all).toContain("transforms-at-risk");
    expect([await printed(), (await build()).compiled]).toEqual(["transformed", false]);

    writeTree(app, { "dart-build.config.ts": UNKEYED });
    const runs = [await build(), await build(), await build()];
    expect(runs.map(({ compiled }) => compiled)).toEqual([true, true, true]);
  });

  test("in a wired app, a module that init could not find does not build without dart-build", async () => {
    const plain = `${BUILD_SCRIPT.split("\n")[0]}\n`;
    const { app, gradle } = androidProject({
      "android/settings.gradle": `include ":app", ":tv"\nproject(":tv").projectDir = file("../" + "llehs".reverse())\n`,
      "android/app/build.gradle": `ext["dartBuild.wired"] = "true"\n${BUILD_SCRIPT}`,
      "shell/build.gradle": plain,
    });
    const plan = () => gradle(":tv:assembleStagingDebug", "--dry-run");
    expect((await plan()).all).toContain(
      ":tv:compileFlutterBuildStagingDebug would compile without dart-build",
    );
    writeTree(app, { "shell/build.gradle": BUILD_SCRIPT });
    expect((await plan()).exitCode).toBe(0);
  });

  test("compressOnly alone does not let an app with transforms through", async () => {
    const { all, exitCode } = await androidProject(TRANSFORMED).gradle(
      "assembleStagingDebug",
      "-PdartBuild.compressOnly=true",
    );
    expect([exitCode, all]).toEqual([1, expect.stringContaining("transforms-not-applied")]);
  });

  test("a project without Flutter's plugin, or with a task that the script missed, is refused", async () => {
    const { app, gradle } = androidProject({ "android/app/build.gradle": BUILD_SCRIPT.split("\n")[1] });
    expect((await gradle("help")).all).toContain("did not find Flutter's plugin");
    // Applied twice, as by hand and through init.
    writeTree(app, { "android/app/build.gradle": BUILD_SCRIPT + BUILD_SCRIPT.split("\n")[1] });
    expect((await gradle("assembleStagingDebug", "-Pprefix=renamed")).all).toContain(
      "does not know Flutter's task :app:renamedStagingDebug",
    );
  });
});
