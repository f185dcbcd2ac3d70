import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { cliJson, pubspec, runBuilt } from "../support/cli.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";
import { helloProject, printing } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";
import { live, liveCli } from "../vm/live.ts";
import { configOf, generating } from "./project.ts";

const DEV = "dev_dependencies:\n  build_runner: {path: ../build_runner}\n  router: {path: ../router}\n";
const CONFIG = { "app/dart-build.config.yaml": "plugins: [build-runner]" };
const BUILDERS = `builders:
  routes: {build_to: source, build_extensions: {.dart: [.config.dart], $package$: [.gr.dart]}}
  hidden: {build_to: cache, build_extensions: {.dart: [.hidden.dart]}}
  plain: {build_to: source, build_extensions: {.proto: [.dart]}}
`;

function checkout(files: Tree) {
  const top = tempDir({
    "router/pubspec.yaml": pubspec("router"),
    "router/build.yaml": BUILDERS,
    "app/pubspec.yaml": pubspec("app", DEV),
    "app/bin/app.dart": printing("made", "import 'package:app/a.g.dart';"),
    "app/lib/a.dart": "// make .g.dart one",
    ...files,
  });
  cpSync(join(import.meta.dirname, "build_runner"), join(top, "build_runner"), { recursive: true });
  return generating(join(top, "app"));
}

test("init switches it on, and a fresh checkout gets each builder's files from the cache", async () => {
  const files = {
    "app/lib/b.dart": "// make .gr.dart b\n// make .freezed.dart b",
    "app/lib/my.config.dart": "// mine",
  };
  const [app, fresh] = [checkout(files), checkout(files)];
  for (const { root } of [app, fresh])
    expect((await cliJson(root, ["init"])).plugins).toEqual(["build-runner"]);
  expect((await runBuilt(await app.build())).stdout).toBe("one");
  expect((await app.build()).ran).toEqual([]);

  fresh.env.DART_BUILD_CACHE_DIR = app.env.DART_BUILD_CACHE_DIR;
  await fresh.build();
  expect(fresh.list("lib")).toEqual([
    "a.dart",
    "a.g.dart",
    "b.dart",
    "b.freezed.dart",
    "b.gr.dart",
    "my.config.dart",
  ]);
  expect([app.runs(), fresh.runs()]).toEqual([1, 0]);

  // A person's new file may look like an output, and a path dependency may be a builder.
  writeTree(app.root, { "lib/new.config.dart": "// make .g.dart new" });
  await app.build();
  expect(app.list("lib")).toContain("new.config.g.dart");
  writeTree(app.root, { "../router/lib/builder.dart": "" });
  expect((await app.build()).ran).toEqual(["build_runner"]);
  expect(app.read("lib/my.config.dart")).toBe("// mine");
});

test("build_runner is not left to trust a file that the cache put in place of its own", async () => {
  const app = checkout(CONFIG);
  const printedWith = async (files: Tree) => {
    writeTree(app.root, files);
    return (await runBuilt(await app.build())).stdout;
  };
  expect(await printedWith({})).toBe("one");
  expect(await printedWith({ "lib/a.dart": "// make .g.dart two" })).toBe("two");
  expect(await printedWith({ "lib/a.dart": "// make .g.dart one" })).toBe("one");
  expect(await printedWith({ "lib/a.dart": "// make .g.dart two", "lib/b.dart": "" })).toBe("two");
  expect(app.runs()).toBe(3);

  // An output that build_runner skipped is still part of the result.
  await printedWith({ "lib/b.dart": "// edited" });
  rmSync(join(app.root, "lib/a.g.dart"));
  expect([await printedWith({}), app.runs()]).toEqual(["two", 4]);
});

test("it runs first in the members of the workspace that the app needs", async () => {
  const member = (name: string, rest = "") => pubspec(name, `resolution: workspace\n${DEV}${rest}`);
  const app = checkout({
    "pubspec.yaml": pubspec("top", "workspace: [app, models, unused]\n"),
    "app/pubspec.yaml": member("app", "dependencies:\n  models:\n"),
    "app/dart-build.config.yaml": "plugins: [build-runner]",
    "app/bin/app.dart": printing("made", "import 'package:models/m.g.dart';"),
    "models/pubspec.yaml": member("models"),
    "models/lib/m.dart": "// make .g.dart model",
    "unused/pubspec.yaml": member("unused"),
  });
  const report = await app.build();
  expect(report.ran.filter((name) => name.startsWith("build_runner"))).toEqual([
    "build_runner models",
    "build_runner",
  ]);
  expect((await runBuilt(report)).stdout).toBe("model");
  expect((await app.build()).ran).toEqual([]);
});

