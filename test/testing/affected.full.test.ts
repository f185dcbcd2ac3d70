import { chmodSync, cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { liveCli } from "../vm/live.ts";
import { suite, tested, testedPubspec } from "./project.ts";

describe("with no testData, --affected", () => {
  const checkout = tempDir({
    "app/pubspec.yaml": testedPubspec("app", "dependencies: {dep: {path: ../dep}}\n"),
    "app/lib/one.dart": "int one() => 1;",
    "app/lib/two.dart": "int two() => 2;",
    "app/bin/app.dart": "import 'package:app/two.dart';\nvoid main() => print(two());",
    "app/test/one_test.dart": suite("one()", "package:app/one.dart"),
    "app/test/two_test.dart": suite(
      "two(); final env = Platform.environment; expect(env['DB'], null)",
      "package:app/two.dart",
      "dart:io",
    ),
    "app/test/program_test.dart": suite(
      "if (pid < 0) Process.runSync('dart', ['run']); File('../data/$pid')",
      "dart:io",
    ),
    "dep/pubspec.yaml": pubspec("dep"),
  });
  const app = join(checkout, "app");
  const ran = async (env = {}) => (await tested(app, ["--offline", "--affected"], env)).passed;
  const ALL = ["one", "program", "two"];

  test.each([
    ["app/README.md", ALL],
    ["app/test/fixtures/.hidden/a.json", ALL],
    ["app/bin/app.dart", ALL],
    ["dep/assets/table.csv", ALL],
    ["app/lib/two.dart", ["program", "two"]],
    ["data/a.txt", ["program"]],
  ])("after an edit of %s runs %j", async (path, expected) => {
    writeTree(checkout, {
      [path]: path.endsWith(".dart") ? `${readFileSync(join(checkout, path))}//` : "new",
    });
    expect(await ran()).toEqual(expected);
  });

  test("sees a mode, a link to a folder, and a fixture that looks like a tool's folder", async () => {
    writeTree(app, { "test/fixtures/old/a": "", "test/fixtures/new/a": "" });
    const link = (to: string) => {
      rmSync(join(app, "test/fixtures/used"), { force: true });
      symlinkSync(to, join(app, "test/fixtures/used"));
    };
    const one = async () => (await tested(app, ["--offline", "--affected", "test/one_test.dart"])).passed;
    link("old");
    await one();
    for (const change of [
      () => link("new"),
      () => chmodSync(join(app, "README.md"), 0o755),
      () => writeTree(app, { "test/fixtures/.vscode/settings.json": "{}" }),
      () => writeTree(app, { "test/fixtures/.dart_tool/local.properties": "" }),
    ]) {
      change();
      expect(await one(), String(change)).toEqual(["one"]);
    }
    await ran();
  });

  test("passes over what tools write", async () => {
    writeTree(app, { "build/x": "", "coverage/lcov.info": "", ".idea/x.xml": "", "lib/.DS_Store": "" });
    expect(await ran()).toEqual([]);
  });

  test("sees a variable that a suite names, and forgets a pass after a failure under any arguments", async () => {
    expect((await tested(app, ["--offline", "--affected"], { DB: "down" })).failed).toEqual(["two"]);
    expect(await ran()).toEqual(["two"]);
    await tested(app, ["--offline", "test/two_test.dart", "--", "-N", "it"], { DB: "down" });
    expect(await ran()).toEqual(["two"]);
  });

  test.each([[["test/fixturs/**"]], [{ "test/b_test.dart": ["README.md"] }]])(
    "refuses %j",
    async (testData) => {
      writeTree(app, { "dart-build.config.json": JSON.stringify({ testData }) });
      const { exitCode, stderr } = await tested(app, ["--offline"]);
      expect([exitCode, stderr]).toEqual([
        2,
        expect.stringMatching(/(fixturs|b_test).*\[test-data-no-match/),
      ]);
    },
  );
});

test("a run that is killed revokes a pass, and a suite that opens a computed path depends on all sources", async () => {
  const app = tempDir({
    "pubspec.yaml": testedPubspec("app"),
    "lib/one.dart": "",
    "test/one_test.dart": suite("", "package:app/one.dart"),
    "test/reads_test.dart": suite(
      "File(Platform.localeName); print('is running'); await Future.delayed(Duration(seconds: 1))",
      "dart:io",
    ),
  });
  const ran = async () => (await tested(app, ["--offline", "--affected"])).passed;
  await ran();
  writeTree(app, { "lib/one.dart": "const one = 1;" });
  expect(await ran()).toEqual(["one", "reads"]);

  const { next, child } = liveCli(app, ["test", "--offline", "test/reads_test.dart"]);
  await next(/is running/);
  child.kill("SIGKILL");
  await child;
  expect([await ran(), await ran()]).toEqual([["reads"], []]);
});

test("a suite that writes into its package is never recorded, and does not keep a watch busy", async () => {
  const app = tempDir({
    "pubspec.yaml": testedPubspec("app"),
    "test/log_test.dart": suite("File('$pid.log').writeAsStringSync('')", "dart:io"),
  });
  const { next, seen } = liveCli(app, ["test", "--offline", "--watch", "--affected"]);
  await next(/tests seem to write here[\s\S]*passed test[\s\S]*Watching/);
  writeTree(app, { "test/log_test.dart": suite("print('edited')") });
  await next(/edited\n/);
  expect(seen.all.split("edited")[0].match(/passed test/g)).toHaveLength(4);
});

describe("a workspace", () => {
  const member = (name: string, other: string) => ({
    [`${name}/pubspec.yaml`]: testedPubspec(name, "resolution: workspace\n"),
    [`${name}/lib/code.dart`]: "int used() => const int.fromEnvironment('N');\nint unused() => 2;\n",
    // Each waits for the other, so they pass only side by side.
    [`${name}/test/${name}_test.dart`]: suite(
      `final meeting = Platform.environment['MEETING'];
      if (meeting != null) {
        print('${name} 1'); File('$meeting/${name}').createSync();
        while (!File('$meeting/${other}').existsSync()) await Future.delayed(Duration(milliseconds: 20));
        print('${name} 2');
      }
      expect(used(), 0)`,
      `package:${name}/code.dart`,
      "dart:io",
    ),
  });
  const files = {
    "pubspec.yaml": pubspec("root", "workspace: [one, two]\n"),
    ...member("one", "two"),
    ...member("two", "one"),
  };
  const root = tempDir(files);

  test("runs its members side by side, with their output apart, one summary and one lcov file", async () => {
    const result = await tested(root, ["--offline", "--coverage", "--jobs", "2", "--verbose"], {
      MEETING: tempDir(),
    });
    expect(result.stdout, result.all).toMatch(/^(\w+) 1\n\1 2\npassed.*\n(\w+) 1\n\2 2\npassed/);
    expect(result.stderr).toMatch(/Of 2 suites in 2 packages, 2 passed\.$/);
    expect(result.stderr.match(/compile the test runner started/g)).toHaveLength(1);
    expect(result.stderr.match(/tests of \w+ started/g)).toHaveLength(2);
    const lcov = readFileSync(join(root, "coverage/lcov.info"), "utf8");
    for (const name of ["one", "two"])
      expect(lcov).toContain(`SF:${join(root, name, "lib/code.dart")}\nDA:1,1\nDA:2,0\n`);
  });

  test("gives a member with more suites more of the jobs", async () => {
    const meeting = (name: string) =>
      suite(
        `final dir = Directory(Platform.environment['MEETING']!); File('\${dir.path}/${name}').createSync();
        for (var turn = 0; turn < 3000 && dir.listSync().length < 3; turn++) await Future.delayed(Duration(milliseconds: 20));
        expect(dir.listSync().length, 3)`,
        "dart:io",
      );
    const root = tempDir({
      ...files,
      ...Object.fromEntries(["one", "b", "c"].map((name) => [`one/test/${name}_test.dart`, meeting(name)])),
      "two/test/two_test.dart": suite(""),
    });
    const { passed, all } = await tested(root, ["--offline", "--jobs", "4"], { MEETING: tempDir() });
    expect(passed.sort(), all).toEqual(["b", "c", "one", "two"]);
  });

  test("hands a member's compiler to the next, unless that one has an earlier kernel to start from", async () => {
    const root = tempDir({
      ...files,
      "one/pubspec.yaml": testedPubspec("one", "resolution: workspace\ndependencies: {two: any}\n"),
      "one/test/one_test.dart": suite("expect(used(), 0)", "package:two/code.dart"),
      "two/test/broken_test.dart": suite("missing"),
    });
    const run = async () => {
      const { stderr, stdout, passed, failed } = await tested(root, ["--offline", "-j1", "--verbose"]);
      expect(stdout).toContain("It did not compile.\ntest/broken_test.dart:2:");
      return { passed, failed, compilers: stderr.match(/^\$ .*--initialize-from-dill/gm).length };
    };
    expect(await run()).toEqual({ passed: ["one", "two"], failed: ["broken"], compilers: 1 });
    writeTree(root, { "two/lib/code.dart": "int used() => 1;" });
    expect(await run()).toEqual({ passed: [], failed: ["one", "broken", "two"], compilers: 2 });
  });

  test("names dart-build in the lines that rerun a failure", async () => {
    const { stdout, stderr } = await tested(root, ["--offline", "-DN=1"]);
    expect(stdout).toContain(
      "again: dart-build test -DN=... one/test/one_test.dart -- -p vm --plain-name 'it'",
    );
    expect(stderr).toMatch(
      /2 failed\.\n.*again: dart-build test -DN=... one\/test\/one_test.dart two\/test\/two_test.dart$/,
    );
  });

  test("runs a suite that starts programs again after an edit in any member", async () => {
    const root = tempDir({
      ...files,
      "one/test/one_test.dart": suite("if (pid < 0) Process.runSync('x', [])", "dart:io"),
    });
    const run = async () => (await tested(root, ["--offline", "--affected", "one"])).passed;
    await run();
    writeTree(root, { "two/lib/code.dart": "" });
    expect([await run(), await run()]).toEqual([["one"], []]);
  });

  test("runs the generator of a member's own config before the suites that import its output", async () => {
    const script =
      "setTimeout(() => fs.writeFileSync('lib/made.dart', 'const n = ' + fs.readFileSync('n') + ';'), 1000)";
    const generator = { command: ["node", "-e", script], inputs: ["n"], outputs: ["lib/made.dart"] };
    const root = tempDir({
      ...files,
      "one/pubspec.yaml": testedPubspec("one", "resolution: workspace\ndependencies: {two: any}\n"),
      "one/test/one_test.dart": suite("expect(n, 1)", "package:two/made.dart"),
      "two/dart-build.config.json": JSON.stringify({ plugins: [["generate", generator]] }),
      "two/n": "1",
    });
    expect(await tested(root, ["--offline"])).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/generate.* started/),
    });
    writeTree(root, { "two/n": "2" });
    expect((await tested(root, ["--offline", "--affected", "-j1"])).failed).toEqual(["one"]);
  });

  test("runs a step that its members have in common once", async () => {
    const config = `export default { plugins: [{ name: "slow", apply: ({ hooks }) => hooks.run.tapPromise("slow", (build) =>
      build.step({ name: "common", inputs: {}, run: () => new Promise((done) => setTimeout(done, 1000, 1)) })) }] };`;
    const root = tempDir({ ...files, "dart-build.config.mjs": config });
    const { stderr } = await tested(root, ["--offline", "--jobs", "2"]);
    expect(stderr.match(/common started/g)).toHaveLength(1);
  });

  test("fails if there is no coverage", async () => {
    writeTree(root, { "one/test/none_test.dart": suite("") });
    const { exitCode, stderr } = await tested(root, ["--offline", "--coverage", "one/test/none_test.dart"]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("[test-coverage-empty")]);
  });

  test("shares passes and failures with other checkouts, which compile nothing", async () => {
    const stored = new Map<string, Buffer>();
    const { url } = await serve(async (request, response) => {
      if (request.method === "PUT") stored.set(request.url, await buffer(request));
      response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
    });
    const newMachine = () => {
      const [dir, cache] = [join(tempDir(), "a b"), tempDir()];
      cpSync(tempDir(files), dir, { recursive: true });
      return (...args: string[]) =>
        tested(dir, ["--affected", "--verbose", "--remote-cache", url, ...args], {
          DART_BUILD_CACHE_DIR: cache,
          DART_BUILD_REMOTE_CACHE_UPLOAD: "true",
        });
    };
    const [first, second] = [newMachine(), newMachine()];
    expect((await first()).passed.sort()).toEqual(["one", "two"]);
    const { stderr } = await second();
    expect(stderr).toContain("2 skipped as unchanged");
    expect(stderr).not.toContain("frontend_server");
    expect((await first("-DN=1", "two")).failed).toEqual(["two"]);
    expect((await second()).passed).toEqual(["two"]);
  });
});

