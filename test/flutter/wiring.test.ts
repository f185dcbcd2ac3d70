import {
  appendFileSync,
  chmodSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import which from "which";
import { parse, stringify } from "yaml";
import { root } from "../../scripts/constants.ts";
import { readYamlFile } from "../../src/dart/project/yaml-file.ts";
import { applyEdits, planWiring, roleIn } from "../../src/flutter/wiring/index.ts";
import { web } from "../../src/flutter/wiring/web.ts";
import { scriptsByTarget } from "../../src/flutter/xcode/project.ts";
import { cli, cliJson } from "../support/cli.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { noLinker } from "../support/needs.ts";
import { FLUTTER_PUBSPEC, flutterApp, on, plainPackage } from "../targets/support.ts";
import { config, IOS_BUILD, IOS_EMBED, NATIVE, pbxproj } from "./app.ts";

const flutter = flutterSdk();
const IOS = "ios/Runner.xcodeproj/project.pbxproj";
const KOTLIN = "android/app/build.gradle.kts";
const XCPROJ = "ios/Runner.xcodeproj/project.xcproj";
const CMAKE = "linux/CMakeLists.txt";
const WRAPPER = /\/bin\/sh \S*dart-build\.sh\S* dart-build xcode -- /g;

/** A project in Xcode's JSON format, with these scripts in each target. */
function xcproj(...targets: (string | string[])[][]) {
  const phase = (script) => `{ "kind": "script", "shell": "/bin/sh", "script": ${JSON.stringify(script)}, },`;
  const target = (scripts) =>
    `    { "build-phases": [ "compile-sources", ${scripts.map(phase).join(" ")} ], },\n`;
  return `{\n  // Xcode's own "comment".\n  "targets": [\n${targets.map(target).join("")}  ],\n}\n`;
}

/** Every file, byte for byte. */
function contents(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => !relative(dir, path).startsWith(".dart_tool"));
  return Object.fromEntries(paths.map((path) => [relative(dir, path), readFileSync(path, "latin1")]));
}

