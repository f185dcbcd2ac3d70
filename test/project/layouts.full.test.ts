import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cli, cliJson, dartProject, pubspec, runBuilt } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { helloProject, printed, printing } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";

const uses = (name: string, path = `../${name}`) => `dependencies:\n  ${name}:\n    path: ${path}\n`;
const KERNEL = ["release", "--offline", "--until", "kernel"];

describe("finding the project", () => {
  test("from a subfolder", async () => {
    const dir = helloProject({ "lib/src/deep/file.txt": "" });
    const report = await built(join(dir, "lib/src/deep"), ["debug", "--offline"]);
    expect(report.artifact.startsWith(join(dir, "build/debug"))).toBe(true);
    expect((await runBuilt(report)).stdout).toBe("hello");
  });

  test("a member of a pub workspace", async () => {
    const dir = tempDir({
      "pubspec.yaml": pubspec("top", "workspace:\n  - apps/app\n  - words\n"),
      "apps/app/pubspec.yaml": pubspec("app", "resolution: workspace\ndependencies:\n  words:\n"),
      "apps/app/bin/app.dart": printing("word", "import 'package:words/words.dart';"),
      "words/pubspec.yaml": pubspec("words", "resolution: workspace\n"),
      "words/lib/words.dart": "const word = 'member';",
    });
    const app = join(dir, "apps/app");
    expect(await printed(app, ["release", "--offline"])).toBe("member");
    expect((await built(app, ["release", "--offline"])).ran).toEqual([]);
  });

  test("a lone file, whose imports reach above its folder", async () => {
    const dir = tempDir({
      "a/b/tool.dart": printing("word", "import '../../shared/word.dart';"),
      "shared/word.dart": "const word = 'lone';",
    });
    const report = await built(dir, ["release", "a/b/tool.dart"]);
    expect((await runBuilt(report)).stdout).toBe("lone");
    expect(readFileSync(report.artifact).includes(dir)).toBe(false);

    writeTree(dir, { "shared/word.dart": "const word = ;" });
    const { error } = await cliJson(dir, ["release", "a/b/tool.dart"]);
    expect(error.location.file).toBe(join(dir, "shared/word.dart"));
  });

  test.each(["app", "deeper/app"])("%s, which imports from a folder called project", async (folder) => {
    const up = "../".repeat(folder.split("/").length + 1);
    const dir = tempDir({
      [`${folder}/pubspec.yaml`]: pubspec("app"),
      [`${folder}/bin/app.dart`]: printing("word", `import '${up}project/word.dart';`),
      [`${folder}/word.dart`]: "const word = 'own';",
      "deeper/word.dart": "const word = 'between';",
      "project/word.dart": "const word = 'beside';",
    });
    expect(await printed(join(dir, folder), ["release", "--offline", "--format", "kernel"])).toBe("beside");
  });

  test("none", async () => {
    expect(await cliJson(tempDir(), ["release"])).toMatchObject({
      exitCode: 2,
      error: { code: "project-not-found" },
    });
  });
});

describe("finding the entry point", () => {
  test.each([
    ["the only script", { "bin/server.dart": printing("1") }, "server"],
    ["the script named after the package", { "bin/app.dart": printing("1"), "bin/a.dart": "" }, "app"],
    ["lib/main.dart", { "lib/main.dart": printing("1") }, "app"],
  ])("%s", async (_, files, name) => {
    const report = await built(dartProject(files), ["debug", "--offline"]);
    expect(report.artifact.endsWith(`/${name}.dill`)).toBe(true);
    expect((await runBuilt(report)).stdout).toBe("1");
  });

  test("several candidates are listed", async () => {
    const { error, exitCode } = await cliJson(dartProject({ "bin/a.dart": "", "bin/b.dart": "" }), [
      "release",
    ]);
    expect([exitCode, error.code]).toEqual([2, "entry-ambiguous"]);
    expect(error.message).toContain("bin/a.dart, bin/b.dart");
  });

  test.each([[[]], [["bin/missing.dart"]]])("none, given %j", async (args) => {
    expect((await cliJson(dartProject({}), ["release", ...args])).error.code).toBe("entry-not-found");
  });

  test("a define that lacks its -D is not printed", async () => {
    const { error } = await cliJson(dartProject({}), ["release", "-D", "A=1", "KEY=hunter/two"]);
    expect(error.message).toMatch(/KEY=\*{3} is not a file/);
  });
});

