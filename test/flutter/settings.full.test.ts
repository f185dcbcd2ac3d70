import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, flutterSdkRoots } from "../support/flutter-sdk.ts";
import { sdk } from "../support/sdks.ts";
import { FLUTTER_PUBSPEC, fetched, flutterApp, on } from "../targets/support.ts";
import { NATIVE } from "./app.ts";

const flutter = flutterSdk();
const configOf = (keys: object) => ({ "dart-build.config.json": JSON.stringify(keys) });

describe("Flutter's step for Xcode, wrapped", () => {
  const script = join(tempDir(), "xcode_backend.sh");
  writeFileSync(
    script,
    'echo "$DART_OBFUSCATION|$SPLIT_DEBUG_INFO|$TREE_SHAKE_ICONS|$EXTRA_GEN_SNAPSHOT_OPTIONS"',
  );
  function phase(app: string, more = {}, args = ["--", "/bin/sh", script, "build"]) {
    const env = {
      ...on(flutter).env,
      ARCHS: "arm64",
      BUILT_PRODUCTS_DIR: tempDir(),
      CONFIGURATION: "Release",
      DART_OBFUSCATION: "false",
      PLATFORM_NAME: "iphoneos",
      SOURCE_ROOT: join(app, "ios"),
      TREE_SHAKE_ICONS: "true",
    };
    return cli(app, ["xcode", ...args], { env: { ...env, ...more } });
  }

  test("gets the config's settings beside its own", async () => {
    const keys = { obfuscate: true, splitDebugInfo: "symbols", treeShakeIcons: false, optimize: "quick" };
    const app = flutterApp({ ...NATIVE, ...configOf(keys) });
    const settings = async (more = {}) => (await phase(app, more)).stdout;
    expect(await settings()).toBe(`true|${join(app, "symbols")}|false|--inlining_depth_threshold=1`);
    expect(await settings({ SPLIT_DEBUG_INFO: "mine", EXTRA_GEN_SNAPSHOT_OPTIONS: "--a" })).toBe(
      "true|mine|false|--inlining_depth_threshold=1,--a",
    );
    expect(await settings({ CONFIGURATION: "Debug" })).toBe("false||true|");
    // A phase that only compresses comes too late to change them.
    expect((await phase(app, {}, ["--compress-only"])).stderr).toContain(
      "obfuscate, splitDebugInfo, treeShakeIcons, optimize",
    );
  });

  test("does not build another flavor or entry point than the config's, unless Flutter names it", async () => {
    const files = { "lib/paid.dart": "", ...configOf({ flavor: "paid", entry: "lib/paid.dart" }) };
    const app = flutterApp({ ...NATIVE, ...files });
    const { exitCode, stderr } = await phase(app, { FLUTTER_TARGET: "lib/main.dart" });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("config: flavor, entry.")]);
    expect((await phase(app, { FLUTTER_TARGET: "lib/paid.dart", FLAVOR: "free" })).exitCode).toBe(0);
  });
});

describe("Flutter's compiler for a release, as under CMake", () => {
  const app = fetched(
    flutterApp({
      ...NATIVE,
      "pubspec.yaml": `version: 1.0.0+7\n${FLUTTER_PUBSPEC}`,
      "lib/main.dart": `void main() => print(const String.fromEnvironment('FLUTTER_BUILD_NAME') + '!');`,
    }),
    flutter,
  );
  const output = join(app, "app.dill");
  function compile(keys: object, env = {}, ...more: string[]) {
    writeTree(app, configOf(keys));
    const args = [
      ...[
        "--sdk-root",
        flutterSdkRoots().product,
        "--target=flutter",
        "--aot",
        "--tfa",
        "--target-os",
        "linux",
      ],
      ...["-Ddart.vm.product=true", "--packages", ".dart_tool/package_config.json", "--output-dill", output],
    ];
    return cli(app, ["frontend-server", ...args, ...more, "package:app/main.dart"], {
      env: { ...on(flutter).env, ...env },
    });
  }

  test.each([
    ["obfuscate", { obfuscate: true }],
    ["compress", { compress: true }],
    ["size", { plugins: [["size", { html: "size.html" }]] }],
  ])("fails a build that would ignore %s", async (name, keys) => {
    // Flutter keeps the stamp of an earlier build in its generated files.
    const stamp = `-Ddart-build.stamp=${"0".repeat(32)}`;
    const { exitCode, stderr } = await compile(keys, { DART_OBFUSCATION: "false" }, stamp);
    expect([exitCode, stderr, existsSync(output)]).toEqual([
      2,
      expect.stringContaining(`config: ${name}`),
      false,
    ]);
  });

  test("passes one that Flutter obfuscates, with the config's version", async () => {
    const env = { DART_OBFUSCATION: "true", SPLIT_DEBUG_INFO: "symbols" };
    const { exitCode, all } = await compile(
      { obfuscate: true, buildName: "2.3.4" },
      env,
      "-DFLUTTER_BUILD_NAME=1.0.0",
    );
    expect(exitCode, all).toBe(0);
    expect(readFileSync(output).includes("2.3.4")).toBe(true);
  });

  test("gives the tools the config's experiments and its choice of optimize", async () => {
    writeTree(app, {
      "spy.mjs": `export default { name: "spy", apply: ({ hooks }) =>
        hooks.toolArgs.tap({ name: "spy", stage: 1000 }, (args, tool) => console.error(tool, args.join(" "))) };`,
    });
    const plugins = [["frontend", { experiments: ["variance"] }], "./spy.mjs"];
    const { exitCode, stderr } = await compile(
      { optimize: "size", plugins },
      { DART_BUILD_CHECKED: "plain" },
    );
    expect(exitCode, stderr).toBe(0);
    expect(stderr).toMatch(/^frontend_server .*--enable-experiment=variance/m);
    expect(stderr).toMatch(/^gen_kernel .*--no-rta/m);
  });

  test("fails a build that would lose a plugin's arguments for gen_snapshot", async () => {
    writeTree(app, {
      "flag.mjs": `export default { name: "flag", apply: ({ hooks }) =>
        hooks.toolArgs.tap("flag", (args, tool) => tool === "gen_snapshot" ? ["--dwarf-stack-traces", ...args] : args) };`,
    });
    const { exitCode, stderr } = await compile({ plugins: ["./flag.mjs"] }, { DART_BUILD_CHECKED: "plain" });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('allowIgnored: ["toolArgs"]')]);
  });

  test("fails a build that would ship a forbidden name, unless Flutter obfuscates", async () => {
    writeTree(app, { "lib/main.dart": "class Nightingale {}\nvoid main() => print(Nightingale());" });
    const keys = { plugins: [["hide-strings", { forbid: ["Nightingale"] }]] };
    expect(await compile(keys)).toMatchObject({
      exitCode: 254,
      stdout: expect.stringContaining("string-forbidden"),
    });
    expect(await compile(keys, {}, "-Ddart-build.checked=obfuscated")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("string-forbid-unchecked"),
    });
  });

  test("fails a build that would ship a forbidden text", async () => {
    const plugins = [["hide-strings", { library: "package:flutter/**", forbid: ["sk_live_0123"] }]];
    writeTree(app, {
      "lib/main.dart": "import 'package:flutter/widgets.dart';\nvoid main() => print('sk_live_0123');",
    });
    const { exitCode, stdout } = await compile({ plugins });
    expect([exitCode, stdout, existsSync(output)]).toEqual([
      254,
      expect.stringContaining("string-forbidden"),
      false,
    ]);
  });
});

