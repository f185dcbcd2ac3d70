import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configWith, printed, printing } from "../support/programs.ts";

// Dart's tools split some options at commas.

const home = join(tempDir(), "Acme, Inc");
const env = { TMPDIR: join(home, "tmp") };
mkdirSync(env.TMPDIR, { recursive: true });
const app = writeTree(join(home, "app"), {
  "pubspec.yaml": pubspec("app"),
  "tool/a,b.dart": "@pragma('vm:entry-point')\nclass Added {}\n",
  "bin/app.dart": printing("'hello'"),
  "bin/mirrors.dart": printing(
    "currentMirrorSystem().libraries[Uri.parse(const String.fromEnvironment('URI'))]?.declarations.keys",
    "import 'dart:mirrors';",
  ),
  ...configWith(`hooks.run.tap("mine", (build) => {
    build.addSource("tool/a,b.dart");
    build.defines.URI = build.sourceUri(build.project.root + "/tool/a,b.dart");
  });`),
});

test("a source that a plugin adds is compiled, under the URI that the plugin is told", async () => {
  expect(await printed(app, ["debug", "bin/mirrors.dart", "--offline"], { env })).toContain("Added");
});

test("dart compile exe writes its symbols", async () => {
  writeTree(app, { "exe.json": '{ "exeWriter": "dart-compile", "splitDebugInfo": "symbols" }' });
  expect(await printed(app, ["release", "--offline", "--config", "exe.json"], { env })).toBe("hello");
  expect(existsSync(join(app, "symbols/app.linux-x64.symbols"))).toBe(true);
});