function wire(dir: string, direction: "wire" | "undo" = "wire") {
  const { edits, problems } = planWiring(dir, direction);
  applyEdits(dir, edits);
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
      "tsconfig.json": expect.stringContaining("dart-build.config.ts"),
    });

    expect((await cliJson(app, ["init", "--wire"], on(flutter))).wiring).toEqual({
      applied: true,
      files: [
        ...["android/dart-build.gradle", KOTLIN],
        ...["ios", "macos"].flatMap((name) => [`${name}/dart-build.sh`, IOS.replace("ios", name)]),
        ...["linux", "windows"].flatMap((name) => [`${name}/dart-build.cmake`, `${name}/CMakeLists.txt`]),
        ...["pubspec.yaml", "bin/guard.dart", "lib/src/guard.txt"].map((name) => `tool/web_guard/${name}`),
        "pubspec.yaml",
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

  test("guards a module for add-to-app, also one that has a folder for the web", async () => {
    const module = flutterApp({
      ...config(),
      "pubspec.yaml": `${FLUTTER_PUBSPEC}flutter:\n  module: { androidX: true }\n`,
      "web/index.html": "",
    });
    const original = contents(module);
    const states = async () =>
      (await cliJson(module, ["doctor"], on(flutter))).platforms.map(
        ({ name, transforms }) => `${name} ${transforms.state}`,
      );
    expect(await states()).toEqual(["web missing", "module missing"]);
    expect((await init(module, "--wire")).exitCode).toBe(0);
    expect(await states()).toEqual(["web guarded", "module guarded"]);
    await init(module, "--undo");
    expect(contents(module)).toEqual(original);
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
    ["CR alone", { [IOS]: NATIVE[IOS].replaceAll("\n", "\r") }],
    ["a BOM", saved((text) => `\uFEFF${text}`)],
    ["no last line ending", saved((text) => text.trimEnd())],
    ["Latin-1", saved((text) => Buffer.from(text, "latin1"))],
    [
      "Groovy",
      { "android/app/build.gradle": "plugins {\r\n\tid 'dev.flutter.flutter-gradle-plugin'\r\n}\r\n" },
    ],
    ["Xcode's JSON format", { [XCPROJ]: xcproj([IOS_BUILD, ["set -e", IOS_EMBED, ""]]) }],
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

  const PUBSPECS = {
    "no assets": "name: app\n",
    "empty keys": "name: app\ndev_dependencies:\n\nflutter:\n  # assets:\n  #   - a.png\n",
    "other entries":
      "name: app\ndev_dependencies:\n    a: any # b\nflutter: # c\n    assets:\n    - a.png\n    b: c\n",
    "an empty list": "name: app\nflutter:\n  assets: []\n",
    brackets: "name: app\ndev_dependencies: { a: any }\nflutter:\n  assets: [\n    a.png,\n  ]\n",
    JSON: '{\n  "name": "app",\n  "flutter": { "generate": true }\n}\n',
  };
  test.each(Object.entries(PUBSPECS))(
    "guard the web in a pubspec with %s, however it is saved",
    (_, text) => {
      const forms = [
        text,
        text.replaceAll("\n", "\r\n"),
        text.replaceAll("\n", "\r"),
        `\uFEFF${text.trimEnd()}`,
      ];
      for (const form of forms) {
        const app = tempDir({ "pubspec.yaml": form, "web/index.html": "" });
        const [original, read] = [contents(app), () => readYamlFile(join(app, "pubspec.yaml")).value];
        const { dev_dependencies, flutter, ...rest } = read();
        expect([wire(app), web.isInstalled(app), planWiring(app, "wire").edits]).toEqual([[], true, []]);
        const guard = {
          path: "packages/app_web_guard/src/guard.txt",
          platforms: ["web"],
          transformers: [{ package: "app_web_guard:guard" }],
        };
        expect(read()).toEqual({
          ...rest,
          dev_dependencies: { ...dev_dependencies, app_web_guard: { path: "tool/web_guard" } },
          flutter: {
            ...flutter,
            assets: [{ path: "tool/web_guard/lib/", platforms: ["web"] }, guard, ...(flutter?.assets ?? [])],
          },
        });
        expect([wire(app, "undo"), contents(app), readdirSync(app)]).toEqual([
          [],
          original,
          ["pubspec.yaml", "web"],
        ]);
      }
    },
  );

  test("take the web's guard out of a pubspec that has been edited since", () => {
    const app = tempDir({ "pubspec.yaml": "name: app\nflutter:\n", "web/index.html": "" });
    wire(app);
    const edited = parse(contents(app)["pubspec.yaml"]);
    edited.name = "renamed";
    edited.flutter.assets.push("a.png");
    edited.dev_dependencies.mine = "any";
    writeTree(app, { "pubspec.yaml": stringify(edited) });
    rmSync(join(app, "web"), { recursive: true });
    expect([wire(app, "undo"), contents(app)]).toEqual([
      [],
      { "pubspec.yaml": "name: renamed\nflutter:\n  assets:\n    - a.png\ndev_dependencies:\n  mine: any\n" },
    ]);
  });

  test("leave a pubspec alone whose assets are an alias", () => {
    const app = tempDir({
      "pubspec.yaml": "name: app\nall: &all [a.png]\nflutter:\n  assets: *all\n",
      "web/index.html": "",
    });
    const original = contents(app);
    expect([wire(app), contents(app)]).toEqual([["wiring-failed"], original]);
  });

  test("use each Gradle file's own language", () => {
    const app = tempDir({ "android/app/build.gradle": NATIVE[KOTLIN] });
    wire(app);
    expect(contents(app)["android/app/build.gradle"]).toMatch(/\napply from: "\.\.\/dart-build\.gradle"\n$/);
  });

  test("reach every target of every project, by whatever path it calls Flutter", () => {
    const byPath = IOS_BUILD.replace("$FLUTTER_ROOT", "$SRCROOT/../my sdk");
    const other = IOS.replace("Runner", "Nightly");
    const app = tempDir({
      [XCPROJ]: xcproj(["dart-build xcode", IOS_EMBED], [`${byPath} 2>&1`, IOS_EMBED]),
      [other]: pbxproj(IOS_BUILD.replace(/build$/, "prepare"), `cd ..\nA=b ${IOS_BUILD}`, IOS_EMBED),
      [IOS.replace("Runner", "Library")]: pbxproj("./lint.sh"),
    });
    expect([roleIn(app, "ios").compiles, wire(app)]).toEqual([false, []]);
    const wrapped = (file: string) =>
      scriptsByTarget(contents(app)[file], file).map((scripts) =>
        scripts.map((script) => script.includes(" -- ")),
      );
    expect([...wrapped(XCPROJ), ...wrapped(other)]).toEqual([
      [false, true],
      [true, true],
      [false, true, true],
    ]);
    expect(roleIn(app, "ios")).toEqual({ compiles: true, replacesStep: false, compresses: "as configured" });
  });

  test.each([
    ["android", KOTLIN, `${NATIVE[KOTLIN]}/*\napply(from = "../dart-build.gradle")\n*/\n`],
    ["android", KOTLIN, `val glob = "a/*"\n${NATIVE[KOTLIN]}// apply(from = "../dart-build.gradle") */\n`],
    ["android", KOTLIN, `${NATIVE[KOTLIN]}/* a /* b */\napply(from = "../dart-build.gradle")\n*/\n`],
    ["android", KOTLIN, `${NATIVE[KOTLIN]}val a = """\napply(from = "../dart-build.gradle")\n"""\n`],
    ["android", "android/app/build.gradle", `/* a /* b */\n${NATIVE[KOTLIN]}`],
    ["linux", CMAKE, `#[=[\ninclude(dart-build.cmake)\nadd_subdirectory(flutter)\n]=]\n${NATIVE[CMAKE]}`],
    ["ios", IOS, pbxproj(`${IOS_BUILD} # it's slower than dart-build xcode`, IOS_EMBED)],
    ["ios", IOS, pbxproj(`echo "try dart-build xcode"\n${IOS_BUILD}`, IOS_EMBED)],
  ])("take no comment in the %s project for wiring", (platform, file, text) => {
    const app = tempDir({ [file]: text });
    const compiles = () => roleIn(app, platform).compiles;
    expect([compiles(), wire(app), compiles(), wire(app, "undo")]).toEqual([false, [], true, []]);
    expect(readFileSync(join(app, file), "utf8")).toBe(text);
  });

  test("count a target that calls Flutter from script files as wired only once those calls are wrapped", () => {
    const steps = ["build", "embed_and_thin"].map((step) => `sh "\${SRCROOT}/my scripts/run.sh" ${step}`);
    const inner = IOS_BUILD.replace(/build$/, '"$1"');
    const app = tempDir({
      [IOS]: pbxproj(IOS_BUILD, IOS_EMBED),
      [XCPROJ.replace("Runner", "Nightly")]: xcproj(steps),
      "ios/my scripts/run.sh": '. "$(dirname "$0")/run.sh"\n"$(dirname "$0")/flutter" "$1"',
      "ios/my scripts/flutter": `#!/bin/sh\n${inner}`,
    });
    expect([wire(app), roleIn(app, "ios").compiles]).toEqual([["wiring-failed"], false]);
    writeTree(app, { "ios/my scripts/flutter": `#!/bin/sh\ndart-build xcode -- ${inner}` });
    expect([wire(app), roleIn(app, "ios")]).toEqual([
      [],
      { compiles: true, replacesStep: false, compresses: "as configured" },
    ]);
  });

  test("reach every Gradle module and Xcode project that builds Flutter, at any depth", () => {
    const [tv, clip] = ["android/apps/tv/build.gradle.kts", "ios/Clip/Clip.xcodeproj/project.pbxproj"];
    const others = { "android/lib/build.gradle": "", "ios/Pods/Pods.xcodeproj/project.pbxproj": NATIVE[IOS] };
    const app = tempDir({ [KOTLIN]: NATIVE[KOTLIN], [IOS]: NATIVE[IOS] });
    wire(app);
    writeTree(app, { ...others, [tv]: NATIVE[KOTLIN], [clip]: NATIVE[IOS] });
    const compiles = () => ["android", "ios"].map((name) => roleIn(app, name).compiles);
    expect([compiles(), wire(app), compiles()]).toEqual([[false, false], [], [true, true]]);
    expect(contents(app)[tv]).toContain('apply(from = "../../dart-build.gradle")');
    expect(contents(app)[clip]).toContain("$SRCROOT/../dart-build.sh");
    wire(app, "undo");
    const texts = [tv, clip].map((file) => readFileSync(join(app, file), "utf8"));
    expect(texts).toEqual([NATIVE[KOTLIN], NATIVE[IOS]]);
  });

  test.each([
    ["native/tv", 'project(":tv").projectDir = file("../native/tv")', "../../android"],
    ["native/tv", 'project(":tv").projectDir = File("$rootDir/../native/tv")', "../../android"],
    [
      "native/tv",
      'val all = file("../native")\nproject(":tv").projectDir = File(all, "tv")',
      "../../android",
    ],
    ["tv", 'includeFlat("tv")', "../android"],
  ])("reach a Gradle module in %s, by %s", (folder, settings, way) => {
    const tv = `${folder}/build.gradle.kts`;
    const app = tempDir({ [KOTLIN]: NATIVE[KOTLIN], [`old/${KOTLIN}`]: NATIVE[KOTLIN] });
    wire(app);
    writeTree(app, { [tv]: NATIVE[KOTLIN], "android/settings.gradle.kts": `include(":app")\n${settings}` });
    const compiles = () => roleIn(app, "android").compiles;
    expect([compiles(), wire(app), compiles()]).toEqual([false, [], true]);
    expect(contents(app)[tv]).toContain(`apply(from = "${way}/dart-build.gradle")`);
    expect(contents(app)[`old/${KOTLIN}`]).not.toContain("dart-build");
    wire(app, "undo");
    expect(readFileSync(join(app, tv), "utf8")).toBe(NATIVE[KOTLIN]);
  });

  test("fail for a Gradle module that builds Flutter outside the app's folder", () => {
    const app = join(
      tempDir({
        [`app/${KOTLIN}`]: NATIVE[KOTLIN],
        "app/android/settings.gradle": "project(':tv').projectDir = new File(settingsDir, '../../tv')",
        "tv/build.gradle.kts": NATIVE[KOTLIN],
      }),
      "app",
    );
    expect([wire(app), roleIn(app, "android").compiles]).toEqual([["wiring-failed"], false]);
  });

  const SCRIPT = '"$FLUTTER_ROOT/packages/flutter_tools/bin/xcode_backend.sh"';
  test.each([
    `echo "Running "${SCRIPT} >&2\nCALL`,
    `chmod +x ${SCRIPT} && CALL`,
    `if [ -f ${SCRIPT} ]; then CALL; fi`,
    `[[ -n "$A" && -x ${SCRIPT} ]] || exit 1\nCALL`,
    "if ! CALL; then exit 1; fi",
    "case $CONFIGURATION in Debug*) CALL ;;\n  A|B)\n CALL ;; *) CALL ;; esac",
    'A="a b" B=$(pwd) env LANG=C CALL',
  ])("wrap the calls, and nothing else, in %j", (script) => {
    const app = tempDir({ [XCPROJ]: xcproj([script.replaceAll("CALL", IOS_BUILD), IOS_EMBED]) });
    expect([wire(app), roleIn(app, "ios").compiles]).toEqual([[], true]);
    const [[wired]] = scriptsByTarget(contents(app)[XCPROJ], XCPROJ);
    expect(wired.replace(WRAPPER, "WRAPPED ")).toBe(script.replaceAll("CALL", `WRAPPED ${IOS_BUILD}`));
  });

  test.each([
    `echo ${SCRIPT} build | sh`,
    `echo ${SCRIPT} build > step.sh`,
    `$(echo ${SCRIPT}) build`,
    `$(which "sh") ${SCRIPT} build`,
    'echo "$(sh $F/xcode_backend.sh build)"',
  ])("fail for a phase that may run Flutter's script by %s", (script) => {
    expect(wire(tempDir({ [XCPROJ]: xcproj([IOS_BUILD, script, IOS_EMBED]) }))).toEqual(["wiring-failed"]);
  });

  test("leave alone a vendored package, and a module that only compiles against Flutter's plugin", () => {
    const others = {
      [`android/plugins/cam/example/${KOTLIN}`]: NATIVE[KOTLIN],
      "ios/cam/pubspec.yaml": "name: cam",
      [`ios/cam/demo/${IOS}`]: NATIVE[IOS],
      "android/build-logic/build.gradle.kts":
        'dependencies { compileOnly("dev.flutter.flutter-gradle-plugin:dev.flutter.flutter-gradle-plugin.gradle.plugin:1.0.0") }',
    };
    const app = tempDir({ ...others, [KOTLIN]: NATIVE[KOTLIN], [IOS]: NATIVE[IOS] });
    expect([wire(app), roleIn(app, "android").compiles, roleIn(app, "ios").compiles]).toEqual([
      [],
      true,
      true,
    ]);
    for (const [file, text] of Object.entries(others))
      expect(readFileSync(join(app, file), "utf8")).toBe(text);
  });

  test.each([
    'cd "$SRCROOT/scripts" && ./step.sh build',
    'dart "$FLUTTER_ROOT/packages/flutter_tools/bin/xcode_backend.dart" build ios',
    '"$FLUTTER_ROOT/bin/flutter" assemble release_ios_bundle_flutter_assets',
  ])("fail for a target that compiles by %s", (script) => {
    const app = tempDir({
      [XCPROJ]: xcproj([IOS_BUILD, IOS_EMBED], [script]),
      "ios/scripts/step.sh": IOS_BUILD.replace(/build$/, '"$1"'),
    });
    expect(wire(app)).toEqual(["wiring-failed"]);
  });

  test("move an include that comes too late to have an effect", () => {
    const app = tempDir({ [CMAKE]: `${NATIVE[CMAKE]}include(dart-build.cmake)\n` });
    expect([roleIn(app, "linux").compiles, wire(app)]).toEqual([false, []]);
    expect(contents(app)[CMAKE]).toBe(NATIVE[CMAKE].replace("add_sub", "include(dart-build.cmake)\n$&"));
  });

  test("never lose the lines that the user added to a helper", () => {
    const app = tempDir({ [KOTLIN]: NATIVE[KOTLIN] });
    wire(app);
    appendFileSync(join(app, "android/dart-build.gradle"), "ext.mine = 1\n");
    const edited = contents(app);
    expect([wire(app), wire(app, "undo"), contents(app)]).toEqual([[], ["wiring-failed"], edited]);
  });

  test("are all taken back if one cannot be written", () => {
    const app = tempDir(NATIVE);
    const original = contents(app);
    const { edits } = planWiring(app, "wire");
    const impossible = { ...edits[0], file: join(app, "web/index.html/below a file") };
    expect(() => applyEdits(app, [...edits, impossible])).toThrow();
    expect([contents(app), readdirSync(app).filter((name) => name.startsWith("."))]).toEqual([original, []]);
  });

  test("complete a project that is half wired by hand, and leave one whose step dart-build has replaced", () => {
    const byHand = `dart-build xcode --config x.ts -- ${IOS_BUILD}`;
    const app = tempDir({ [IOS]: pbxproj(byHand, IOS_EMBED) });
    wire(app);
    expect(scriptsByTarget(contents(app)[IOS], IOS)).toEqual([[byHand, expect.stringMatching(WRAPPER)]]);

    const replaced = tempDir({
      [IOS]: pbxproj("dart-build xcode", IOS_EMBED),
      [KOTLIN]: `${NATIVE[KOTLIN]}apply(from = "../../node_modules/dart-build/resources/gradle/dart-build.gradle")\n`,
    });
    expect(planWiring(replaced, "wire")).toEqual({ edits: [], problems: [] });
  });

  test.each([
    ["a script of the user's own", { [IOS]: pbxproj("./build.sh") }],
    ["a call that a wrapper would break", { [IOS]: pbxproj(IOS_BUILD.replace("/bin/sh", "/bin/sh -x")) }],
    [
      "a second target with a script of its own",
      { [XCPROJ]: xcproj([IOS_BUILD, IOS_EMBED], ["./build.sh", IOS_EMBED]) },
    ],
    [
      "a second target that calls Flutter through another program",
      { [XCPROJ]: xcproj([IOS_BUILD, IOS_EMBED], ["make build", "make embed_and_thin"]) },
    ],
    [
      "a second call through a variable",
      { [IOS]: pbxproj(IOS_BUILD, 'S="$F/xcode_backend.sh"; sh "$S" build') },
    ],
    ["a JSON project without Flutter", { [XCPROJ]: "{}" }],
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
    expect(() => applyEdits(app, edits)).toThrow("Nothing was changed");
    expect(contents(app)).toEqual(saved);
  });
});

describe("the helper for Xcode", () => {
  const system = tempDir();
  for (const name of ["dirname", "ls", "sed", "sort"]) symlinkSync(which.sync(name), join(system, name));

  /** Which of these programs run, in an app below a package, with no Node.js on PATH. */
  async function found(programs: string[], env = (_home: string) => ({})) {
    const home = tempDir({ [`work/app/${IOS}`]: NATIVE[IOS] });
    for (const path of programs) {
      const version = `[ "$1" = --version ] && echo v${/\d+\.\d+\.\d+/.exec(path) ?? "22.0.0"} && exit`;
      writeTree(home, {
        [path]: `#!/bin/sh\n${version}\necho "${path}"\n${path.endsWith("node") ? "" : "node"}\n`,
      });
      chmodSync(join(home, path), 0o755);
    }
    wire(join(home, "work/app"));
    // Homebrew's folders are left out, since this machine may have a Node.js there.
    const helper = join(home, "work/app/ios/dart-build.sh");
    writeFileSync(helper, readFileSync(helper, "utf8").replace(/^add \/.*/gm, ""));
    const options = {
      env: { HOME: home, PATH: system, ...env(home) },
      extendEnv: false,
      reject: false,
      all: true,
    };
    return (await execa("/bin/sh", [helper, "dart-build"], options)).all.split("\n");
  }
  const LOCAL = "work/node_modules/.bin/dart-build";

  test.each([
    ".volta/bin",
    ".nvm/versions/node/v22.10.0/bin",
    "Library/Application Support/fnm/node-versions/v22.10.0/installation/bin",
    ".config/nvm/versions/node/v20.19.0/bin",
    ".asdf/installs/nodejs/22.10.0/bin",
    ".local/share/mise/installs/node/22.10.0/bin",
  ])("finds Node.js and a global dart-build in %s", async (bin) => {
    const programs = [`${bin}/dart-build`, `${bin}/node`];
    expect(await found(programs)).toEqual(programs);
  });

  test("prefers the project's dart-build, and the named Node.js or else the newest", async () => {
    const nvm = (version: string, name = "node") => `.nvm/versions/node/v${version}/bin/${name}`;
    const programs = [LOCAL, nvm("8.0.0"), nvm("22.9.0"), nvm("22.10.0"), nvm("8.0.0", "dart-build")];
    expect(await found(programs)).toEqual([LOCAL, nvm("22.10.0")]);
    expect(await found(programs, (home) => ({ DART_BUILD_NODE: join(home, nvm("8.0.0")) }))).toEqual([
      LOCAL,
      nvm("8.0.0"),
    ]);
    expect(await found([LOCAL, nvm("20.18.3")])).toEqual([
      expect.stringMatching(/^error: .*DART_BUILD_NODE/),
    ]);
    const fnm = ".fnm/node-versions/v22.1.0/installation/bin/node";
    expect(await found([LOCAL, nvm("18.20.0"), fnm])).toEqual([LOCAL, fnm]);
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
    expect(await states()).toEqual(table("missing missing", "missing missing", "missing off"));
    expect((await cli(app, ["doctor"], on(flutter))).stdout).toMatch(
      / {2}ios\n {4}✖ transforms: .*replace-calls.*\n +fix: Run "dart-build init --wire"/,
    );
    wire(app);
    expect((await states()).at(-1)).toBe("web guarded off");
    writeTree(app, config('compress: true, allowUntransformed: ["web"], allowIgnored: ["compress"]'));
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
