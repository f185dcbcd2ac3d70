import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { built, cliJson, runBuilt, testEnv } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sdk } from "../support/sdks.ts";
import { appWithHook } from "./hook-app.ts";
import { chain, hooksIn, hookWith, pubspecWith } from "./support.ts";

const DEBUG = ["debug", "--offline"];

/** An app that imports nothing, with these packages. Each has its dependencies and its build hook's statements. */
function appWith(packages: Record<string, [needs: string[], hook?: string]>, files = {}) {
  const entries = Object.entries(packages).flatMap(([name, [needs, hook]]) => [
    [`${name}/pubspec.yaml`, pubspecWith(name, [...needs, "kit"])],
    ...(hook === undefined ? [] : [[`${name}/hook/build.dart`, hookWith(hook)]]),
  ]);
  return chain({ "app/bin/app.dart": "void main() {}", ...Object.fromEntries(entries), ...files });
}

function inputOf(app: string, name: string, kind = "build") {
  const variant = `linux-${process.arch}-${kind === "link" ? "linked" : "debug"}`;
  return JSON.parse(
    readFileSync(join(app, ".dart_tool/dart_build/hooks", variant, name, kind, "input.json"), "utf8"),
  );
}

describe("a hook that misbehaves", () => {
  // One hook, compiled once, that does what a user-define says.
  const app = appWith({
    app: [["odd"]],
    odd: [
      [],
      `final say = hook.input['user_defines']['workspace_pubspec']['defines'];
      print('to stdout'); stderr.writeln('to stderr');
      if (say['text'] != null) File(hook.input['out_file']).writeAsStringSync(say['text']);
      if (say['hang'] != null) Process.runSync('sh', ['-c', r'echo $$ > child; exec sleep 600']);
      exit(say['exit'] ?? 0);`,
    ],
  });
  const attempt = (defines: unknown, mode = ["debug"]) => {
    const hooks = `hooks: ${JSON.stringify({ user_defines: { odd: defines } })}\n`;
    writeTree(app, { "pubspec.yaml": pubspecWith("app", ["odd"]) + hooks });
    return cliJson(app, [...mode, "--offline"]);
  };
  const output = (fields) => ({ text: JSON.stringify({ timestamp: "2026-01-01 00:00:00.000", ...fields }) });
  const asset = (type: string, file?: string, id = "package:odd/a") => ({
    type: "code_assets/code",
    encoding: { id, link_mode: { type }, file },
  });
  const shipping = (...assets) => output({ assets });
  const text = join(app, "pubspec.yaml");
  const toLink = output({ assets_for_linking: { kit: [asset("static", text)] } });
  const INVALID = "build-hook-output-invalid";

  test.each([
    ["exits with 2", { exit: 2, ...output({}) }, "build-hook-failed", "exit code 2"],
    ["reports a failure", output({ status: "failure" }), "build-hook-failed", "says that it failed"],
    ["writes half", { text: "{" }, INVALID, "not JSON"],
    ["ships a text", shipping(asset("dynamic_loading_bundle", text)), "native-library-mismatch", "linux-"],
  ])("and %s is named, with its output", async (_, defines, code, words) => {
    const { error, exitCode } = await attempt(defines);
    expect([exitCode, error.code]).toEqual([1, code]);
    expect(error.message).toMatch(/^The build hook of odd .*\nto stdout\nto stderr$/s);
    expect(error.message).toContain(words);
  });

  test("and gives one id twice, or sends to no link hook, is refused", async () => {
    const twice = await attempt(shipping(asset("dynamic_loading_process"), asset("dynamic_loading_process")));
    expect(twice.error).toMatchObject({ code: INVALID, message: expect.stringContaining("already") });
    const sent = await attempt(toLink, ["release", "--format", "kernel"]);
    expect(sent.error).toMatchObject({ code: INVALID, message: expect.stringContaining("no link hook") });
  });

  test("and hangs is ended, with its children", async () => {
    writeTree(app, { "dart-build.config.yaml": "plugins: [[native-assets, { timeoutSeconds: 3 }]]" });
    const { error } = await attempt({ hang: true });
    expect(error.code).toBe("build-hook-timeout");
    expect(error.message).toMatch(/hook of odd was ended after 3 s.*to stderr/s);
    const status = `/proc/${readFileSync(join(app, "../odd/child"), "utf8").trim()}/status`;
    await expect
      .poll(() => existsSync(status) && !readFileSync(status, "utf8").includes("zombie"))
      .toBe(false);
  });

  test("is not run with user-defines that are no map", async () => {
    expect((await attempt(["a"])).error).toMatchObject({
      code: "user-defines-invalid",
      location: { line: 5 },
    });
  });

  test("and does not compile is shown at the line", async () => {
    writeTree(app, { "../odd/hook/build.dart": "void main() {\n  nonsense();\n}" });
    expect((await attempt({})).error).toMatchObject({
      code: "build-hook-failed",
      location: { file: join(app, "../odd/hook/build.dart"), line: 2 },
    });
  });
});

