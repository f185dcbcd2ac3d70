import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliJson, pubspec, runBuilt } from "../support/cli.ts";
import { type Tree, tempDir, writeTree } from "../support/files.ts";
import { helloProject, printing } from "../support/programs.ts";
import { configOf, generating } from "./project.ts";

const DEV = "dev_dependencies:\n  build_runner: {path: ../build_runner}\n  router: {path: ../router}\n";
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
  const app = checkout({ "app/dart-build.config.yaml": "plugins: [build-runner]" });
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
