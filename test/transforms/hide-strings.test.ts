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

test("a const collection is one object wherever it is read, whether it is hidden or left", async () => {
  const dir = dartProject({
    "lib/values.dart": `const byDefault = ['default'], inObject = {'object': 1}, inRecord = {'record'}, inList = ['list'];
const inDefault = ['inner'], asKey = ['key'], byPlugin = ['plugin'];
class Box { const Box(this.value); final Object value; }
bool same(Object? a, Object? b) => identical(a, b);
Object given([Object value = byDefault]) => value;
Object? nested([List<Object> value = const [inDefault, 'outer']]) => value.first;
Object? read() => null;`,
    "tool/read.ts": `export default { name: "read", apply({ hooks }) {
  hooks.transformKernel.tap("read", (program) => {
    const b = program.builder, [{ fields, procedures }] = program.libraries("lib/values.dart");
    const named = (members, name) => members.find((member) => member.name === name);
    named(procedures, "read").function.body = b.return(b.get(named(fields, "byPlugin")));
  });
} };`,
    "bin/app.dart": `import 'package:app/values.dart';
void main() => print({
  given() == byDefault, same(given(), byDefault), const Box(inObject).value == inObject, same(nested(), inDefault),
  same(const (inRecord, 'beside').$1, inRecord), same(const [inList, 'beside'].first, inList),
  same(const {asKey: 'value'}.keys.first, asKey), same(read(), byPlugin),
});`,
  });
  const report = await built(configure(dir, ["./tool/read.ts", "hide-strings"]), ["debug"]);
  expect((await runBuilt(report)).stdout).toBe("{true}");
});

test("once a program uses isolates, a const collection is hidden only if it cannot be sent", async () => {
  const dir = dartProject({
    "lib/values.dart": `const returned = ['returned'], table = {'key': ['nested']}, read = ['only read'];
Object first() => returned;
Object? second() => table['key'];
String text() => [for (final each in read) each, ...read, read[0], '$read'].join();`,
    "lib/run.dart": "Future<Object?> run(Object? Function() make) async => make();",
    "bin/app.dart": `import 'package:app/run.dart'; import 'package:app/values.dart';
void main() async => print([for (final make in [first, second]) await run(make) == make(), text().length]);`,
  });
  const step = async (edit = {}) => {
    const report = await built(writeTree(configure(dir, ["hide-strings"]), edit), ["debug"]);
    return [(await runBuilt(report)).stdout, ...warningsOf(report).map(({ message }) => message)];
  };
  expect(await step()).toEqual(["[true, true, 38]"]);
  expect(await step({ "lib/run.dart": "import 'dart:isolate'; final run = Isolate.run<Object?>;" })).toEqual([
    "[true, true, 38]",
    `2 strings are not hidden:
lib/values.dart:2: in a collection that may be sent to another isolate
lib/values.dart:3: in a collection that may be sent to another isolate`,
  ]);
});

test("a compile error does not show a forbidden text", async () => {
  const dir = dartProject({ "bin/app.dart": "void main() => prin('sk_live_0123');" });
  const { all } = await cli(configure(dir, [["hide-strings", { forbid: ["sk_live_0123"] }]]), ["release"]);
  expect([all.includes("prin('***')"), all.includes("sk_live")]).toEqual([true, false]);
});

test("collections that are compared and arguments that are recorded stay constant, and no define does", async () => {
  const pubspec = (name: string) => `name: ${name}\nenvironment:\n  sdk: ^3.6.0\n`;
  const meta = tempDir({
    "pubspec.yaml": pubspec("meta"),
    "lib/meta.dart": `class RecordUse { const RecordUse(); }
void show() => print(const [String.fromEnvironment('FLUTTER_API_KEY'), 'pin\${String.fromEnvironment('PIN')}']);`,
  });
  const dir = dartProject({
    "pubspec.yaml": `${pubspec("app")}dependencies:\n  meta:\n    path: ${JSON.stringify(meta)}\n`,
    "bin/app.dart": "export 'package:app/app.dart';",
    "lib/app.dart": `import 'dart:isolate'; import 'package:meta/meta.dart';
Future<Object> sent(Object value) => Isolate.run(() => value);
@RecordUse() String tr(String key, {String table = 'default table'}) => key;
@RecordUse() final class Icon { Icon({required String font}); }
void main() async {
  print(await sent(const ['equal']) == const ['equal']);
  print(switch (await sent(const {'case': 1})) { const {'case': 1} => true, _ => false });
  print(const {['const key']: true}[await sent(const ['const key'])]);
  print({const ['key']: true}[await sent(const ['key'])]);
  print({const ['element']}.contains(await sent(const ['element'])));
  tr('argument');
  Icon(font: 'font');
  final name = 'variable';
  tr(name);
  print(const (1, 'record') == (1, const ['only read'].first));
  show();
  print('any other text');
}`,
  });
  configure(dir, ["hide-strings"]);
  const report = await built(dir, ["debug", "-DFLUTTER_API_KEY=sk_live_01", "-DPIN=73914"]);
  expect((await runBuilt(report)).stdout).toBe(
    `${"true\n".repeat(5)}false\n[sk_live_01, pin73914]\nany other text`,
  );
  expect(readFileSync(report.artifact, "latin1").match(/sk_live_01|pin73914/g)).toBe(null);
  const at = (lines: number[], reason: string) => lines.map((line) => `lib/app.dart:${line}: ${reason}`);
  expect(warningsOf(report)[0].message.split("\n")).toEqual([
    "9 strings are not hidden:",
    ...at([3], "an argument that @RecordUse records"),
    ...at([6, 7, 8, 9, 10], "in a collection that is compared or is a key"),
    ...at([11, 12, 14], "an argument that @RecordUse records"),
  ]);
});

test.each(["debug", "release"])(
  "a package in the project's folder is the project's in a %s build, unless it was fetched",
  async (mode) => {
    const folders = { core: "packages/core", fetched: ".cache/fetched" };
    const files = Object.entries(folders).flatMap(([name, folder]) => [
      [`${folder}/pubspec.yaml`, `name: ${name}\nenvironment:\n  sdk: ^3.6.0\n`],
      [
        `${folder}/lib/a.dart`,
        `class Box { const Box(this.text); final String text; }\nconst box = Box('${name} text');\nBox ${name}() => box;`,
      ],
    ]);
    const dependencies = Object.entries(folders).map(([name, folder]) => `  ${name}: { path: ${folder} }\n`);
    const dir = dartProject({
      ...Object.fromEntries(files),
      "pubspec.yaml": `name: app\nenvironment:\n  sdk: ^3.6.0\ndependencies:\n${dependencies.join("")}`,
      "bin/app.dart": `import 'package:core/a.dart' show core; import 'package:fetched/a.dart' show fetched;
void main() => print([core(), fetched()]);`,
    });
    const report = await built(configure(dir, ["hide-strings"]), [mode, "--format", "kernel"]);
    expect(warningsOf(report)).toMatchObject([
      { message: "1 string is not hidden:\npackages/core/lib/a.dart:2: in a const Box" },
    ]);
  },
);
