import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cli, cliJson, dartProject, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, helloProject, printing } from "../support/programs.ts";
import { olderSdk, sdk } from "../support/sdks.ts";

const withVm = (options: object) => ({
  "dart-build.config.json": JSON.stringify({ plugins: [["vm", options]] }),
});
const statuses = (report) => new Set(report.targets[0].details.loadChecks.map(({ status }) => status));

describe("load checks in a build", () => {
  const app = helloProject();

  test.each([["release"], ["release", "--format", "aot"], ["debug"], ["debug", "--format", "jit"]])(
    "all pass for %s %s %s, quietly, and again from the cache",
    async (...args) => {
      for (const report of [await built(app, args), await built(app, args)]) {
        expect(statuses(report)).toEqual(new Set(["passed"]));
        expect(report.diagnostics).toEqual([]);
        expect(report.steps.map(({ name }) => name)).not.toContain("load checks");
      }
    },
  );

  test("fail a build for another SDK's runtime, and keep the previous output", async () => {
    const { artifact } = await built(app, ["release"]);
    const before = readFileSync(artifact);
    const config = join(
      tempDir({ "config.json": JSON.stringify({ runtime: olderSdk.runtime }) }),
      "config.json",
    );
    for (const format of ["exe", "aot", "aot"]) {
      const { error, exitCode } = await cliJson(app, ["release", "--format", format, "--config", config]);
      expect({ code: error.code, exitCode }).toEqual({ code: "load-version", exitCode: 1 });
      expect(error.message).toContain("Dart 3.11.6");
    }
    expect(readFileSync(artifact).equals(before)).toBe(true);
  });

  test("are unchecked where the runtime is missing or holds no VM", async () => {
    for (const runtime of ["missing", process.execPath, "config.json"]) {
      const config = join(tempDir({ "config.json": JSON.stringify({ runtime }) }), "config.json");
      const report = await built(app, ["release", "--format", "aot", "--config", config]);
      expect(report.diagnostics).toMatchObject([
        { code: "load-unchecked", severity: "info", message: expect.stringContaining("version") },
      ]);
    }
  });

  test("see what a plugin did to the output, unless they are off", async () => {
    const damage = configWith(
      `hooks.compileKernel.tapPromise("mine", async (kernel, build) => ({ ...kernel, file: await build.step({
        name: "damage", inputs: { kernel: kernel.file }, run(step) {
          writeFileSync(step.path("out"), readFileSync(kernel.file.path).fill("a", 8, 18));
          return step.output("out");
        } }) }));`,
      'import { readFileSync, writeFileSync } from "node:fs";',
    );
    const broken = helloProject(damage);
    expect((await cliJson(broken, ["debug"])).error.code).toBe("load-sdk-hash");
    const config = damage["dart-build.config.ts"].replace(
      "plugins: [",
      'plugins: [["vm", { loadChecks: false }], ',
    );
    const report = await built(writeTree(broken, { "dart-build.config.ts": config }), ["debug"]);
    expect((await runBuilt(report)).stderr).toContain("Invalid SDK hash");
  });
});

describe("an entry point without main", () => {
  const app = dartProject({ "bin/app.dart": "void helper() {}\n" });

  test.each([["release"], ["debug"], ["debug", "--format", "jit"], ["release", "--until", "kernel"]])(
    "fails %s %s %s",
    async (...args) => {
      const { error, exitCode, ran } = await cliJson(app, args);
      expect(error).toMatchObject({ code: "main-missing", location: { file: join(app, "bin/app.dart") } });
      expect(exitCode).toBe(1);
      expect(ran).not.toContain("tfa");
    },
  );

  test("fails run", async () => {
    expect(await cli(app, ["run"])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("main-missing"),
    });
  });

  test("is fine if it exports one", async () => {
    const exporter = dartProject({
      "bin/app.dart": "export 'package:app/app.dart';",
      "lib/app.dart": printing("1"),
    });
    expect((await runBuilt(await built(exporter, ["debug"]))).stdout).toBe("1");
  });
});

const TRIAL = `import 'dart:io';
void main(List<String> args) {
  File('runs.txt').writeAsStringSync('$args \${Platform.environment['WHO']} \${stdin.readLineSync()}\\n', mode: FileMode.append);
  if (args.contains('hang')) sleep(Duration(minutes: 5));
  if (args.contains('fail')) { stderr.writeln('no database'); exit(4); }
  assert(!args.contains('assert'));
}`;

describe("the smoke test", () => {
  const app = dartProject({ "bin/app.dart": TRIAL });

  test("runs the output once, with its arguments, input and environment", async () => {
    writeTree(app, withVm({ smokeTest: { args: ["a b", "$x"], input: "typed\n", env: { WHO: "me" } } }));
    expect((await built(app, ["debug"])).ran).toContain("smoke test");
    expect((await built(app, ["debug"])).ran).toEqual([]);
    expect(readFileSync(join(app, "runs.txt"), "utf8")).toBe("[a b, $x] me typed\n");
  });

  test.each([
    [{ args: ["fail"] }, /status 4\.\nno database/],
    [{ args: ["hang"], timeoutSeconds: 0.5 }, /did not end within 0.5 s/],
  ])("fails the build for %j", async (smokeTest, message) => {
    const { error } = await cliJson(writeTree(app, withVm({ smokeTest })), ["debug", "--out", "failed"]);
    expect(error).toMatchObject({ code: "smoke-test-failed", message: expect.stringMatching(message) });
    expect(existsSync(join(app, "failed/linux-x64"))).toBe(false);
  });

  test("is left out of run", async () => {
    writeTree(app, withVm({ smokeTest: { args: ["fail"] } }));
    expect((await cli(app, ["run"], { input: "" })).exitCode).toBe(0);
  });

  test("has its options checked", async () => {
    const { error, exitCode } = await cliJson(writeTree(app, withVm({ smoketest: true })), ["debug"]);
    expect({ hint: error.hint, exitCode }).toEqual({
      hint: expect.stringContaining("smokeTest"),
      exitCode: 2,
    });
  });
});

