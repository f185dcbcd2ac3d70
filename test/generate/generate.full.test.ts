import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCacheServer } from "../../bench/cache-server.ts";
import { built, cliJson, dartProject, runBuilt } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { printing } from "../support/programs.ts";
import { configOf, OPTIONS, wordsProject } from "./project.ts";

const USES_A = { "bin/app.dart": printing("a", "import 'package:app/gen/a.g.dart';") };

test("it runs before the compiler, and again only for a changed input, a new one or its own code", async () => {
  const app = wordsProject(USES_A);
  expect((await runBuilt(await app.build())).stdout).toBe("one");
  const written = statSync(join(app.root, "lib/gen/a.g.dart")).mtimeMs;
  writeTree(app.root, { "words/notes.md": "" });
  expect((await app.build()).ran).toEqual([]);
  expect(statSync(join(app.root, "lib/gen/a.g.dart")).mtimeMs).toBe(written);

  writeTree(app.root, { "words/a.txt": "two", "words/new/b.txt": "b" });
  const report = await app.build("--explain");
  expect((await runBuilt(report)).stdout).toBe("two");
  expect(report.steps[0]).toMatchObject({
    name: "generate words.mjs",
    reason: expect.stringContaining("words/a.txt"),
  });
  expect(app.list()).toEqual(["a.g.dart", "new_b.g.dart"]);

  writeTree(app.root, { "tool/words.mjs": `${app.read("tool/words.mjs")}// edited` });
  await app.build();
  expect(app.runs()).toBe(3);
});

test("a hit restores deleted outputs, also in another checkout from the remote cache", async () => {
  const server = await startCacheServer();
  const [first, second] = [wordsProject({ "words/b.txt": "b" }), wordsProject({ "words/b.txt": "b" })];
  const share = ({ root, env }) =>
    built(root, ["debug", "--remote-cache", server.url], {
      env: { ...env, DART_BUILD_REMOTE_CACHE_UPLOAD: "1" },
    });
  await share(first);
  const contents = (app) => app.list().map((name) => app.read(`lib/gen/${name}`));
  const made = contents(first);

  rmSync(join(first.root, "lib/gen/a.g.dart"));
  await first.build();
  const { steps } = await share(second);
  server.close();
  expect([contents(first), contents(second)]).toEqual([made, made]);
  expect([first.runs(), second.runs()]).toEqual([1, 0]);
  expect(steps).toContainEqual(expect.objectContaining({ name: "generate words.mjs", from: "remote" }));
});

test("a stale output goes, after a run and after a hit, and no file of anyone else's does", async () => {
  const mine = { "lib/gen/README": "mine", "lib/gen/mine.g.dart": "// mine" };
  const app = wordsProject({ "words/b.txt": "b", ...mine });
  await app.build();
  rmSync(join(app.root, "words/b.txt"));
  await app.build();
  expect(app.list()).toEqual(["README", "a.g.dart", "mine.g.dart"]);

  writeTree(app.root, { "words/b.txt": "b", "lib/gen/later.g.dart": "" });
  await app.build();
  expect(app.list()).toContain("b.g.dart");
  rmSync(join(app.root, "words/b.txt"));
  await app.build();
  expect(app.list()).toEqual(["README", "a.g.dart", "later.g.dart", "mine.g.dart"]);
  expect(app.runs()).toBe(2);

  writeTree(app.root, { "lib/gen/mine.g.dart": "// edited" });
  await app.build();
  expect(app.read("lib/gen/mine.g.dart")).toBe("// edited");
});

test("a result that leans on a file that was up to date does not serve a checkout without it", async () => {
  const lazy = `import fs from "node:fs"; fs.mkdirSync("lib", { recursive: true });
    if (!fs.existsSync("lib/a.g.dart")) fs.writeFileSync("lib/a.g.dart", "made");`;
  const app = wordsProject({ "tool/words.mjs": lazy, "lib/a.g.dart": "made" });
  await app.build();
  rmSync(join(app.root, "lib/a.g.dart"));
  await app.build();
  expect(app.read("lib/a.g.dart")).toBe("made");
});

test("a result is not stored if an input appeared during the run", async () => {
  const app = wordsProject();
  const racing = `${app.read("tool/words.mjs")}if (fs.statSync(".runs").size === 1) fs.writeFileSync("words/b.txt", "b");`;
  writeTree(app.root, { "tool/words.mjs": racing });
  await app.build();
  rmSync(join(app.root, "words/b.txt"));
  await app.build();
  expect(app.runs()).toBe(2);
});

test("a failure shows the generator's words, and leaves the earlier outputs", async () => {
  const app = wordsProject();
  await app.build();
  const made = app.read("lib/gen/a.g.dart");
  writeTree(app.root, { "words/a.txt": "fail" });
  expect(await app.attempt()).toMatchObject({
    exitCode: 1,
    error: { code: "generator-failed", message: expect.stringContaining("no such word") },
  });
  expect(app.read("lib/gen/a.g.dart")).toBe(made);
});

test("a dry run prints the command and writes nothing", async () => {
  const app = wordsProject();
  const { commands } = await app.attempt("--dry-run");
  expect(commands.map(({ argv }) => argv.at(-1))).toContain("tool/words.mjs");
  expect([app.runs(), existsSync(join(app.root, ".dart_tool"))]).toEqual([0, false]);
});

test.each([
  [{ command: "dart run x" }, "plugin-options-invalid", "list of arguments"],
  [{ outputs: [] }, "plugin-options-invalid", "at least one"],
  [{ command: ["dart run x"] }, "generator-not-found", '["dart","run","x"]'],
  [{ outputs: ["gen/**"] }, "generator-glob-unmatched", "gen/**"],
  [{ inputs: ["words/*.txt", "wrods/*"] }, "generator-glob-unmatched", "wrods/*"],
  [{ cwd: "absent" }, "generator-not-found", "absent"],
])("%j is %s", async (options, code, text) => {
  const { diagnostics } = await wordsProject({}, options).attempt();
  expect(diagnostics).toMatchObject([{ code }]);
  expect(diagnostics[0].message + diagnostics[0].hint).toContain(text);
});

test("one generator's outputs are the next one's inputs, and dart is the build's own", async () => {
  const second = {
    command: ["dart", "tool/shout.dart"],
    inputs: ["lib/gen"],
    outputs: ["lib/loud.txt"],
    env: { END: "!" },
  };
  const app = wordsProject({
    "tool/shout.dart": `import 'dart:io';
      void main() => File('lib/loud.txt').writeAsStringSync(
        File('lib/gen/a.g.dart').readAsStringSync().split("'")[1].toUpperCase() + Platform.environment['END']!);`,
    ...configOf(["generate", OPTIONS], ["generate", second]),
  });
  await app.build();
  expect(app.read("lib/loud.txt")).toBe("ONE!");
  expect((await app.build()).ran).toEqual([]);
});

test.each(["debug", "release"])("missing generated parts give one diagnostic in %s", async (mode) => {
  const dir = dartProject({
    "lib/user.dart":
      "part 'user.g.dart';\npart 'user.freezed.dart';\nclass User with _$User { f() => _$UserToJson(); }",
    "bin/app.dart": printing("User().copyWith()", "import 'package:app/user.dart';"),
  });
  expect((await cliJson(dir, [mode, "--offline"])).diagnostics).toMatchObject([
    {
      code: "generated-file-missing",
      message: "2 generated files do not exist: user.g.dart, user.freezed.dart.",
      hint: expect.stringContaining("build_runner"),
      location: { file: join(dir, "lib/user.dart"), line: 1 },
    },
  ]);
});
