import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { built, cli, dartProject, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { configure } from "./support/projects.ts";

const warningsOf = ({ diagnostics }) => diagnostics.filter(({ severity }) => severity === "warning");

test("a string keeps its identity, and one warning names the user's lines without their text", async () => {
  const dependency = tempDir({
    "pubspec.yaml": "name: dep\nenvironment:\n  sdk: ^3.6.0\n",
    "lib/dep.dart": `class Icon { const Icon(this.font); final String font; }
const add = Icon('font of the dependency');
bool isSame(Object a, Object b) => identical(a, b);
bool isMarker(Object value) => isSame(value, 'shared-marker');
String token() => const String.fromEnvironment('TOKEN');
const account = Icon(String.fromEnvironment('ACCOUNT'));`,
  });
  const dir = dartProject({
    "pubspec.yaml": `name: app\nenvironment:\n  sdk: ^3.6.0\ndependencies:\n  dep:\n    path: ${JSON.stringify(dependency)}\n`,
    "lib/place.dart": `abstract class Located { Place? get place; }
class Place { const Place({this.file, this.name}); final String? file, name; }
class Thing { const Thing(); }`,
    "tool/tag.ts": `export default { name: "tag", cacheKey: "", perLibrary: true, apply({ hooks }) {
  hooks.transformKernel.tap("tag", (program) => {
    const b = program.builder, { function: main } = program.main;
    main.body = b.block([b.constant(b.constants.instance("lib/place.dart#Place", { name: "main" })), main.body]);
  });
} };`,
    "bin/app.dart": `import 'dart:ffi'; import 'dart:io'; import 'dart:isolate'; import 'package:app/place.dart'; import 'package:dep/dep.dart';
const _unset = 'unset-marker', _other = 'other-marker', _sent = 'sent-marker';
class Patch { const Patch({this.name = _unset}); final Object? name; }
const patch = Patch();
enum Mode { fast }
@Native<Int32>() external int opterr;
bool isOmitted({Object? name = _other}) => isSame(name!, _other);
void main() async {
  print([isSame(patch.name!, _unset), isOmitted(), isMarker('shared-marker'), isSame(Mode.fast.name, 'fast')]);
  print(identical(await Isolate.run(() => _sent), _sent));
  print([token(), account.font, add.font, ProcessSignal.sigint, Thing(), const Thing()]);
}`,
  });
  const tracker = ["track-creation", { base: "lib/place.dart#Thing", interface: "lib/place.dart#Located" }];
  configure(dir, [tracker, "./tool/tag.ts", "hide-strings"]);
  const report = await built(dir, ["debug", "-DTOKEN=token-value", "-DACCOUNT=account-value"]);
  expect(String((await runBuilt(report)).stdout).split("\n")).toEqual([
    "[true, true, true, true]",
    "true",
    "[token-value, account-value, font of the dependency, SIGINT, Instance of 'Thing', Instance of 'Thing']",
  ]);
  expect(readFileSync(report.artifact).includes("token-value")).toBe(false);
  expect(warningsOf(report)).toMatchObject([
    {
      code: "string-not-hidden",
      location: { file: `${dir}/bin/app.dart`, line: 4 },
      message: `3 strings are not hidden:
bin/app.dart:4: in a const Patch
bin/app.dart:10: compared with identical()
bin/app.dart:11: the define ACCOUNT, in a const Icon`,
    },
  ]);
});

test("the warning stays short however many strings are left", async () => {
  const boxes = Array.from({ length: 50 }, (_, index) => `Box('text ${index}'),`).join("\n");
  const dir = dartProject({
    "bin/app.dart": `class Box { const Box(this.text); final String text; }
void main() => print([${boxes.replaceAll("Box", "const Box")}]);`,
  });
  const [{ message }, ...others] = warningsOf(await built(configure(dir, ["hide-strings"]), ["debug"]));
  const lines = message.split("\n");
  expect([lines[0], lines.at(-1), lines.length]).toEqual([
    "50 strings are not hidden:",
    "... and 40 more places.",
    12,
  ]);
  expect(others).toEqual([]);
});

test("a const collection is built in one place, however many read it, also after an edit", async () => {
  const entries = Array.from({ length: 200 }, (_, index) => `${index}: 'text ${index}'`);
  const reader = (name: string, uses: number) =>
    `import 'table.dart';\nList<Object?> ${name}() => [${"table[1], ".repeat(uses)}table];`;
  const dir = dartProject({
    "lib/table.dart": `const table = {${entries}};`,
    "lib/a.dart": reader("a", 0),
    "lib/b.dart": reader("b", 0),
    "bin/app.dart": `import 'package:app/a.dart'; import 'package:app/b.dart';
void main() => print([a().last == b().last, (b().last as Map)[7]]);`,
  });
  configure(dir, ["hide-strings"]);
  const step = async (edit = {}) => {
    const report = await built(writeTree(dir, edit), ["debug"]);
    return { size: statSync(report.artifact).size, printed: (await runBuilt(report)).stdout };
  };
  const [once, often] = [await step(), await step({ "lib/a.dart": reader("a", 50) })];
  expect([once.printed, often.printed]).toEqual(["[true, text 7]", "[true, text 7]"]);
  expect(often.size).toBeLessThan(once.size * 1.5);
  expect((await step({ "lib/a.dart": "List<Object?> a() => [0];" })).printed).toBe("[false, text 7]");
});

test("a compile error does not show a forbidden text", async () => {
  const dir = dartProject({ "bin/app.dart": "void main() => prin('sk_live_0123');" });
  const { all } = await cli(configure(dir, [["hide-strings", { forbid: ["sk_live_0123"] }]]), ["release"]);
  expect([all.includes("prin('***')"), all.includes("sk_live")]).toEqual([true, false]);
});
