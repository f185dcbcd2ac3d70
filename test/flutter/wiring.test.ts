import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { applyEdits, planWiring } from "../../src/flutter/wiring/index.ts";
import { scriptsByTarget } from "../../src/flutter/xcode/project.ts";
import { cli, cliJson } from "../support/cli.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { noLinker } from "../support/needs.ts";
import { flutterApp, on, plainPackage } from "../targets/support.ts";
import { config, IOS_BUILD, IOS_EMBED, NATIVE, pbxproj } from "./app.ts";

const flutter = flutterSdk();
const IOS = "ios/Runner.xcodeproj/project.pbxproj";
const KOTLIN = "android/app/build.gradle.kts";
const WRAPPER = /env PATH=.*? xcode -- /g;

/** Every file, byte for byte. */
function contents(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, "latin1")]));
}

function wire(dir: string, direction: "wire" | "undo" = "wire") {
  const { edits, problems } = planWiring(dir, direction);
  applyEdits(edits);
  return problems.map(({ code }) => code);
}

describe("init in a Flutter app", () => {
  const init = (dir: string, ...flags: string[]) => cli(dir, ["init", ...flags], on(flutter));

  test("shows its changes, makes them once and only when told, and takes them back", async () => {
    const app = flutterApp(NATIVE);
    const original = contents(app);
    await init(app, "--wire", "--dry-run");
    expect(contents(app)).toEqual(original);

    const { stdout } = await init(app, "--compress");
    expect(stdout).toMatch(/build\.gradle\.kts\n {2}\+ apply\(from = "\.\.\/dart-build\.gradle"\)/);
    expect(stdout).toContain("Not applied");
    const configured = contents(app);
    expect(configured).toEqual({
      ...original,
      "dart-build.config.ts": expect.stringContaining('\n    "compress",'),
    });

    expect((await cliJson(app, ["init", "--wire"], on(flutter))).wiring).toEqual({
      applied: true,
      files: [
        ...["android/dart-build.gradle", KOTLIN, IOS, IOS.replace("ios", "macos")],
        ...["linux", "windows"].flatMap((name) => [`${name}/dart-build.cmake`, `${name}/CMakeLists.txt`]),
      ].map((name) => join(app, name)),
    });
    const wired = contents(app);
    for (const path of [app, root, flutter.root, process.execPath])
      expect(JSON.stringify(wired)).not.toContain(path);
    expect((await init(app, "--wire", "--compress")).stdout).toBe("The app is wired in already.");
    expect(contents(app)).toEqual(wired);

    await init(app, "--undo");
    expect(contents(app)).toEqual(configured);
  });

  test("wires what it can, and fails for the rest", async () => {
    const app = flutterApp({ ...NATIVE, [IOS]: `<<<<<<< HEAD\n${NATIVE[IOS]}` });
    const { exitCode, error, wiring } = await cliJson(app, ["init", "--wire"], on(flutter));
    expect([exitCode, error.code, error.location.file]).toEqual([1, "xcode-project-invalid", join(app, IOS)]);
    expect(wiring.files).toContain(join(app, KOTLIN));
  });

  test("a plain package has nothing to wire", async () => {
    expect((await cliJson(plainPackage(), ["init", "--wire"])).error.code).toBe("option-invalid");
  });
});

