import { chmodSync, copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { describe, expect, test, vi } from "vitest";
import { readProgram } from "../../src/kernel/index.ts";
import { cli, cliPath, pubspec, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, flutterSdkRoots } from "../support/flutter-sdk.ts";
import { childrenOf, isRunning, toolOf } from "../support/processes.ts";
import { configWith } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";
import { live, liveCli } from "./live.ts";

const flutter = flutterSdk();
const roots = flutterSdkRoots();
const engineDart = join(flutter.root, "bin/cache/dart-sdk/bin/dart");
const starter = (await cli(".", ["frontend-server", "--starter-path"])).stdout;
/** Flutter says nothing of its SDK in the environment, and the user's may name another. */
const env = { DART_SDK: "/nowhere" };

const logic = (word: string) => ({ "lib/logic.dart": `String describe() => '${word}';\n` });
const CONFIG = `import { definePlugin, instrument } from "dart-build";
import noisy from "./tool/noisy.ts";
export default { compress: true, allowIgnored: ["compress"], plugins: [noisy, instrument({ match: { library: "package:app/logic.dart" }, enter: "tool/trace.dart#enter" })] };`;

/** As `flutter pub get` leaves it, with a package whose build hook dart-build itself would refuse. */
function flutterApp() {
  const app = join(tempDir(), "my app");
  const packages = [
    { name: "app", rootUri: "../", packageUri: "lib/", languageVersion: "3.6" },
    {
      name: "flutter",
      rootUri: `file://${flutter.root}/packages/flutter`,
      packageUri: "lib/",
      languageVersion: "3.9",
    },
    { name: "sky_engine", rootUri: `file://${flutter.root}/bin/cache/pkg/sky_engine`, packageUri: "lib/" },
  ];
  return writeTree(app, {
    ".dart_tool/package_config.json": JSON.stringify({ configVersion: 2, generator: "pub", packages }),
    ".dart_tool/flutter_build/dart_plugin_registrant.dart":
      "@pragma('vm:entry-point')\nclass _PluginRegistrant {\n  @pragma('vm:entry-point')\n  static void register() {}\n}\n",
    "pubspec.yaml": pubspec("app", "dependencies:\n  flutter:\n    sdk: flutter\n"),
    "hook/build.dart": "void main() {}",
    "dart-build.config.ts": CONFIG,
    "tool/noisy.ts": 'export default { name: "noisy", apply() { console.log("result from a plugin"); } };',
    "tool/trace.dart": "void enter(String member) => print('enter');",
    "lib/main.dart": `import 'dart:io';
import 'package:flutter/widgets.dart';
import 'logic.dart';

void main() => print('\${describe()} \${const String.fromEnvironment('WHO')} \${Platform.isLinux} \${Text('')}');`,
    ...logic("first"),
  });
}

const registrant = (app: string) => {
  const uri = new URL(`file://${app}/.dart_tool/flutter_build/dart_plugin_registrant.dart`).href;
  return [
    "--source",
    uri,
    "--source",
    "package:flutter/src/dart_plugin_registrant.dart",
    `-Dflutter.dart_plugin_registrant=${uri}`,
  ];
};

const DEBUG = [
  "-Ddart.vm.profile=false",
  "-Ddart.vm.product=false",
  "--enable-asserts",
  "--track-widget-creation",
];
const RELEASE = [
  "-Ddart.vm.profile=false",
  "-Ddart.vm.product=true",
  "--delete-tostring-package-uri=dart:ui",
  "--delete-tostring-package-uri=package:flutter",
];

/** What `flutter build` passes, in its order. */
function batch(app: string, mode: "debug" | "release") {
  const dir = join(app, ".dart_tool/flutter_build", mode);
  const [output, depfile] = [join(dir, "app.dill"), join(dir, "kernel_snapshot_program.d")];
  writeTree(dir, existsSync(output) ? {} : { "app.dill": "" });
  const args = [
    ...[
      "--sdk-root",
      mode === "debug" ? roots.debug : roots.product,
      "--target=flutter",
      "--no-print-incremental-dependencies",
      "-DWHO=a,b=c",
    ],
    ...(mode === "debug"
      ? [...DEBUG, "--no-link-platform"]
      : [...RELEASE, "--aot", "--tfa", "--target-os", "linux"]),
    ...[
      "--packages",
      join(app, ".dart_tool/package_config.json"),
      "--output-dill",
      output,
      "--depfile",
      depfile,
    ],
    ...(mode === "debug" ? ["--incremental", "--initialize-from-dill", output] : []),
    ...[...registrant(app), "--verbosity=error", "package:app/main.dart"],
  ];
  const options = { cwd: app, env: { ...testEnv, ...env }, reject: false };
  return {
    output,
    depfile,
    ours: () => execa(engineDart, [starter, ...args], options),
    stock: () => execa(sdk.runtime, [sdk.frontendServer, ...args], options),
  };
}

/** The standalone VM has no `dart:ui`, so the platform goes with the kernel. */
async function runKernel(...parts: string[]) {
  const dir = tempDir({
    "app.dill": Buffer.concat(
      [`${roots.debug}platform_strong.dill`, ...parts].map((path) => readFileSync(path)),
    ),
  });
  return (await execa(sdk.dart, [join(dir, "app.dill")])).stdout;
}

const withoutKeys = (text: string) => text.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "KEY");
const depfileWords = (path: string) =>
  readFileSync(path, "utf8")
    .trim()
    .split(/(?<!\\) /);

