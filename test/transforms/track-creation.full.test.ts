import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { trackProgram } from "../../src/plugins/transforms/track-creation/transform.ts";
import { compile, open, runInBoth } from "../kernel/support/compile.ts";
import { cliJson, dartProject } from "../support/cli.ts";
import { flutterSdkRoots } from "../support/flutter-sdk.ts";
import { sdks } from "../support/sdks.ts";
import { widgetsProject } from "./support/programs.ts";
import { byName, configure, outputOf, outputOfBoth } from "./support/projects.ts";

describe.each(sdks)("beside --track-widget-creation of Dart $version", (sdk) => {
  const env = { DART_SDK: sdk.root };
  let ours: Record<string, string>;
  let theirs: Record<string, string>;

  beforeAll(async () => {
    const dir = configure(widgetsProject(), ["track-creation"]);
    ours = byName((await outputOfBoth(dir, { env })).lines);
    await execa({ cwd: dir })(sdk.runtime, [
      sdk.frontendServer,
      ...["--sdk-root", flutterSdkRoots(sdk).debug, "--target=flutter", "--track-widget-creation"],
      ...["--packages", ".dart_tool/package_config.json", "--no-link-platform", "--output-dill", "real.dill"],
      "bin/app.dart",
    ]);
    theirs = byName((await execa({ cwd: dir })(sdk.dart, ["real.dill"])).stdout.split("\n"));
  });

  test("the real tracker ran", () => {
    expect(theirs).toMatchObject({
      plain: "app.dart:15:17 Text",
      "broken chain": "null",
      "two consts": "false",
    });
  });

  test("every location is the same, but for the documented differences", () => {
    expect(theirs).toMatchObject({
      "nested const": "app.dart:60:5 Text",
      "const in an enum": "widgets.dart:52:8 Text",
      implementer: "throws",
    });
    expect(ours).toEqual({
      ...theirs,
      "nested const": "app.dart:59:30 Text",
      "const in an enum": "widgets.dart:52:3 Text",
      implementer: "null",
    });
  });
});

test("classes with the newer framework's pragma are tracked, each hierarchy by itself", async () => {
  const dir = dartProject({
    "lib/where.dart": `class Where { const Where(this.line); final int line; }
abstract class Placed { Where? get where; }`,
    "lib/roots.dart": `@pragma('track-creation-locations') abstract class View { const View(); }
@pragma('track-creation-locations') class Job { Job(); }
@pragma('other') class Plain {}`,
    "bin/app.dart": `import 'package:app/roots.dart';
import 'package:app/where.dart';
@pragma('track-creation-locations') class Label extends View { const Label(); }
class FakeJob implements Job {}
void show(Object it) => print(it is Placed ? it.where?.line : 'none');
void main() {
  show(Label());
  show(const Label());
  show(Job());
  show(FakeJob());
  show(Plain());
}`,
  });
  const { lines } = await outputOf(
    configure(dir, [["track-creation", { interface: "lib/where.dart#Placed" }]]),
    "debug",
  );
  expect(lines).toEqual(["7", "8", "9", "null", "none"]);
});

test("without the inspector's classes, a widget with the pragma gets those of dart:developer", async () => {
  // No SDK at hand has them, so a library of the app goes by that name while the transform runs.
  const [own, developer] = ["package:app/dd", "dart:developer"];
  const renamed = (bytes: Uint8Array, from: string, to: string) =>
    Buffer.from(Buffer.from(bytes).toString("latin1").replaceAll(from, to), "latin1");
  const bytes = await compile({
    dd: `final class CreationLocation {
  const CreationLocation._({required this.file, required this.line, required this.column, this.name});
  final String file; final int line; final int column; final String? name;
  static CreationLocation? of(Object? it) => it is _HasCreationLocation ? it._location : null;
}
abstract interface class _HasCreationLocation { CreationLocation? get _location; }`,
    "main.dart": `import '${own}';
@pragma('track-creation-locations') abstract class Widget { const Widget(); }
class Text extends Widget { const Text(); }
void main() { for (final at in [Text(), const Text()].map(CreationLocation.of)) print('\${at?.name} \${at?.line}:\${at?.column}'); }`,
  });
  const program = open(renamed(bytes, own, developer));
  trackProgram(program, {});
  expect(await runInBoth(renamed(program.write(), developer, own))).toEqual(["Text 4:33", "Text 4:47"]);
});

describe("a base class of the app's own", () => {
  const files = {
    "lib/where.dart": `
class Where {
  const Where(this.line, this.name);
  final int line;
  final String name;
}
abstract class Placed { Where? get where; }
abstract class Wrong { Where get where; }
const builder = 'builder';
`,
    "bin/app.dart": `import 'package:app/where.dart';
class Node { Node(); Node.other() : this(); }
class Leaf extends Node {}
class Unused {}
class Taken { int where = 0; }
extension on Node { @builder Node sibling() => Leaf(); }
void show(Object node) => print(node is Placed ? '\${node.where?.name} \${node.where?.line}' : 'none');
void main() {
  show(Node.other());
  show(Leaf());
  show(Leaf().sibling());
}
`,
  };
  const options = {
    base: "bin/app.dart#Node",
    interface: "lib/where.dart#Placed",
    factory: "lib/where.dart#builder",
  };
  const dir = dartProject(files);

  test("is read through the configured interface", async () => {
    const { lines } = await outputOfBoth(configure(dir, [["track-creation", options]]));
    expect(lines).toEqual(["Node 9", "Leaf 10", "_extension#0|sibling 11"]);
  });

  test("is tracked once if it has been tracked already", async () => {
    const entry = ["track-creation", options];
    const { lines, targets } = await outputOf(configure(dir, [entry, entry]), "debug");
    expect(lines[0]).toBe("Node 9");
    expect(targets[0].details.transforms[1].places).toBe(0);
  });

  test.each([
    [{}, "transform-no-match", 'set "base" and "interface"'],
    [
      { ...options, base: "bin/app.dart#Unused", factory: undefined },
      "transform-no-match",
      "makes no Unused",
    ],
    [{ ...options, base: "bin/app.dart#Nod" }, "kernel-not-found", 'Did you mean "Node"?'],
    [{ ...options, factory: "lib/where.dart#bulder" }, "kernel-not-found", 'Did you mean "builder"?'],
    [{ ...options, base: "bin/app.dart#Taken" }, "transform-signature", 'has a member "where"'],
    [{ ...options, base: "dart:core#Error" }, "kernel-read-only", "dart:core"],
    [{ ...options, interface: "lib/where.dart#Wrong" }, "transform-signature", "nullable"],
  ])("%j is refused", async (given, code, text) => {
    const { error } = await cliJson(configure(dir, [["track-creation", given]]), ["debug"]);
    expect(error.code).toBe(code);
    expect(`${error.message} ${error.hint}`).toContain(text);
  });
});