describe("the format jit", () => {
  test("is trained once with the config's arguments, and keeps asserts in debug mode only", async () => {
    const app = dartProject({ "bin/app.dart": TRIAL, ...withVm({ training: { args: ["train"] } }) });
    const debug = await built(app, ["debug", "--format", "jit"]);
    expect((await built(app, ["debug", "--format", "jit"])).ran).toEqual([]);
    expect(readFileSync(join(app, "runs.txt"), "utf8")).toBe("[train] null null\n");
    const options = { input: "", cwd: app };
    expect((await runBuilt(debug, ["assert"], options)).stderr).toContain("Failed assertion");
    expect(
      (await runBuilt(await built(app, ["release", "--format", "jit"]), ["assert"], options)).exitCode,
    ).toBe(0);

    const { error } = await cliJson(writeTree(app, withVm({ training: { args: ["fail"] } })), [
      "debug",
      "--format",
      "jit",
    ]);
    expect(error).toMatchObject({ code: "training-failed", message: expect.stringContaining("no database") });
  });
});

describe("the format bytecode", () => {
  const files = {
    "bin/app.dart":
      "import '../../shared.dart';\n@pragma('dyn-module:entry-point')\nObject? start() => shared + const String.fromEnvironment('WHO');",
    "pubspec.yaml": "name: app\nenvironment:\n  sdk: ^3.6.0\n",
  };
  const checkout = () => {
    const parent = tempDir({ "shared.dart": "const shared = 'hello ';" });
    return writeTree(join(parent, "app"), files);
  };

  test("makes a module that needs no main, is the same from any folder, and that a stock VM refuses", async () => {
    const args = ["release", "--format", "bytecode", "-D", "WHO=a=b\nc", "--no-cache"];
    const [one, two] = [await built(checkout(), args), await built(checkout(), args)];
    const module = readFileSync(one.artifact);
    expect(module.includes("hello a=b\nc")).toBe(true);
    expect(module.equals(readFileSync(two.artifact))).toBe(true);
    expect(one.targets[0].command).toBeUndefined();

    expect(await cliJson(".", ["inspect", one.artifact])).toMatchObject({
      kind: "bytecode",
      bytes: module.length,
    });
    expect((await cliJson(".", ["verify", one.artifact])).error.message).toContain("without dynamic modules");
    expect((await runBuilt({ targets: [{ command: [sdk.dart, one.artifact] }] })).stderr).toContain(
      "dynamic modules are disabled",
    );
  });

  test("leaves out the host's libraries, and is held to its interface", async () => {
    const app = dartProject({
      "bin/app.dart": "import 'package:app/api.dart';\nvoid main() => offered();",
      "lib/api.dart": "void offered() => print('only in the host');\nvoid hidden() {}",
      "module.dart":
        "import 'package:app/api.dart';\n@pragma('dyn-module:entry-point')\nvoid start() => offered();",
      "interface.yaml":
        "callable:\n  - library: 'dart:core'\n  - library: 'package:app/api.dart'\n    member: 'offered'\n",
    });
    const host = (await built(app, ["debug"])).artifact;
    const options = { host, dynamicInterface: "interface.yaml", libraryPrefix: "plugin" };
    writeTree(app, {
      "dart-build.config.json": JSON.stringify({
        format: "bytecode",
        out: "modules",
        plugins: [["bytecode", options]],
      }),
    });
    const module = readFileSync((await built(app, ["debug", "module.dart"])).artifact, "latin1");
    expect(module).toContain("plugin");
    expect(module).not.toContain("only in the host");

    writeTree(app, {
      "module.dart": readFileSync(join(app, "module.dart"), "utf8").replace("offered", "hidden"),
    });
    expect((await cliJson(app, ["debug", "module.dart"])).error.message).toContain("hidden");
  });

  test("is refused with a define that its compiler would cut short", async () => {
    const { error, exitCode } = await cliJson(checkout(), ["release", "--format", "bytecode", "-DWHO=a,b"]);
    expect({ code: error.code, exitCode }).toEqual({ code: "bytecode-define-comma", exitCode: 2 });
  });

  test("is refused with a transform", async () => {
    const app = helloProject(configWith('hooks.transformKernel.tap("mine", () => {});'));
    const { error, exitCode } = await cliJson(app, ["debug", "--format", "bytecode"]);
    expect({ code: error.code, exitCode }).toEqual({ code: "bytecode-with-transforms", exitCode: 2 });
  });
});