describe("as flutter build starts it", () => {
  test("a debug kernel is transformed once, however often it is built, and not after the plugin is gone", async () => {
    const app = flutterApp();
    const { ours, stock, output, depfile } = batch(app, "debug");
    const expected = { stdout: withoutKeys((await stock()).stdout), depfile: depfileWords(depfile) };

    for (const word of ["first", "first", "second"]) {
      writeTree(app, logic(word));
      const { stdout, stderr, exitCode } = await ours();
      expect({ stdout: withoutKeys(stdout), stderr, exitCode }).toEqual({
        stdout: expected.stdout,
        // The plugins are also applied once to check the config's settings.
        stderr: "result from a plugin\nresult from a plugin",
        exitCode: 0,
      });
      expect(await runKernel(output)).toBe(`enter\n${word} a,b=c true Widget(null)`);
    }
    const own = [
      ...["dart-build.config.ts", "tool/noisy.ts", "tool/trace.dart"],
      ...[
        `${roots.debug}platform_strong.dill`,
        "pubspec.yaml",
        ".dart_tool/package_config.json",
        join(flutter.root, "packages/flutter/pubspec.yaml"),
        join(flutter.root, "bin/cache/pkg/sky_engine/pubspec.yaml"),
        // With no stamp among the defines, Flutter and Gradle must ask every time.
        ...["launcher.cjs", "always-out-of-date"].map((name) => join(dirname(cliPath), name)),
        "build/dart-build.tripwire",
      ],
    ].map((name) => resolve(app, name).replace(" ", "\\ "));
    expect(depfileWords(depfile)[0]).toBe(expected.depfile[0]);
    expect(depfileWords(depfile).sort()).toEqual([...expected.depfile, ...own].sort());
    expect(flutter.calls("flutter")).toEqual([]);

    rmSync(join(app, "dart-build.config.ts"));
    await ours();
    expect(await runKernel(output)).toBe("second a,b=c true Widget(null)");
  });

  test("a release kernel is transformed before TFA, and is otherwise what the real compiler makes", async () => {
    const app = flutterApp();
    const { ours, stock, output, depfile } = batch(app, "release");
    const libraries = () =>
      readProgram(readFileSync(output))
        .allLibraries()
        .map(({ uri }) => uri);
    const expected = {
      stdout: withoutKeys((await stock()).stdout),
      libraries: libraries(),
      bytes: readFileSync(output),
    };

    expect(withoutKeys((await ours()).stdout)).toBe(expected.stdout);
    expect(libraries()).toEqual(expect.arrayContaining(expected.libraries));
    expect(readFileSync(depfile, "utf8")).toMatch(
      /^\S+my\\ app\S+app.dill: .*logic.dart.*dart-build.config.ts/,
    );
    await execa(sdk.genSnapshot, ["--snapshot_kind=app-aot-elf", `--elf=${output}.so`, output]);
    expect((await execa(sdk.runtime, [`${output}.so`])).stdout).toBe(
      "enter\nfirst a,b=c true Instance of 'Text'",
    );

    rmSync(join(app, "dart-build.config.ts"));
    await ours();
    expect(readFileSync(output).equals(expected.bytes)).toBe(true);
  });

  test.each([
    [
      "a compile error",
      "release",
      { "lib/logic.dart": "String describe() => 1;" },
      /lib\/logic.dart:1:22: Error/,
    ],
    ["a failing transform", "debug", { "tool/trace.dart": "void other() {}" }, /error: .*enter/],
    ["a missing main", "debug", { "lib/main.dart": "import 'logic.dart';" }, /has no main/],
    ["a missing main", "release", { "lib/main.dart": "import 'logic.dart';" }, /has no main/],
  ] as const)("%s in %s mode is counted, and leaves no kernel", async (_, mode, files, message) => {
    const { ours, output } = batch(writeTree(flutterApp(), files), mode);
    const { stdout, exitCode } = await ours();
    expect(stdout).toMatch(message);
    expect(stdout.endsWith(` ${output} 1`), stdout).toBe(true);
    expect({ exitCode, left: existsSync(output) }).toEqual({ exitCode: 254, left: false });
  });

  test("hide-strings leaves a debug kernel alone, since Flutter reloads plain code into it", async () => {
    const app = flutterApp();
    const { ours, output } = batch(app, "debug");
    const kernelWith = async (plugins) => {
      writeTree(app, { "dart-build.config.ts": `export default ${JSON.stringify({ plugins })};` });
      expect((await ours()).exitCode).toBe(0);
      return readFileSync(output);
    };
    expect((await kernelWith(["hide-strings"])).equals(await kernelWith([]))).toBe(true);
  });

  test("a forbidden text in an asset fails a release build", async () => {
    const app = writeTree(flutterApp(), {
      "dart-build.config.ts":
        'export default { plugins: [["hide-strings", { forbid: ["sk_live_012345"] }]] };',
      "pubspec.yaml": pubspec(
        "app",
        "dependencies:\n  flutter:\n    sdk: flutter\nflutter:\n  assets: [keys.txt]\n",
      ),
      "keys.txt": "key=sk_live_012345",
    });
    const { exitCode, stdout, stderr } = await batch(app, "release").ours();
    expect(exitCode).not.toBe(0);
    expect(stdout + stderr).toContain("The forbidden text number 1 is still in the asset keys.txt.");
    expect(stdout + stderr).not.toContain("sk_live");
  });

  test("the web is refused rather than left untransformed", async () => {
    const { exitCode, stderr } = await cli(
      flutterApp(),
      ["frontend-server", "--target=dartdevc", "--incremental"],
      { env: { FLUTTER_ROOT: flutter.root } },
    );
    expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining("instrument") });
  });

  test("the starter finds the newest Node.js of nvm, as Xcode.app must", async () => {
    const home = tempDir();
    for (const version of ["v8.1.0", "v22.1.0"]) {
      const name = `.nvm/versions/node/${version}/bin/node`;
      chmodSync(join(writeTree(home, { [name]: `#!/bin/sh\necho ${version}` }), name), 0o755);
    }
    const { stdout } = await execa(engineDart, [starter], {
      env: { HOME: home, PATH: home },
      extendEnv: false,
    });
    expect(stdout).toBe("v22.1.0");
  });

  test("the starter says when there is no Node.js", async () => {
    const { exitCode, stderr } = await execa(engineDart, [starter], {
      env: { DART_BUILD_NODE: "/nowhere" },
      reject: false,
    });
    expect({ exitCode, stderr }).toEqual({ exitCode: 3, stderr: expect.stringContaining("DART_BUILD_NODE") });
  });
});