test("without build_runner, init leaves it out, and listing it is explained", async () => {
  expect((await cliJson(helloProject(), ["init"])).plugins).toEqual([]);
  const { error } = await generating(helloProject(configOf("build-runner"))).attempt();
  expect(error.code).toBe("build-runner-missing");
});

test("programs that are built together share a run, and each may have a generator of its own", async () => {
  const member = (name: string, rest = "") => pubspec(name, `resolution: workspace\n${DEV}${rest}`);
  const top = join(
    checkout({
      "pubspec.yaml": pubspec("top", "workspace: [app, admin, models]\n"),
      "dart-build.config.yaml": "plugins: [build-runner]",
      "app/pubspec.yaml": member("app", "dependencies:\n  models:\n"),
      "admin/pubspec.yaml": member("admin", "dependencies:\n  models:\n"),
      "admin/bin/admin.dart": printing("made", "import 'package:admin/b.g.dart';"),
      "admin/lib/b.dart": "// make .g.dart two",
      "models/pubspec.yaml": member("models"),
      "models/lib/m.dart": "// make .g.dart model",
    }).root,
    "..",
  );
  const workspace = generating(top);
  const runs = () => ["models", "app", "admin"].map((name) => workspace.runs(name));
  const build = () => workspace.attempt("--all", "--jobs", "2");
  expect([(await build()).diagnostics, runs()]).toEqual([[], [1, 1, 1]]);
  writeTree(top, { "admin/lib/b.dart": "// make .g.dart three" });
  expect([(await build()).diagnostics, runs()]).toEqual([[], [1, 1, 2]]);
});

test("what build_runner says that it read and wrote counts, beyond the globs", async () => {
  const files = {
    ...CONFIG,
    "app/lib/a.dart": "// make .g.dart <README.md\n// make lib/.gen/b.dart b",
    "app/README.md": "one",
  };
  const [app, fresh] = [checkout(files), checkout(files)];
  await app.build();
  fresh.env.DART_BUILD_CACHE_DIR = app.env.DART_BUILD_CACHE_DIR;
  await fresh.build();
  expect([fresh.list("lib/.gen"), fresh.runs()]).toEqual([["b.dart"], 0]);
  writeTree(fresh.root, { "README.md": "two" });
  await fresh.build();
  expect(fresh.read("lib/a.g.dart")).toContain("two");
});

test("build_runner starts afresh after a change that it cannot see, or a run with someone's own variables", async () => {
  const config = (STAGE: string) => JSON.stringify({ plugins: [["build-runner", { env: { STAGE } }]] });
  const app = checkout({
    "app/dart-build.config.yaml": config("staging"),
    "app/lib/a.dart": "// make .g.dart $STAGE",
    "app/lib/b.dart": "// make .g.dart !lib/env/.env",
    "app/lib/env/.env": "one",
  });
  const madeWith = async (files: Tree) => {
    writeTree(app.root, files);
    await app.build();
    return ["a", "b"].map((name) => app.read(`lib/${name}.g.dart`).split("'")[1]);
  };
  expect(await madeWith({})).toEqual(["staging", "one"]);
  expect(await madeWith({ "dart-build.config.yaml": config("prod") })).toEqual(["prod", "one"]);
  expect(await madeWith({ "lib/env/.env": "two" })).toEqual(["prod", "two"]);

  writeTree(app.root, { "lib/a.dart": "// make .g.dart $SECRET" });
  const args = [
    "--packages=.dart_tool/package_config.json",
    "../build_runner/bin/build_runner.dart",
    "build",
  ];
  await execa(sdk.dart, args, { cwd: app.root, env: { SECRET: "secret" } });
  expect(await madeWith({})).toEqual(["unset", "two"]);
});

