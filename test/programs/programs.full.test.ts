import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { hashFile } from "../../src/system/digest.ts";
import { built, cli, cliJson, dartProject, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { configWith, digestsUnder, printing } from "../support/programs.ts";
import { FLUTTER_PUBSPEC, flutterApp, on } from "../targets/support.ts";

const script = (word: string) => printing(`'${word} ' + shared()`, "import 'package:app/shared.dart';");
const tools = (files = {}) =>
  dartProject({
    "lib/shared.dart": "String shared() => 'shared';",
    "bin/server.dart": script("server"),
    "bin/migrate.dart": script("migrate"),
    "bin/helper.dart": "int helper() => 1;",
    ...files,
  });
const outputs = ({ targets }) =>
  Promise.all(targets.map(async ({ command }) => (await execa(command[0], command.slice(1))).stdout));
const paths = (dir: string, { targets }, key: string) => targets.map((target) => relative(dir, target[key]));

test("--all builds each script, from the other's kernel, to the bytes of a build of its own", async () => {
  const app = tools(
    configWith(
      `hooks.toolArgs.tap("mine", (args, tool) => {
    const state = args[args.indexOf("--initialize-from-dill") + 1];
    if (tool === "frontend_server" && existsSync(state)) console.error("seeded " + args.at(-1));
  });`,
      'import { existsSync } from "node:fs";',
    ),
  );
  const kernels = ["release", "--format", "kernel"];
  const report = await built(app, [...kernels, "--all"]);
  expect(paths(app, report, "entry")).toEqual(["bin/migrate.dart", "bin/server.dart"]);
  expect(paths(app, report, "artifact")).toEqual([
    "build/release/migrate/linux-x64/migrate.dill",
    "build/release/server/linux-x64/server.dill",
  ]);
  expect(await outputs(report)).toEqual(["migrate shared", "server shared"]);
  expect(report.stderr.match(/seeded .*/g)).toEqual(["seeded app:///project/bin/server.dart"]);

  const alone = await built(app, [...kernels, "bin/server.dart", "--no-cache"]);
  expect(readFileSync(alone.artifact).equals(readFileSync(report.targets[1].artifact))).toBe(true);
  expect((await built(app, [...kernels, "--all"])).ran).toEqual([]);
});

test("the config's entries are built, each with its own config and symbols", async () => {
  const app = tools({
    "bin/server.dart": printing("const String.fromEnvironment('WHO')"),
    "dart-build.config.ts": `export default ({ entry, flavor, targets }) => ({
      entries: ["bin/server.dart", "bin/migrate.dart"], obfuscate: true, splitDebugInfo: "symbols",
      defines: { WHO: [entry?.split("/").at(-1), flavor, targets].join() } });`,
  });
  expect(await outputs(await built(app, ["release", "--flavor", "beta"]))).toEqual([
    "server.dart,beta,linux-x64",
    "migrate shared",
  ]);
  for (const name of ["server", "migrate"])
    expect(existsSync(join(app, "symbols", name, "app.linux-x64.symbols"))).toBe(true);
  expect((await cli(app, ["run"])).stderr).toContain("entry-ambiguous");
  expect((await cliJson(app, ["debug", "--depfile", "x.d"])).error.message).toContain("for one program");
});

test("a failure names its program, and --keep-going builds the rest", async () => {
  const app = tools({ "bin/migrate.dart": printing("nope") });
  const both = ["debug", "bin/migrate.dart", "bin/server.dart"];
  const stopped = await cliJson(app, [...both, "-j", "1"]);
  expect(stopped).toMatchObject({
    exitCode: 1,
    targets: [],
    error: { code: "compile-error", program: "bin/migrate.dart" },
  });
  expect(stopped.stderr).toContain("for bin/migrate.dart");
  const kept = await cliJson(app, [...both, "--keep-going"]);
  expect([kept.exitCode, await outputs(kept)]).toEqual([1, ["server shared"]]);
});

test("programs are published all or none, also if a file is in the way of the last", async () => {
  const app = tools();
  const all = ["debug", "--all", "-j", "1"];
  const { targets } = await built(app, all);
  const before = digestsUnder(join(app, "build"));
  writeTree(app, { "lib/shared.dart": "String shared() => 'new';", "bin/server.dart": printing("nope") });
  expect((await cliJson(app, all)).error.code).toBe("compile-error");
  expect(digestsUnder(join(app, "build"))).toEqual(before);

  writeTree(app, { "bin/server.dart": script("server") });
  rmSync(join(targets[1].directory, "manifest.json"));
  expect((await cliJson(app, all)).error.code).toBe("output-conflict");
  expect(await outputs({ targets })).toEqual(["migrate shared", "server shared"]);
});

test("a program that another build replaces meanwhile is published again with the rest", async () => {
  const app = tools({
    "lib/shared.dart": "String shared() => const String.fromEnvironment('ENV');",
    "dart-build.config.mjs": `import { execFileSync } from "node:child_process";
      const overtake = ({ artifact }, { defines }) => {
        if (process.env.OVERTAKE && defines.ENV === "dev" && artifact.endsWith("server.dill"))
          execFileSync(process.execPath, [process.argv[1], "debug", "--all", "-DENV=prod"]);
      };
      export default { plugins: [{ name: "overtake", apply: ({ hooks }) => hooks.verify.tap("overtake", overtake) }] };`,
  });
  const dev = ["debug", "--all", "-j", "1", "-DENV=dev"];
  await built(app, dev);
  writeTree(app, { "bin/server.dart": script("edited") });
  const report = await built(app, dev, { env: { OVERTAKE: "1" } });
  expect(await outputs(report)).toEqual(["migrate dev", "edited dev"]);
});

test("a kill while programs are published never leaves an old one beside a new one", async () => {
  const app = tools();
  const all = ["debug", "--all", "--offline"];
  const { targets } = await built(app, all);
  const old = targets.map(({ artifact }) => hashFile(artifact).digest);
  writeTree(app, {
    "lib/shared.dart": "String shared() => 'new';",
    "kill.cjs": `const fs = require("fs"), { renameSync } = fs;
      fs.renameSync = (from, to) => {
        renameSync(from, to);
        if (${JSON.stringify(targets.map(({ artifact }) => artifact))}.includes(to)) process.kill(process.pid, "SIGKILL");
      };`,
  });
  await cli(app, all, { env: { NODE_OPTIONS: "--require ./kill.cjs" } });
  const left = targets.filter(({ artifact }) => existsSync(artifact));
  expect(left.map(({ artifact }) => old.includes(hashFile(artifact).digest))).toEqual([false]);
  rmSync(join(app, "build/debug/.dart-build.lock"), { recursive: true });
  expect(await outputs(await built(app, all))).toEqual(["migrate new", "server new"]);
});

test("--all at a workspace's root builds each member, at its usual path, with its own config", async () => {
  const member = (name: string) => ({
    [`pkgs/${name}/pubspec.yaml`]: pubspec(name, "resolution: workspace\n").replace("^3.6.0", "^3.11.0"),
    [`pkgs/${name}/bin/main.dart`]: printing(`'${name} ' + const String.fromEnvironment('WHO')`),
  });
  const root = tempDir({
    "pubspec.yaml": pubspec("root", "workspace: [pkgs/*]\n").replace("^3.6.0", "^3.11.0"),
    "dart-build.config.json": '{ "defines": { "WHO": "root" } }',
    ...member("one"),
    ...member("two"),
    "pkgs/two/dart-build.config.json": '{ "defines": { "WHO": "own" } }',
  });
  const report = await built(root, ["debug", "--all", "--offline"]);
  expect(await outputs(report)).toEqual(["one root", "two own"]);
  expect(paths(root, report, "artifact")[0]).toBe("pkgs/one/build/debug/linux-x64/one.dill");
});

test("programs that are built in turn share a folder, and none loses a file", async () => {
  const app = tools();
  const server = await built(app, ["debug", "bin/server.dart"]);
  const dir = dirname(server.artifact);
  // As an earlier release wrote it.
  const { program: _, ...older } = JSON.parse(readFileSync(join(dir, "manifest.json"), "utf8"));
  writeFileSync(join(dir, "manifest.json"), JSON.stringify(older));
  for (const name of ["migrate", "server", "migrate"]) await built(app, ["debug", `bin/${name}.dart`]);
  expect(readdirSync(dir)).toEqual([
    "manifest.app-bin-server.json",
    "manifest.json",
    "migrate.dill",
    "server.dill",
  ]);

  writeTree(
    app,
    configWith(`hooks.run.tap("mine", (build) => build.emit("notes.txt", build.project.entry));`),
  );
  await built(app, ["debug", "bin/server.dart"]);
  const { "migrate.dill": _kept, "manifest.app-bin-migrate.json": _listed, ...before } = digestsUnder(dir);
  const manifest = JSON.parse(readFileSync(join(dir, "manifest.json"), "utf8"));
  const moved = await built(app, ["debug", "bin/migrate.dart"]);
  expect(moved.diagnostics.map(({ code }) => code)).toContain("program-moved");
  const home = join(app, "build/debug/server/linux-x64");
  expect(digestsUnder(home)).toEqual({ ...before, "manifest.json": expect.any(String) });
  expect(JSON.parse(readFileSync(join(home, "manifest.json"), "utf8"))).toEqual({
    ...manifest,
    folder: "server/linux-x64",
  });
  expect(readdirSync(dir)).toEqual(["manifest.json", "migrate.dill", "notes.txt"]);
});

test("a program leaves no old build where it went before, and a copy of one is never touched", async () => {
  const app = dartProject({ "bin/server.dart": printing("1") });
  const out = join(app, "build/debug");
  const all = async () => {
    await built(app, ["debug", "--all"]);
    return Object.keys(digestsUnder(out)).filter((path) => path.endsWith(".dill"));
  };
  expect(await all()).toEqual(["linux-x64/server.dill"]);
  writeTree(app, { "bin/server.dart": printing("11"), "bin/migrate.dart": printing("2") });
  expect(await all()).toEqual(["migrate/linux-x64/migrate.dill", "server/linux-x64/server.dill"]);
  rmSync(join(app, "bin/migrate.dart"));
  writeTree(app, { "bin/server.dart": printing("111") });
  expect(await all()).toEqual(["linux-x64/server.dill"]);
  renameSync(join(app, "bin/server.dart"), join(app, "bin/api.dart"));
  expect(await all()).toEqual(["linux-x64/api.dill"]);
  writeTree(app, { "bin/server.dart": printing("111") });
  await built(app, ["debug", "bin/server.dart"]);
  rmSync(join(app, "bin/api.dart"));
  expect(await all()).toEqual(["linux-x64/server.dill"]);

  for (const name of ["server", "v1.0"])
    cpSync(join(out, "linux-x64"), join(out, name, "linux-x64"), { recursive: true });
  writeTree(app, { "bin/server.dart": printing("3") });
  await all();
  await cli(app, ["clean"]);
  expect(Object.keys(digestsUnder(out))).toEqual(
    ["server", "v1.0"].flatMap((name) => [
      `${name}/linux-x64/manifest.json`,
      `${name}/linux-x64/server.dill`,
    ]),
  );
});

test("a renamed package leaves no old build, and another package's build in its folder stays", async () => {
  const app = dartProject({ "bin/main.dart": printing("1") });
  const out = join(app, "build/debug");
  const guest = tempDir({ "pubspec.yaml": pubspec("guest"), "bin/main.dart": printing("2") });
  await built(app, ["debug", "--offline"]);
  await built(guest, ["debug", "--offline", "--out", out]);
  writeTree(app, { "pubspec.yaml": pubspec("shop") });
  rmSync(join(app, ".dart_tool"), { recursive: true });
  await built(app, ["debug", "--offline"]);
  expect(Object.keys(digestsUnder(out)).sort()).toEqual(
    ["guest.dill", "manifest.guest-bin-main.json", "manifest.json", "shop.dill"].map(
      (name) => `linux-x64/${name}`,
    ),
  );
});

test("a script that has lost its main leaves no old build", async () => {
  const dir = tools();
  const programs = async () => {
    await built(dir, ["debug", "--offline", "--all"]);
    return Object.keys(digestsUnder(join(dir, "build")))
      .flatMap((path) => /\w+\.dill$/.exec(path) ?? [])
      .sort();
  };
  expect(await programs()).toEqual(["migrate.dill", "server.dill"]);
  writeTree(dir, { "bin/migrate.dart": "int migrate() => 1;" });
  expect(new Set(await programs())).toEqual(new Set(["server.dill"]));
});

test("programs may not each write their own file to one path", async () => {
  const app = tools(
    configWith(
      `hooks.run.tap("mine", (build) => build.emit(build.project.root + "/note", build.project.entry));`,
    ),
  );
  expect((await cliJson(app, ["debug", "--all"])).error.code).toBe("output-conflict");
  expect(existsSync(join(app, "note"))).toBe(false);
});

test("a plain Dart program is told its flavor, also under run", async () => {
  const app = dartProject({ "bin/app.dart": printing("const String.fromEnvironment('FLUTTER_APP_FLAVOR')") });
  expect((await cli(app, ["run", "--flavor", "staging"])).stdout).toBe("staging");
});

test("a flavor that no asset names gets a warning", async () => {
  const app = flutterApp({
    "pubspec.yaml": `${FLUTTER_PUBSPEC}flutter:\n  assets:\n    - { path: assets/note.txt, flavors: [production] }\n`,
  });
  const flutter = on(flutterSdk());
  const warned = async (flavor: string) =>
    (await built(app, ["debug", "--flavor", flavor], flutter)).diagnostics.filter(
      ({ code }) => code === "flavor-unknown",
    );
  expect(await warned("prodcution")).toMatchObject([{ hint: expect.stringContaining("production") }]);
  expect(await warned("production")).toEqual([]);
});

test("members that share the config's folder for output get a subfolder each, and may not share its depfile", async () => {
  const member = (name: string) => ({
    [`${name}/pubspec.yaml`]: pubspec(name, "resolution: workspace\n"),
    [`${name}/bin/server.dart`]: printing(`'${name}'`),
  });
  const root = tempDir({
    "pubspec.yaml": pubspec("root", "workspace: [one, two]\n"),
    "dart-build.config.json": '{ "out": "dist" }',
    ...member("one"),
    ...member("two"),
  });
  const all = ["debug", "--all", "--offline"];
  expect(await outputs(await built(root, all))).toEqual(["one", "two"]);
  writeTree(root, { "dart-build.config.json": '{ "depfile": "all.d" }' });
  expect((await cliJson(root, all)).error.message).toContain("for one program");
});

test("programs of one name move to a folder each, and a changed file of another program is not replaced", async () => {
  const flavors = ["dev", "staging", "live"];
  const app = dartProject(
    Object.fromEntries(flavors.map((name) => [`lib/${name}/main.dart`, printing(`'${name}'`)])),
  );
  for (const name of flavors) await built(app, ["debug", `lib/${name}/main.dart`]);
  const kernels = ["app/", "app-lib-staging-main/", ""].map((dir) =>
    join(app, `build/debug/${dir}linux-x64/app.dill`),
  );
  expect(kernels.map((file) => /lib\/(\w+)\/main/.exec(readFileSync(file, "latin1"))[1])).toEqual(flavors);

  writeFileSync(kernels[2], "signed");
  expect((await cliJson(app, ["debug", "lib/dev/main.dart"])).error.code).toBe("output-conflict");
  expect(readFileSync(kernels[2], "utf8")).toBe("signed");
});