/** What `flutter run` passes, and a reader of replies like its own. */
function resident(app: string) {
  const output = join(tempDir(), "app.dill");
  const cached = join(app, "build/cache.dill.track.dill");
  const args = [
    ...[
      "--sdk-root",
      roots.debug,
      "--incremental",
      "--target=flutter",
      "--experimental-emit-debug-metadata",
      "-DWHO=me",
      "--output-dill",
      output,
    ],
    ...[
      "--packages",
      join(app, ".dart_tool/package_config.json"),
      ...DEBUG,
      "--filesystem-scheme",
      "org-dartlang-root",
    ],
    ...[
      "--initialize-from-dill",
      cached,
      "--assume-initialize-from-dill-up-to-date",
      ...registrant(app),
      "--verbosity=error",
      "--enable-experiment=alternative-invalidation-strategy",
    ],
  ];
  const server = live(app, [engineDart, starter, ...args], env);
  const send = (...lines: string[]) => server.type(`${lines.join("\n")}\n`);
  const compiled = async (...lines: string[]) => {
    send(...lines);
    const [, , messages, sources, path, errors] = await server.next(
      /^result (\S+)\n([\s\S]*?)\1\n([\s\S]*?)\1 (.*) (\d+)\n/,
      "stdout",
    );
    return { messages, sources, path, errors: Number(errors) };
  };
  return { ...server, output, cached, send, compiled };
}