describe("the package config", () => {
  const library = (word: string) => ({
    [`${word}/pubspec.yaml`]: pubspec("words"),
    [`${word}/lib/words.dart`]: `const word = '${word}';`,
  });
  const workspace = () =>
    tempDir({
      ...library("one"),
      ...library("two"),
      "app/pubspec.yaml": pubspec("app", uses("words", "../one")),
      "app/bin/app.dart": printing("word", "import 'package:words/words.dart';"),
    });

  test("is made when it is missing, stale or damaged, and only then", async () => {
    const app = join(workspace(), "app");
    const first = await built(app, ["debug", "--offline"]);
    expect(first.commands[0].argv).toEqual(expect.arrayContaining(["pub", "get", "--offline"]));
    expect((await built(app, ["debug", "--offline"])).ran).toEqual([]);

    writeTree(app, { "pubspec.yaml": pubspec("app", uses("words", "../two")) });
    expect(await printed(app, ["debug", "--offline"])).toBe("two");

    writeTree(app, { ".dart_tool/package_config.json": '{ "configVer' });
    expect(await printed(app, ["debug", "--offline"])).toBe("two");
    rmSync(join(app, ".dart_tool"), { recursive: true });
    expect((await built(app, ["debug", "--offline"])).ran).toEqual(["pub get"]);
  });

  test("a copied checkout builds its own sources", async () => {
    const [original, copy] = [workspace(), tempDir()];
    await built(join(original, "app"), ["debug", "--offline"]);
    cpSync(original, copy, { recursive: true });
    writeTree(copy, { "one/lib/words.dart": "const word = 'copy';" });
    expect(await printed(join(copy, "app"), ["debug", "--offline"])).toBe("copy");
  });

  test("pub's complaint is passed on", async () => {
    const dir = helloProject({ "pubspec.yaml": pubspec("app", uses("absent")) });
    const { error, exitCode } = await cliJson(dir, ["debug", "--offline"]);
    expect([exitCode, error.code]).toEqual([1, "pub-get-failed"]);
    expect(error.message).toContain("absent");
  });

  test("a pubspec with a byte-order mark and CRLF", async () => {
    const dir = helloProject({ "pubspec.yaml": `\uFEFF${pubspec("app").replaceAll("\n", "\r\n")}` });
    expect(await printed(dir, ["debug", "--offline"])).toBe("hello");
  });
});

test("project, SDK, cache, scratch and output under an awkward path", async () => {
  const odd = join(tempDir(), "my app/ñ项目#%$,:?");
  const app = copyExample(join(odd, "code"));
  // A symlink to the SDK itself would be resolved to a plain path.
  const oddSdk = join(odd, "sdk");
  mkdirSync(join(odd, "tmp"));
  cpSync(join(sdk.root, "bin"), join(oddSdk, "bin"), {
    recursive: true,
    filter: (path) => !/_[amt]san|\.sym$|resources|analysis_server|dart2[^b]|dartdevc|dds|tooling/.test(path),
  });
  symlinkSync(join(sdk.root, "lib"), join(oddSdk, "lib"));
  const flags = [
    "--offline",
    "--dart-sdk",
    oddSdk,
    "--cache-dir",
    join(odd, "cache"),
    "-o",
    join(odd, "out"),
  ];
  const options = { env: { TMPDIR: join(odd, "tmp") } };

  for (const mode of ["release", "debug"]) {
    const args = [mode, ...flags, "--depfile", join(odd, "app.d")];
    expect(await printed(app, args, options)).toContain("in 33 minutes");
    expect((await built(app, args, options)).ran).toEqual([]);
    expect(readFileSync(join(odd, "app.d"), "utf8")).toContain(
      "my\\ app/ñ项目\\#%$$,\\:?/code/packages/graph/lib/src/heap.dart",
    );
  }

  // A Dart VM decodes the path of its program, so each way to start one counts.
  writeTree(app, { "dart-build.config.json": JSON.stringify({ plugins: [["vm", { smokeTest: true }]] }) });
  for (const format of ["aot", "jit"])
    expect(await printed(app, ["release", "--format", format, ...flags], options)).toContain("in 33 minutes");
  for (const run of [["run"], ["run", "--watch"]])
    expect((await cli(app, [...run, ...flags], options)).stdout).toContain("in 33 minutes");
  await built(app, ["release", "--format", "bytecode", ...flags], options);

  writeTree(app, { "lib/railway.dart": "int x = 'text';" });
  for (const mode of ["release", "debug"]) {
    const { diagnostics } = await cliJson(app, [mode, ...flags], options);
    expect(diagnostics.map(({ location }) => location?.file)).toContain(join(app, "lib/railway.dart"));
  }
});

describe("a compile error", () => {
  test.each(["release", "debug"])("in %s shows the real path, the place and the line", async (mode) => {
    const dir = tempDir({
      "words/pubspec.yaml": pubspec("words"),
      "words/lib/words.dart": "// Words.\r\nint word = 'text';\r\n",
      "app/pubspec.yaml": pubspec("app", uses("words")),
      "app/bin/app.dart": printing("word + missing", "import 'package:words/words.dart';"),
    });
    const { stderr, exitCode } = await cli(join(dir, "app"), [mode, "--offline"]);
    expect(exitCode).toBe(1);
    expect(stderr).toContain(`${dir}/words/lib/words.dart:2:12: error: A value of type 'String'`);
    expect(stderr).toContain("\n  int word = 'text';\n             ^");
    expect(stderr).toContain("\nbin/app.dart:3:16: error: Undefined name 'missing'.");
    expect(stderr).not.toMatch(/app:\/\/|^\s+at /m);
    expect(existsSync(join(dir, "app/build", mode, "linux-x64"))).toBe(false);
  });

  test("a missing import is an error until the file is there", async () => {
    const dir = dartProject({ "bin/app.dart": printing("word", "import 'word.dart';") });
    const { error } = await cliJson(dir, KERNEL);
    expect(error.message).toContain(join(dir, "bin/word.dart"));
    writeTree(dir, { "bin/word.dart": "const word = 1;" });
    expect((await cliJson(dir, KERNEL)).ok).toBe(true);
  });
});

test("profile says that it needs Flutter", async () => {
  expect(await cliJson(helloProject(), ["profile"])).toMatchObject({
    exitCode: 3,
    error: { code: "profile-needs-flutter" },
  });
});