test("a guarded module compiles for a release only through dart-build", async () => {
  const module = flutterApp({
    "pubspec.yaml": `${FLUTTER_PUBSPEC}flutter:\n  module: { androidX: true }\n`,
    "lib/main.dart": "void main() {}",
  });
  await cli(module, ["init", "--wire"], on(flutter));
  fetched(module, flutter);
  // Flutter's registrant imports the guard.
  const args = (product: boolean) => [
    ...["--sdk-root", flutterSdkRoots().product, "--target=flutter", `-Ddart.vm.product=${product}`],
    ...["--packages", ".dart_tool/package_config.json", "--output-dill", "app.dill", "--no-link-platform"],
    ...["--source", "package:app_module_guard/guard.dart", "package:app/main.dart"],
  ];
  const stock = (product: boolean) =>
    execa(
      join(sdk.root, "bin/dartaotruntime"),
      [join(sdk.root, "bin/snapshots/frontend_server_aot.dart.snapshot"), ...args(product)],
      { cwd: module, reject: false },
    );
  expect(await stock(true)).toMatchObject({
    exitCode: 254,
    stdout: expect.stringContaining("would go without it"),
  });
  expect((await stock(false)).exitCode).toBe(0);
  for (const command of [
    ["frontend-server", ...args(true)],
    ["release", "--target", "linux-x64", "--until", "kernel"],
  ]) {
    const { exitCode, all } = await cli(module, command, on(flutter));
    expect(exitCode, all).toBe(0);
  }
});

test("Flutter's compiler for a debug build gives the config the app's target, or refuses to guess", async () => {
  const files = {
    "lib/main.dart": "void main() => print(const String.fromEnvironment('A'));",
    "dart-build.config.mjs": 'export default ({ targets }) => ({ defines: { A: "for-" + targets } });',
  };
  const app = fetched(flutterApp(files), flutter);
  const outcome = async (define: string) => {
    const args = ["--sdk-root", flutterSdkRoots().debug, "--target=flutter", "--no-link-platform", define];
    const paths = [
      "--packages",
      ".dart_tool/package_config.json",
      "--output-dill",
      "app.dill",
      "lib/main.dart",
    ];
    const { exitCode, stderr } = await cli(app, ["frontend-server", ...args, ...paths], on(flutter));
    return exitCode === 0 ? readFileSync(join(app, "app.dill"), "latin1") : stderr;
  };
  expect(await outcome(`-Ddart-build.stamp=${"0".repeat(32)}-for-android`)).toContain("for-android-arm64");
  expect(await outcome("-Ddart-build.platform=ios")).toContain("for-ios-arm64");
  expect(await outcome("-Ddart-build.stamp=ide")).toContain("platform-unknown");
});

test("Flutter's compiler takes the app's config, also for an entry point in another package", async () => {
  const core = tempDir({
    "pubspec.yaml": "name: core",
    "main.dart": "void main() => print(const String.fromEnvironment('A'));",
  });
  const app = fetched(flutterApp(configOf({ defines: { A: "from-the-app" } })), flutter);
  const args = ["--sdk-root", flutterSdkRoots().debug, "--target=flutter", "--no-link-platform"];
  const paths = ["--packages", ".dart_tool/package_config.json", "--output-dill", "app.dill"];
  const { exitCode, all } = await cli(
    app,
    ["frontend-server", ...args, ...paths, join(core, "main.dart")],
    on(flutter),
  );
  expect(exitCode, all).toBe(0);
  expect(readFileSync(join(app, "app.dill")).includes("from-the-app")).toBe(true);
});