test("a person's own build_runner is neither ended nor taken for an editor of its files", async () => {
  const app = checkout(CONFIG);
  const args = ["--packages=.dart_tool/package_config.json", "../build_runner/bin/build_runner.dart"];
  const printedWith = async (word: string) => {
    writeTree(app.root, { "lib/a.dart": `// make .g.dart ${word}` });
    const report = await app.build();
    expect(report.diagnostics).toEqual([]);
    return (await runBuilt(report)).stdout;
  };
  await app.build();
  writeTree(app.root, { "lib/a.dart": "// make .g.dart two" });
  await execa(sdk.dart, [...args, "build"], { cwd: app.root });
  expect(await printedWith("three")).toBe("three");

  writeTree(app.root, { "lib/a.dart": "// make .g.dart four" });
  const watch = live(app.root, [sdk.dart, ...args, "watch"]);
  await vi.waitUntil(() => app.read("lib/a.g.dart").includes("four"), { timeout: 60_000 });
  expect([await printedWith("five"), app.runs(), watch.child.exitCode]).toEqual(["five", 3, null]);

  const command = ["dart", "run", "build_runner", "build"];
  const generator = { command, inputs: ["lib"], outputs: ["lib/*.g.dart"], incremental: true };
  writeTree(app.root, { "dart-build.config.yaml": JSON.stringify({ plugins: [["generate", generator]] }) });
  expect([await printedWith("six"), app.runs(), watch.child.exitCode]).toEqual(["six", 3, null]);

  writeTree(app.root, { "dart-build.config.yaml": "plugins: [[build-runner, {env: {STAGE: prod}}]]" });
  const release = await cliJson(app.root, ["release", "--offline"], { env: app.env });
  expect([release.diagnostics, watch.child.exitCode]).toMatchObject([[{ code: "build-runner-busy" }], null]);
});

test("under --watch one daemon does every build, a slow one is announced, and a reload need not wait", async () => {
  const app = checkout({
    ...CONFIG,
    "build_daemon/pubspec.yaml": pubspec("build_daemon"),
    "app/pubspec.yaml": pubspec("app", `${DEV}  build_daemon: {path: ../build_daemon}\n`),
    "app/bin/app.dart": `import 'dart:async';
import 'package:app/a.g.dart';
void tick(_) => print(made);
void main() { Timer.periodic(Duration(milliseconds: 50), tick); }`,
  });
  const run = liveCli(app.root, ["run", "--watch", "--offline"], app.env);
  await run.next(/^one$/m);
  writeTree(app.root, { "lib/a.dart": "// make .g.dart fail" });
  await run.next(/no such word/);
  writeTree(app.root, { "lib/a.dart": "// make .g.dart slow" });
  await run.next(/Still running: build_runner/);
  await run.next(/^slow$/m);
  writeTree(app.root, { "lib/a.dart": "// make .g.dart fast" });
  await run.next(/^fast$/m);
  expect([app.read(".starts"), app.runs()]).toEqual(["x", 4]);

  // No output is named after this file, so the reload goes first, and what is generated follows.
  const ticking = (text: string) =>
    app.read("bin/app.dart").replace(/print\(.*\);/, `print('${text} $made');`);
  writeTree(app.root, { "bin/app.dart": ticking("early"), "lib/b.dart": "// make lib/made.g.dart slow" });
  await run.next(/^early fast$/m);
  expect(app.list("lib")).not.toContain("made.g.dart");
  await vi.waitUntil(() => app.list("lib").includes("made.g.dart"), { timeout: 60_000 });

  // An edit that only compiles after generation shows no error.
  writeTree(app.root, {
    "lib/c.dart": "// make .g.dart new",
    "bin/app.dart": ticking("late").replace("a.g.dart", "c.g.dart"),
  });
  await run.next(/^late new$/m);
  expect(run.seen.all).not.toContain("generated-file-missing");
});

test("build_runner at the root of a workspace alone is found by init, and builds the whole workspace", async () => {
  const app = checkout({
    "pubspec.yaml": pubspec("top", `workspace: [app]\n${DEV.replaceAll("../", "")}`),
    "app/pubspec.yaml": pubspec("app", "resolution: workspace\n"),
  });
  expect((await cliJson(app.root, ["init"])).plugins).toEqual(["build-runner"]);
  expect((await runBuilt(await app.build())).stdout).toBe("one");
  expect([(await app.build()).ran, app.runs("..")]).toEqual([[], 1]);
});

test("a person's watch of the whole workspace serves a member", async () => {
  const app = checkout({
    ...CONFIG,
    "pubspec.yaml": pubspec("top", "workspace: [app]\n"),
    "app/pubspec.yaml": pubspec("app", `resolution: workspace\n${DEV}`),
  });
  await app.build();
  const top = join(app.root, "..");
  writeTree(app.root, { "lib/a.dart": "// make .g.dart two" });
  live(top, [sdk.dart, "build_runner/bin/build_runner.dart", "watch", "--workspace"]);
  await vi.waitUntil(() => app.read("lib/a.g.dart").includes("two"), { timeout: 60_000 });
  expect([(await runBuilt(await app.build())).stdout, app.runs()]).toEqual(["two", 1]);
});