test("independent hooks run side by side, and see only some variables", async () => {
  const meet = (own: string, other: string) => `
    File('../${own}.txt').writeAsStringSync(Platform.environment.keys.join(' '));
    while (!File('../${other}.txt').existsSync()) sleep(Duration(milliseconds: 20));
    hook.finish();`;
  const config = `export default { plugins: [["native-assets", { timeoutSeconds: 60 }]] };`;
  const app = appWith(
    { app: [["one", "two"]], one: [[], meet("one", "two")], two: [[], meet("two", "one")] },
    { "app/dart-build.config.mjs": config },
  );
  await built(app, [...DEBUG, "--jobs", "2"], { env: { SECRET: "1", CARGO_HOME: "1", https_proxy: "1" } });
  const names = readFileSync(join(app, "../one.txt"), "utf8").split(" ");
  expect(names).toEqual(expect.arrayContaining(["PATH", "CARGO_HOME", "https_proxy"]));
  expect(names.filter((name) => /SECRET|DART_BUILD/.test(name))).toEqual([]);
});

test("the program is compiled with the Dart code that a hook has just written", async () => {
  const write =
    "File('lib/made.dart')..createSync(recursive: true)..writeAsStringSync('const n = ' + File('n').readAsStringSync() + ';'); hook.finish();";
  const app = appWith(
    { app: [["one"]], one: [[], write] },
    { "app/bin/app.dart": "import 'package:one/made.dart';\nvoid main() => print(n);" },
  );
  for (const n of ["1", "2", "1"]) {
    writeTree(app, { "../one/n": n });
    expect((await runBuilt(await built(app, DEBUG))).stdout).toBe(n);
  }
});

test("build hooks run from the leaves up and link hooks back down, and only neighbours hear each other", async () => {
  const log = `File('../order').writeAsStringSync(hook.input['package_name'] + ' ', mode: FileMode.append);`;
  const build = `${log} hook.finish({'assets_for_build': [metadata('from', hook.input['package_name'])]});`;
  const link = hookWith(`${log} hook.finish({'assets_for_linking': {
    for (final name in ['near', 'far']) name: [metadata('from', hook.input['package_name'])]}});`);
  const app = appWith(
    { app: [["near"], build], near: [["plain"], build], plain: [["far"]], far: [[], build] },
    Object.fromEntries(["app", "near", "far"].map((name) => [`${name}/hook/link.dart`, link])),
  );
  await built(app, ["release", "--format", "kernel", "--offline"]);
  expect(readFileSync(join(app, "../order"), "utf8")).toBe("far near app app near far ");
  const from = (value: string) => [{ type: "hooks/metadata", encoding: { key: "from", value } }];
  expect(inputOf(app, "near", "link").assets_from_linking).toEqual(from("app"));
  expect(inputOf(app, "far", "link").assets_from_linking).toEqual([]);
  await built(app, DEBUG);
  expect([inputOf(app, "app").assets, inputOf(app, "near").assets]).toEqual([{ near: from("near") }, {}]);
});