const RECOMPILE = ["recompile package:app/main.dart key-1", "package:app/logic.dart", "key-1"];
const adviceCalls = async (path: string) =>
  (await cli(".", ["inspect", path, "--print", "logic.dart"])).stdout.match(/\badvise\d+\(/g)?.length ?? 0;

describe("as flutter run talks to it", () => {
  test("compile, reload, reject, evaluate and restart", async () => {
    const app = flutterApp();
    const { send, compiled, next, output, cached, child, pid } = resident(app);
    writeTree(app, { "assets.yaml": '{"format-version":[1,0,0],"native-assets":{}}' });
    send(`native-assets ${new URL(`file://${app}/assets.yaml`)}`);
    const whole = await compiled("compile package:app/main.dart");
    expect(whole).toMatchObject({
      path: output,
      errors: 0,
      messages: "",
      sources: expect.stringMatching(/^\+file:.*tool\/trace.dart$/m),
    });
    expect(await runKernel(output)).toBe("enter\nfirst me true Widget(null)");
    expect(readProgram(readFileSync(output)).findLibrary("vm:ffi:native-assets")).toBeDefined();
    send("accept");

    writeTree(app, logic("second"));
    const delta = await compiled(...RECOMPILE);
    expect(delta).toMatchObject({ path: `${output}.incremental.dill`, errors: 0, messages: "" });
    expect(readProgram(readFileSync(delta.path)).findLibrary("package:flutter/widgets.dart")).toBeUndefined();
    expect(await adviceCalls(delta.path)).toBe(1);
    send("accept");

    writeTree(app, { "lib/logic.dart": "String describe() => 1;" });
    expect(await compiled(...RECOMPILE)).toMatchObject({
      errors: 1,
      messages: expect.stringContaining("lib/logic.dart:1:22: Error"),
    });
    send("reject");
    await next(/^result (\S+)\n\1\n/, "stdout");

    // A variable may have the name of an instruction.
    send(
      "compile-expression key-2",
      "reject",
      "reject",
      "key-2",
      "dart:core",
      "int",
      "1",
      "0",
      "key-2",
      "key-2",
      "key-2",
      "key-2",
      "package:app/main.dart",
      "",
      "",
      "true",
    );
    const [, , expression] = await next(/^result (\S+)\n\1 (.*) 0\n/, "stdout");
    expect(readFileSync(expression).includes(":Eval")).toBe(true);

    writeTree(app, { ...logic("third"), "tool/noisy.ts": "export default { name: 'quiet', apply() {} };" });
    send("reset");
    expect(await compiled(...RECOMPILE)).toMatchObject({
      path: output,
      errors: 0,
      messages: expect.stringContaining("config-changed"),
    });
    expect(await runKernel(output)).toBe("enter\nthird me true Widget(null)");

    const compiler = await toolOf(await toolOf(pid, "frontend-server"), "frontend_server_aot");
    child.kill("SIGTERM");
    expect((await child).stderr).toBe("result from a plugin");
    expect(isRunning(compiler)).toBe(false);

    // Flutter keeps the last output, and offers it to the next compiler as up to date.
    writeTree(app, { "build/.keep": "", ...logic("fourth") });
    copyFileSync(output, cached);
    const second = resident(app);
    await second.compiled("compile package:app/main.dart");
    expect(await runKernel(second.output)).toBe("enter\nfourth me true Widget(null)");
    second.send("quit");
    expect((await second.child).exitCode).toBe(0);
  });

  test("a delta that is cut down to the edited library still names main, and none follows a change of a rule's function", async () => {
    const app = flutterApp();
    rmSync(join(app, "dart-build.config.ts"));
    const rule = { from: "package:app/logic.dart#real", to: "package:app/logic.dart#fake" };
    const source = (more: string) => ({
      "lib/logic.dart": `int real() => 1; int fake() => 2; int use() => real(); ${more}`,
    });
    writeTree(app, {
      ...source(""),
      "lib/main.dart": "import 'page.dart'; void main() => print(page());",
      "lib/page.dart": "import 'logic.dart'; int page() => use();",
      "dart-build.config.json": JSON.stringify({ plugins: [["replace-calls", rule]] }),
    });
    const { send, compiled, next, output } = resident(app);
    await compiled("compile package:app/main.dart");
    send("accept");
    writeTree(app, source("int extra = 1;"));
    const delta = readProgram(readFileSync((await compiled(...RECOMPILE)).path));
    expect(delta.findLibrary("package:app/main.dart")).toBeUndefined();
    expect(String(delta.contents.main)).toBe("package:app/main.dart#main");
    send("accept");

    // The running code was made for the old declaration, until the VM takes a whole program.
    writeTree(app, { "lib/logic.dart": source("")["lib/logic.dart"].replace("fake()", "fake([int n = 0])") });
    for (const _ of ["refused", "again"]) {
      expect((await compiled(...RECOMPILE)).path).toBe(output);
      send("reject");
      await next(/^result (\S+)\n\1\n/, "stdout");
    }
  });

  test("an entry point outside the project, as flutter test writes, gets the project's transforms", async () => {
    const listener = join(
      tempDir({ "listener.dart": "import 'package:app/logic.dart';\nvoid main() => describe();" }),
      "listener.dart",
    );
    const { compiled, output } = resident(flutterApp());
    await compiled(`compile file://${listener}`);
    expect(await runKernel(output)).toBe("enter");
  });
});

describe("in a plain Dart package", () => {
  const start = async () => {
    const app = tempDir({ "pubspec.yaml": pubspec("app"), "main.dart": "void main() {}" });
    const server = liveCli(app, [
      "frontend-server",
      "--sdk-root",
      sdk.root,
      `--platform=${sdk.platform}`,
      "--incremental",
    ]);
    server.type("compile main.dart\n");
    await server.next(/ main.dart.dill 0\n/);
    return { ...server, app, compiler: childrenOf(server.pid)[0].pid };
  };

  test("when the compiler dies, a new one evaluates expressions and gives the whole program", async () => {
    const { app, pid, type, next, compiler } = await start();
    type("accept\n");
    process.kill(compiler, "SIGKILL");
    const lists = "k\n".repeat(5);
    type(`compile-expression k\n1 + 1\n${lists}${pathToFileURL(join(app, "main.dart"))}\n\n\ntrue\n`);
    const [, , expression] = await next(/result (\S+)\n\1 (.*) 0\n/);
    expect(readFileSync(expression).includes(":Eval")).toBe(true);

    process.kill(childrenOf(pid)[0].pid, "SIGKILL");
    const recompile = (word: string) => {
      writeTree(app, { "main.dart": `void main() { print('${word}'); }` });
      type("recompile main.dart k\nk\naccept\n");
    };
    recompile("whole");
    await next(/The compiler had to be started again[\s\S]*? main.dart.dill 0\n/);
    expect((await execa(sdk.dart, [join(app, "main.dart.dill")])).stdout).toBe("whole");
    recompile("delta");
    await next(/ main.dart.incremental.dill 0\n/);
  });

  test("a source outside the project is reloaded when the caller names it, or a plugin has written it", async () => {
    const root = tempDir({
      "app/pubspec.yaml": pubspec("app"),
      "app/main.dart":
        "import '../edited.dart'; import '../generated.dart';\nvoid main() => print([edited(), generated()]);",
      "app/dart-build.config.ts": `import { writeFileSync } from "node:fs";
let passes = 0;
export default { plugins: [{ name: "writer", apply({ hooks }) {
  hooks.run.tap("writer", (build) => {
    writeFileSync("../generated.dart", \`String generated() { return 'pass \${++passes}'; }\`);
    build.wrote("../generated.dart");
  });
} }] };`,
      "edited.dart": "String edited() { return 'old'; }",
    });
    const app = join(root, "app");
    const { type, next } = liveCli(app, [
      "frontend-server",
      "--sdk-root",
      sdk.root,
      `--platform=${sdk.platform}`,
      "--incremental",
    ]);
    type("compile main.dart\naccept\n");
    await next(/ main.dart.dill 0\n/);
    writeTree(root, { "edited.dart": "String edited() { return 'new'; }" });
    type(`reset\nrecompile main.dart k\n${pathToFileURL(join(root, "edited.dart"))}\nk\n`);
    await next(/ main.dart.dill 0\n/);
    expect((await execa(sdk.dart, [join(app, "main.dart.dill")])).stdout).toBe("[new, pass 2]");
  });

  test("--recorded-uses is written from the cache too", async () => {
    const app = tempDir({
      "pubspec.yaml": pubspec("app"),
      "main.dart": "void main() {}",
      // The linked kernel exists only while the step really runs.
      ...configWith(
        `hooks.toolArgs.tap("mine", (args, tool) => {
          if (tool === "gen_kernel" && existsSync(new URL(args[args.indexOf("--from-dill") + 1]))) console.error("shaken");
        });`,
        'import { existsSync } from "node:fs";',
      ),
    });
    const uses = join(app, "uses.json");
    const compile = async () => {
      const args = ["--sdk-root", sdk.root, `--platform=${sdk.platform}`, "--aot", "--tfa"];
      const { stderr } = await cli(app, ["frontend-server", ...args, `--recorded-uses=${uses}`, "main.dart"]);
      const text = readFileSync(uses, "utf8");
      rmSync(uses);
      return { stderr, text };
    };
    const first = await compile();
    expect([first.stderr, JSON.parse(first.text)]).toEqual(["shaken", expect.any(Object)]);
    expect(await compile()).toEqual({ stderr: "", text: first.text });
  });

  test("the compiler ends even if dart-build is killed", async () => {
    const { child, compiler } = await start();
    child.kill("SIGKILL");
    await vi.waitUntil(() => !isRunning(compiler), { timeout: 30_000 });
  });
});