test("a member's pass does not serve another member's suite of the same text", async () => {
  const member = (name: string, status: number) => ({
    [`${name}/pubspec.yaml`]: testedPubspec(name, "resolution: workspace\n"),
    [`${name}/bin/status.dart`]: `const status = ${status};`,
    [`${name}/test/a_test.dart`]: suite(
      "expect(File('bin/status.dart').readAsStringSync().contains('0'), true)",
      "dart:io",
    ),
  });
  const root = tempDir({
    "pubspec.yaml": `${pubspec("root")}workspace: [a, b]\n`,
    "dart-build.config.json": '{ "testData": [] }',
    ...member("a", 0),
    ...member("b", 1),
  });
  expect((await tested(root, ["--affected", "--jobs", "1"])).exitCode).toBe(1);
});

test("a failure under --no-cache revokes the pass too", async () => {
  const outside = tempDir({ "state.txt": "good" });
  const root = tempDir({
    "pubspec.yaml": testedPubspec("app"),
    "test/a_test.dart": suite(
      `expect(File(r'${join(outside, "state.txt")}').readAsStringSync(), 'good')`,
      "dart:io",
    ),
  });
  const status = async (flag: string) => (await tested(root, [flag])).exitCode;
  expect(await status("--affected")).toBe(0);
  writeTree(outside, { "state.txt": "bad" });
  expect([await status("--no-cache"), await status("--affected")]).toEqual([1, 1]);
});
