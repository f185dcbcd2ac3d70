import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { loadSettings } from "../../src/builds.ts";
import { cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { FLUTTER_PUBSPEC, flutterApp, on } from "../targets/support.ts";
import { config, IOS_EMBED, NATIVE, PLUGIN, pbxproj, STARTER, UNKEYED } from "./app.ts";

// It has no gen_snapshot for a phone, as before Flutter's first build.
const flutter = flutterSdk();
const app = flutterApp({ ...NATIVE, ...config() });
const STAMP = expect.stringMatching(/^dart-build\.stamp=[\da-f]{32}$/);

async function run(dir: string, line: string, env = {}) {
  const result = await cli(dir, ["flutter", ...line.split(" ")], { env: { ...on(flutter).env, ...env } });
  const codes = [...result.stderr.matchAll(/\[([a-z-]+)\]$/gm)].map(([, code]) => code);
  return { ...result, codes, reached: result.stdout.startsWith("{") ? JSON.parse(result.stdout) : undefined };
}

describe("the starter and the stamp reach the compiler", () => {
  test.each([
    "run",
    "--verbose -d emulator run --release",
    "drive -d emulator",
    "drive -d macos",
    ...["apk", "appbundle", "aar", "ios", "ipa", "macos", "linux", "windows"].map((name) => `build ${name}`),
  ])("of %s", async (line) => {
    const { reached, all } = await run(app, `${line} --dart-define=A=b`);
    expect(reached, all).toEqual({ starter: STARTER, defines: [STAMP, "A=b"] });
  });

  test("which flutter build's own flags cannot do", async () => {
    const args = ["build", "apk", `--frontend-server-starter-path=${STARTER}`];
    expect((await execa(join(flutter.root, "bin/flutter"), args, { reject: false })).exitCode).toBe(64);
  });

  test("but not without a config, and not in place of another starter", async () => {
    expect((await run(flutterApp(), "build apk")).reached).toEqual({ defines: [] });
    expect((await run(app, "run --frontend-server-starter-path=mine.dart")).codes).toEqual([
      "build-setting-unsupported",
    ]);
  });
});

test.each([
  ["run -d chrome --release", true],
  ["run -d chrome --wasm", true],
  ["drive -d web-server --profile", true],
  ["run --release", true],
  ["run -d emulator --release", false],
  ["run", false],
])("%s gets dart-build's compilers for the web: %s", async (line, expected) => {
  const { exitCode, all } = await run(app, line);
  expect(exitCode, all).toBe(0);
  expect(flutter.calls("flutter").at(-1).args.join(" ").includes("--local-web-sdk=")).toBe(expected);
});

test("the stamp follows the config, its modules, its environment and the choice of config", async () => {
  const dir = flutterApp({
    "dart-build.config.ts": 'import "./part.ts"; export default { defines: { A: process.env.A ?? "" } };',
    "part.ts": "",
    "other.json": "{}",
  });
  const stamp = async (env = {}) => (await run(join(dir, "lib"), "run", env)).reached.defines[0];
  const stamps = [
    await stamp(),
    await stamp(),
    await stamp({ A: "1" }),
    await stamp({ DART_BUILD_CONFIG: "../other.json" }),
  ];
  writeTree(dir, { "part.ts": "export {};" });
  stamps.push(await stamp());
  expect(stamps.map((each) => stamps.indexOf(each))).toEqual([0, 0, 2, 3, 4]);
  writeTree(dir, { "dart-build.config.ts": UNKEYED });
  expect(await stamp()).toMatch(/-always$/);
});

test("the stamp follows all that the config's code reads", async () => {
  const dir = flutterApp({
    "dart-build.config.mjs": `import { readFileSync } from "node:fs";
      const forbid = [readFileSync(new URL("secret", import.meta.url), "utf8")];
      export default { buildNumber: process.env.N || String(Date.now()), plugins: [["hide-strings", { forbid }]] };`,
    secret: "first",
  });
  const stamp = async (N: string) => (await run(dir, "build apk", { N })).reached.defines[0];
  const [first, second] = [await stamp("1"), await stamp("2")];
  expect([first, second, await stamp("1")]).toEqual([STAMP, expect.not.stringContaining(first), first]);
  expect(await stamp("")).toMatch(/-always$/);
});

test("a config that depends on the targets gets the app's platform, or stops the command", async () => {
  const byTarget = (value: string) =>
    flutterApp({
      "dart-build.config.mjs": `export default ({ targets }) => ({ defines: { A: ${value} } });`,
    });
  const outcome = async (dir: string, line: string) => {
    const { reached, codes } = await run(dir, line);
    return reached ? reached.defines[0].replace(/.*=[\da-f]{32}/, "") : codes[0];
  };
  const dir = byTarget("targets[0]");
  expect(await outcome(dir, "build apk --debug")).toBe("-for-android");
  expect(await outcome(dir, "run -d macos")).toBe("-for-macos");
  expect(await outcome(dir, "run --dart-define=dart-build.platform=ios")).toBe("-for-ios");
  expect(await outcome(dir, "run")).toBe("platform-unknown");
  expect(await outcome(byTarget('targets[0].startsWith("web")'), "run")).toBe("");

  const onPhones = flutterApp({
    "dart-build.config.mjs": `export default ({ targets: [target] }) =>
      ({ obfuscate: target.startsWith("ios"), plugins: [target.startsWith("android") && "compress"] });`,
  });
  expect([await outcome(onPhones, "run"), await outcome(onPhones, "run --release")]).toEqual([
    "",
    "platform-unknown",
  ]);
});

test("the pubspec's default flavor is the build's, unless another is named", async () => {
  const dir = flutterApp({
    "pubspec.yaml": `${FLUTTER_PUBSPEC}flutter:\n  default-flavor: prod\n`,
    "dart-build.config.mjs": "export default ({ flavor }) => ({ defines: { A: flavor } });",
  });
  const flavors = async (given = {}) => {
    const { options } = await loadSettings({ cwd: dir, ...given });
    return `${options.flavor} ${options.defines.A}`;
  };
  expect([
    await flavors(),
    await flavors({ flavor: "dev" }),
    await flavors({ defines: { FLUTTER_APP_FLAVOR: "qa" } }),
  ]).toEqual(["prod prod", "dev dev", "qa qa"]);
  expect((await run(dir, "build bundle")).reached.defines).toEqual(["A=prod"]);

  // This command has no --flavor.
  const linux = (flavor: string) => {
    writeTree(dir, { "dart-build.config.mjs": `export default { flavor: "${flavor}" };` });
    return run(dir, "build linux");
  };
  expect((await linux("prod")).exitCode).toBe(0);
  expect((await linux("dev")).stderr).toContain('Put "default-flavor: dev"');
});

test("frameworks get the config's defines below the user's, and never those of another mode", async () => {
  const dir = flutterApp({
    "dart-build.config.mjs": 'export default ({ mode }) => ({ defines: { A: mode, B: "b" } });',
    "a.json": '{ "A": "file" }',
  });
  const outcome = async (flags: string) => {
    const { reached, codes } = await run(dir, `build ios-framework ${flags}`);
    return reached?.defines ?? codes;
  };
  expect(await outcome("--no-debug")).toEqual(["setting-not-applied"]);
  expect(await outcome("--no-release --no-profile")).toEqual(["A=debug", "B=b"]);
  expect(await outcome("--dart-define-from-file=a.json")).toEqual(["B=b"]);
});

describe("where transforms cannot apply", () => {
  test.each([
    ["build web --local-web-sdk=mine", "web"],
    ["run -dchrome", "web"],
    ["-d web-server drive", "web"],
    ["run -d edge --debug", "web"],
    ["test --platform chrome", "web"],
    ["test --platform chrome --wasm", "web"],
    ["attach", "attach"],
    ["drive -d flutter-tester", "drive"],
    ["build bundle", "bundle"],
    ["build ios-framework", "ios-framework"],
    ["build ios --config-only", "ios"],
  ])("%s does not start", async (line, name) => {
    flutter.forgetCalls();
    const { exitCode, codes, stderr } = await run(app, line);
    expect([exitCode, codes, flutter.calls("flutter")]).toEqual([2, ["transforms-not-applied"], []]);
    expect(stderr).toContain(`allowUntransformed: ["${name}"]`);
  });

  test("it does once the config accepts that, or has no transforms, and gets the defines", async () => {
    for (const files of [
      config('allowUntransformed: ["web"], defines: { A: "b,c" }'),
      { "dart-build.config.yaml": "defines: { A: 'b,c' }" },
    ])
      expect((await run(flutterApp(files), "run -d chrome")).reached).toEqual({ defines: ["A=b,c"] });
  });

  test("a Flutter before 3.41 builds the web by itself, and its guard stops no other platform", async () => {
    const old = flutterSdk();
    const file = join(old.root, "bin/cache/flutter.version.json");
    writeFileSync(file, readFileSync(file, "utf8").replace(old.dart.version, "3.10.9"));
    const dir = flutterApp({ "dart-build.config.yaml": "defines: { A: b }" });
    expect((await run(dir, "run -d chrome --release", on(old).env)).reached).toEqual({ defines: ["A=b"] });
    const guard = async (sdk) => (await cli(dir, ["web-guard", "release"], on(sdk))).exitCode;
    expect([await guard(old), await guard(flutter)]).toEqual([0, 2]);
  });

  test("a config function is asked about that build's flavor and entry point", async () => {
    const dir = flutterApp({
      "dart-build.config.ts": `export default ({ flavor, entry }) =>
        ({ plugins: flavor === "paid" || entry.endsWith("paid.dart") ? [${PLUGIN}] : [] });`,
    });
    const status = async (flags: string) => (await run(dir, `build apk --config-only ${flags}`)).exitCode;
    expect([
      await status("--flavor free"),
      await status("--flavor paid"),
      await status("-t lib/paid.dart"),
    ]).toEqual([0, 2, 2]);
  });
});

describe("the config's other settings", () => {
  const configured = (keys: object, files = {}) =>
    flutterApp({ ...NATIVE, "dart-build.config.json": JSON.stringify(keys), ...files });
  /** The options that Flutter got, without the starter and the stamp. */
  async function passed(dir: string, line: string) {
    flutter.forgetCalls();
    const { exitCode, all } = await run(dir, line);
    expect(exitCode, all).toBe(0);
    const { args } = flutter.calls("flutter").at(-1);
    return args.filter((arg) => arg.startsWith("--") && !/starter|dart-define|local-web-sdk/.test(arg));
  }
  const QUICK = "--inlining_depth_threshold=1";

  test("become the flags that each command has", async () => {
    const dir = configured({ obfuscate: true, treeShakeIcons: false, optimize: "quick" });
    const all = [
      "--obfuscate",
      `--split-debug-info=${join(dir, "build/symbols")}`,
      "--no-tree-shake-icons",
      `--extra-gen-snapshot-options=${QUICK}`,
    ];
    for (const name of ["apk", "aar", "ipa", "linux", "ios-framework"])
      expect(await passed(dir, `build ${name}`)).toEqual(all);
    expect(await passed(dir, "build apk --debug")).toEqual(["--debug"]);
    expect(await passed(dir, "run --release")).toEqual([
      `--extra-gen-snapshot-options=--obfuscate,${QUICK}`,
      "--release",
    ]);
    expect(await passed(dir, "drive --profile")).toEqual([
      `--android-project-arg=extra-gen-snapshot-options=--obfuscate,${QUICK}`,
      "--profile",
    ]);
  });

  test.each(["build ios-framework", "run -d chrome"])("include the generators in %s", async (line) => {
    const generator = {
      command: ["cp", "api.txt", "lib/api.g.dart"],
      inputs: ["api.txt"],
      outputs: ["lib/api.g.dart"],
    };
    const dir = configured({ plugins: [["generate", generator]] }, { "api.txt": "const api = 1;" });
    await passed(dir, line);
    expect(readFileSync(join(dir, "lib/api.g.dart"), "utf8")).toBe("const api = 1;");
  });

  test("keep the symbols that Flutter is about to overwrite", async () => {
    const dir = configured({ obfuscate: true });
    for (const release of ["first", "second", "second"]) {
      writeTree(dir, { "build/symbols/app.android-arm64.symbols": `\x7fELF ${release}` });
      await passed(dir, "build apk");
    }
    const kept = join(dir, "build/symbols/by-build-id");
    expect(
      readdirSync(kept).map((id) => readFileSync(join(kept, id, "app.android-arm64.symbols"), "utf8")),
    ).toEqual(["\x7fELF first", "\x7fELF second"]);
  });

  test("also as a built-in's options, and the command line beats them", async () => {
    const aot = { obfuscate: true, splitDebugInfo: "out", strip: false };
    const dir = configured(
      { entry: "lib/paid.dart", flavor: "paid", plugins: [["aot", aot]] },
      { "lib/paid.dart": "" },
    );
    const own = [
      "--obfuscate",
      `--split-debug-info=${join(dir, "out")}`,
      "--extra-gen-snapshot-options=--no-strip",
    ];
    expect(await passed(dir, "build apk")).toEqual([
      ...own,
      `--target=${join(dir, "lib/paid.dart")}`,
      "--flavor=paid",
    ]);
    const typed = ["--target=lib/main.dart", "--flavor=free", "--split-debug-info=mine"];
    expect(await passed(dir, `build apk ${typed.join(" ")}`)).toEqual([...own, ...typed]);
  });

  test("reach pub before Flutter runs it", async () => {
    const dir = configured({ offline: true, enforceLockfile: true });
    flutter.forgetCalls();
    // The app has no lock file.
    expect((await run(dir, "build apk")).exitCode).not.toBe(0);
    expect(flutter.calls("flutter").map(({ args }) => args.join(" "))).toEqual([
      "pub get --offline --enforce-lockfile",
    ]);
  });

  test.each([
    ["build apk", { compress: true }, "compress:android"],
    ["build ios-framework", { compression: "small" }, "compress:ios"],
    ["build linux", { compress: true }, "compress:linux"],
    ["build ipa", { plugins: [["size", { budgets: [{ max: "9 MB" }] }]] }, "size"],
    ["build ipa", { plugins: [["aot", { minOS: { ios: "17.0" } }]] }, "aot"],
    ["build apk", { genSnapshot: { "android-arm64": "pubspec.yaml" } }, "genSnapshot"],
    ["build apk", { plugins: [["assets", false]] }, "assets"],
    ["build apk", { plugins: ["./upload.mjs"] }, "upload"],
    ["run", { nativeAssets: { "package:app/zip.dart": null } }, "nativeAssets"],
    ["run -d chrome", { flavor: "paid" }, "flavor:web"],
    ["build ios-framework", { plugins: [["tfa", { deleteToString: ["package:app"] }]] }, "tfa"],
    ["build ios-framework", { buildName: "2.0" }, "buildName"],
    ["build bundle", { plugins: [["frontend", { experiments: ["variance"] }]] }, "frontend"],
  ])("stop %s where %j cannot be applied, unless the config allows that", async (line, keys, name) => {
    const files = {
      "upload.mjs":
        'export default { name: "upload", apply: ({ hooks }) => hooks.done.tap("upload", () => {}) };',
    };
    const { exitCode, codes, stderr, reached } = await run(configured(keys, files), line);
    expect([exitCode, codes, reached]).toEqual([2, ["setting-not-applied"], undefined]);
    expect(stderr).toContain(`allowIgnored: ["${name}"]`);
    expect((await run(configured({ ...keys, allowIgnored: [name] }, files), line)).exitCode).toBe(0);
  });

  test.each([
    [{ flavor: "paid" }, "flavor"],
    [{ splitDebugInfo: "symbols" }, "splitDebugInfo"],
    [{ plugins: [["size", { budgets: [{ max: "9 MB" }] }]] }, "size"],
    [{ plugins: [["web", { dart2js: ["--csp"] }]] }, "web"],
    [{ plugins: [["assets", false]] }, "assets"],
  ])("stop build web where %j cannot be applied", async (keys, name) => {
    const { codes, stderr } = await run(configured(keys), "build web");
    expect([codes, stderr]).toEqual([["setting-not-applied"], expect.stringContaining(`["${name}:web"]`)]);
  });

  test("stop assemble where its build settings lack them", async () => {
    const dir = configured({ obfuscate: true, splitDebugInfo: "out", defines: { A: "b" } });
    const { stderr } = await run(dir, "assemble -dBuildMode=release -d SplitDebugInfo=out release_bundle");
    expect(stderr).toContain("config: defines, obfuscate.");
  });

  test("count a size budget only on its own platform", async () => {
    const dir = configured({ plugins: [["size", { budgets: [{ target: "android-x64", max: "9 MB" }] }]] });
    expect([(await run(dir, "build apk")).exitCode, (await run(dir, "build ipa")).exitCode]).toEqual([2, 0]);
  });

  test("stop no build that a wired project, or one whose step is replaced, can do", async () => {
    const wired = flutterApp(NATIVE);
    await cli(wired, ["init", "--wire", "--compress"], on(flutter));
    for (const line of ["build ios --config-only", "build apk", "build linux"])
      expect(await run(wired, line)).toMatchObject({ exitCode: 0, stderr: "" });
    const replaced = configured(
      { compress: true, obfuscate: true, plugins: [["size", { save: "size.json" }]] },
      { "ios/Runner.xcodeproj/project.pbxproj": pbxproj("dart-build xcode", IOS_EMBED) },
    );
    expect(await passed(replaced, "build ipa")).toEqual([]);
  });
});

test("an archive in Xcode gets the starter from the settings that the build leaves", async () => {
  const file = "ios/Flutter/Generated.xcconfig";
  const dir = flutterApp({ ...NATIVE, ...config(), [file]: "// Generated.\nFLUTTER_TARGET=lib/main.dart\n" });
  expect([(await run(dir, "build ios")).stderr, (await run(dir, "build ios")).stderr]).toEqual(["", ""]);
  expect(readFileSync(join(dir, file), "utf8")).toBe(
    `// Generated.\nFLUTTER_TARGET=lib/main.dart\nFRONTEND_SERVER_STARTER_PATH=${STARTER}\nDART_BUILD_NODE=${process.execPath}\n`,
  );
});

test("help and other commands go to Flutter as they are", async () => {
  flutter.forgetCalls();
  expect((await run(app, "build web --help")).stdout).toBe("Usage: flutter build web");
  expect((await run(app, "--suppress-analytics nonsense --json")).exitCode).toBe(64);
  expect(flutter.calls("flutter").map(({ args }) => args.join(" "))).toEqual([
    "build web --help",
    "--suppress-analytics nonsense --json",
  ]);
});

test("arguments, input, signals and the exit status pass through", async () => {
  const other = flutterSdk();
  const script = `trap 'exit 7' TERM\nread line\nshift 4\nprintf '%s|' "$line" "$@"\nwhile sleep 0.1; do :; done`;
  writeFileSync(join(other.root, "bin/flutter"), `#!/bin/sh\n${script}\n`);
  const odd = ["a b", "$(c)", "", "--", "--help"];
  const child = cli(app, ["flutter", "run", ...odd], { ...on(other), input: "typed\n" });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await child).toMatchObject({ exitCode: 7, stdout: `typed|${odd.join("|")}|` });
});

test("without Flutter, it says so", async () => {
  const { exitCode, stderr } = await cli(app, ["flutter", "run"], { env: { PATH: "", HOME: tempDir() } });
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining("flutter-sdk-not-found")]);
});