test("hooks in a cycle are refused", async () => {
  const app = appWith({ app: [["one"]], one: [["two"], ""], two: [["one"], ""] });
  expect((await cliJson(app, DEBUG)).error).toMatchObject({
    code: "build-hook-cycle",
    message: expect.stringContaining("one and two"),
  });
});

test("in a workspace, user-defines come from the root, and another member's hook does not run", async () => {
  const member = (name: string, needs: string[]) => `${pubspecWith(name, needs)}resolution: workspace\n`;
  const app = appWith(
    { one: [[], "hook.finish();"], other: [[], "exit(1);"] },
    {
      "pubspec.yaml": `${pubspecWith("root", [])}workspace: [app, other]\nhooks: { user_defines: { one: { a: [1] } } }`,
      "app/pubspec.yaml": member("app", ["one"]),
      "other/pubspec.yaml": member("other", ["kit"]),
    },
  );
  expect(hooksIn((await built(app, DEBUG)).ran)).toEqual(["build hook one"]);
  expect(inputOf(app, "one").user_defines).toEqual({
    workspace_pubspec: { base_path: join(app, "../pubspec.yaml"), defines: { a: [1] } },
  });
});

test("a variable that a hook is passed is in its key", async () => {
  const app = appWith({ app: [["one"]], one: [[], "hook.finish();"] });
  const ran = async (value: string) => hooksIn((await built(app, DEBUG, { env: { CARGO_X: value } })).ran);
  expect([await ran("1"), await ran("1"), await ran("2")]).toEqual([
    ["build hook one"],
    [],
    ["build hook one"],
  ]);
});

test("a dry run shows the hook's command, and runs none", async () => {
  const app = appWith({ app: [["one"]], one: [[], "exit(1);"] });
  await execa(sdk.dart, ["pub", "get", "--offline"], { cwd: app, env: testEnv });
  const { commands } = await built(app, [...DEBUG, "--dry-run"]);
  expect(commands.some(({ argv }) => argv.at(-1).endsWith("one/build/input.json"))).toBe(true);
  expect(existsSync(join(app, ".dart_tool/dart_build/hooks"))).toBe(false);
});

describe.runIf(has("cc"))("asset ids", () => {
  test("a dev dependency's hooks serve the entry point that imports it", async () => {
    const app = chain({
      "app/pubspec.yaml": pubspecWith("app", [], ["calc"]),
      "app/tool/check.dart": "import 'package:calc/calc.dart';\nvoid main() => print(calc(0));",
    });
    expect((await runBuilt(await built(app, [...DEBUG, "tool/check.dart"]))).stdout).toBe("40");
  });

  test("an override under an id that no @Native has is refused, with the right one", async () => {
    const app = appWithHook();
    writeTree(app, { "dart-build.config.yaml": "nativeAssets: { 'package:adder/wrong.dart': libadder.so }" });
    await execa("cc", ["-shared", "-o", "libadder.so", "../adder/add.c"], { cwd: app });
    expect((await cliJson(app, DEBUG)).error).toMatchObject({
      code: "native-assets-missing",
      hint: expect.stringContaining('"package:adder/adder.dart"'),
      location: { file: join(app, "../adder/lib/adder.dart"), line: 3 },
    });
  });

  test("a hook that makes nothing gets a warning only if the program can call its code", async () => {
    const app = chain({
      "base/hook/build.dart": hookWith("hook.finish();"),
      "calc/hook/build.dart": hookWith("hook.finish();"),
      "calc/hook/link.dart": hookWith("hook.finish();"),
      "app/bin/app.dart": `import 'dart:io';
        import 'package:calc/calc.dart';
        void main() => Platform.isIOS ? calc(1) : base();`,
    });
    expect((await built(app, ["release", "--until", "kernel", "--offline"])).diagnostics).toMatchObject([
      { code: "native-assets-missing", severity: "warning", message: expect.stringContaining('"base"') },
    ]);
  });
});