describe("the edits", () => {
  const saved = (change: (text: string) => string | Uint8Array): Tree =>
    Object.fromEntries(Object.entries(NATIVE).map(([name, text]) => [name, change(text)]));

  test.each([
    ["CRLF", saved((text) => text.replaceAll("\n", "\r\n"))],
    ["a BOM", saved((text) => `\uFEFF${text}`)],
    ["no last line ending", saved((text) => text.trimEnd())],
    ["Latin-1", saved((text) => Buffer.from(text, "latin1"))],
    [
      "Groovy",
      { "android/app/build.gradle": "plugins {\r\n\tid 'dev.flutter.flutter-gradle-plugin'\r\n}\r\n" },
    ],
    [
      "two targets' equal scripts",
      { [IOS]: pbxproj(IOS_BUILD, IOS_BUILD, `# ${IOS_BUILD}\nset -e\n${IOS_EMBED}`) },
    ],
  ])("keep a project with %s as it is, but for their own words", (_, files) => {
    const app = tempDir(files);
    const original = contents(app);
    expect(wire(app)).toEqual([]);
    expect(planWiring(app, "wire").edits).toEqual([]);
    const wired = contents(app);
    for (const [name, before] of Object.entries(original)) {
      if (/^web|\/flutter\//.test(name)) continue;
      expect(wired[name]).toContain("dart-build");
      expect(wired[name].replace(WRAPPER, "").replace(/\r?\n.*dart-build\..*/, "")).toBe(before);
      expect(/(?<!\r)\n/.test(wired[name])).toBe(/(?<!\r)\n/.test(before));
    }
    wire(app, "undo");
    expect(contents(app)).toEqual(original);
  });

  test("use each Gradle file's own language", () => {
    const app = tempDir({ "android/app/build.gradle": NATIVE[KOTLIN] });
    wire(app);
    expect(contents(app)["android/app/build.gradle"]).toMatch(/\napply from: "\.\.\/dart-build\.gradle"\n$/);
  });

  test("name a node_modules folder of the repository, but none above it", () => {
    const binFor = (files: Tree) => {
      const app = join(
        tempDir({ "node_modules/dart-build/package.json": "", [`apps/a/${IOS}`]: NATIVE[IOS], ...files }),
        "apps/a",
      );
      wire(app);
      return /\$SRCROOT\/(.*?):/.exec(contents(app)[IOS])[1];
    };
    expect([binFor({ ".git/HEAD": "" }), binFor({ "apps/.git/HEAD": "" })]).toEqual([
      "../../../node_modules/.bin",
      "../node_modules/.bin",
    ]);
  });

  test("complete a project that is half wired by hand, and leave one whose step dart-build has replaced", () => {
    const byHand = `dart-build xcode --config x.ts -- ${IOS_BUILD}`;
    const app = tempDir({ [IOS]: pbxproj(byHand, IOS_EMBED) });
    wire(app);
    expect(scriptsByTarget(contents(app)[IOS])).toEqual([[byHand, expect.stringMatching(WRAPPER)]]);

    const replaced = tempDir({
      [IOS]: pbxproj("dart-build xcode", IOS_EMBED),
      [KOTLIN]: `${NATIVE[KOTLIN]}apply(from = "../../node_modules/dart-build/resources/gradle/dart-build.gradle")\n`,
    });
    expect(planWiring(replaced, "wire")).toEqual({ edits: [], problems: [] });
  });

  test.each([
    ["a script of the user's own", { [IOS]: pbxproj("./build.sh") }],
    ["a call that a wrapper would break", { [IOS]: pbxproj(IOS_BUILD.replace("/bin/sh", "/bin/sh -x")) }],
    ["a Gradle file without Flutter", { [KOTLIN]: "plugins {}\n" }],
    ["a file in the helper's place", { [KOTLIN]: NATIVE[KOTLIN], "android/dart-build.gradle": "// Mine.\n" }],
  ])("are not made, nor undone, with %s", (_, files) => {
    const app = tempDir(files);
    const original = contents(app);
    expect([wire(app), wire(app, "undo"), contents(app)]).toEqual([["wiring-failed"], [], original]);
  });

  test("are not made over a file that was saved since they were shown", () => {
    const app = tempDir(NATIVE);
    const { edits } = planWiring(app, "wire");
    const saved = contents(writeTree(app, { "windows/CMakeLists.txt": "edited" }));
    expect(() => applyEdits(edits)).toThrow("Nothing was changed");
    expect(contents(app)).toEqual(saved);
  });
});

describe("doctor", () => {
  test("says for each platform whether transforms and compression are in force", async () => {
    const app = flutterApp({ ...NATIVE, ...config("compress: true") });
    const states = async () => {
      const { platforms } = await cliJson(app, ["doctor"], { env: { ...on(flutter).env, ...noLinker() } });
      return platforms.map(
        ({ name, transforms, compression }) => `${name} ${transforms.state} ${compression.state}`,
      );
    };
    const table = (phones: string, desktops: string, web: string) => [
      ...["android", "ios", "macos"].map((name) => `${name} ${phones}`),
      ...["linux", "windows"].map((name) => `${name} ${desktops}`),
      `web ${web}`,
    ];
    expect(await states()).toEqual(table("missing missing", "missing off", "missing off"));
    expect((await cli(app, ["doctor"], on(flutter))).stdout).toMatch(
      / {2}ios\n {4}✖ transforms: .*replace-calls.*\n +fix: Run "dart-build init --wire"/,
    );
    wire(app);
    writeTree(app, config('compress: true, allowUntransformed: ["web"]'));
    // Compression also needs a linker. See doctor.full.test.ts.
    expect(await states()).toEqual(table("on missing", "on off", "off off"));
    rmSync(join(app, "dart-build.config.ts"));
    expect(await states()).toEqual(table("off off", "off off", "off off"));
  });

  test("outside a project, finds no fault with what this machine cannot build", async () => {
    const { stdout, exitCode } = await cli(tempDir(), ["doctor"]);
    expect([exitCode, stdout.includes("✖")]).toEqual([0, false]);
    expect(stdout).toMatch(/Not available here: .*ios-arm64/);
  });
});
