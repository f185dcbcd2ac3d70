import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readProgram } from "../../src/kernel/index.ts";
import { built, cli, dartProject, runBuilt } from "../support/cli.ts";
import { type Tree, writeTree } from "../support/files.ts";
import { sha256 } from "../support/programs.ts";
import { sdks } from "../support/sdks.ts";
import { configure } from "./support/projects.ts";

const spy = (body = "", perLibrary = true) => ({
  "tool/spy.ts": `import { readFileSync } from "node:fs";
import { definePlugin } from "dart-build";
export default definePlugin({ name: "spy", cacheKey: "", perLibrary: ${perLibrary}, apply({ hooks }) {
  hooks.transformKernel.tap("spy", (program, build) => {
    console.error("START");
    program.eachLibrary("lib/**", (library) => { console.error("SAW " + library.path.slice(4, -5)); ${body} });
  });
} });`,
});

const sources = {
  "lib/advice.dart": `void enter(String member) {}
R timed<R>(String member, Object? self, List<Object?> args, R Function(List<Object?>) proceed) => proceed(args);
String quiet(String text, {int? level}) => '$text$level';
class Where { const Where(this.line); final int line; }
abstract class Placed { Where? get where; }`,
  "lib/log.dart": "String log(String text, {int? level = 1}) => text;",
  "lib/node.dart": "class Node { const Node(); }\nconst shared = Node();",
  "lib/leaf.dart": "import 'node.dart';\nclass Leaf extends Node { String get name => 'leaf'; }",
  "lib/mixin.dart": "mixin Greets { String greet() => 'hello'; }",
  "lib/user.dart": `import 'leaf.dart'; import 'log.dart'; import 'mixin.dart'; import 'node.dart';
class User with Greets {}
List<Object> use() => [Leaf(), shared, User().greet(), log('a'), <String>[]..add('c')];`,
  "lib/alone.dart": "String alone() => 'one';\nNever fail() => throw 'failed';",
  "bin/app.dart": `import 'package:app/advice.dart'; import 'package:app/alone.dart'; import 'package:app/log.dart'; import 'package:app/user.dart';
void main() {
  print([alone(), [log].first('b'), for (final it in use()) it is Placed ? it.where?.line : it]);
  try { fail(); } catch (_, stack) { print(RegExp(r'alone.dart:\\d+').stringMatch('$stack')); }
}`,
};
const bundled = [
  [
    "instrument",
    {
      match: { library: "package:**", member: ["*", "!quiet", "!timed", "!typo"] },
      enter: "lib/advice.dart#enter",
    },
  ],
  ["around", { match: { library: ["lib/mixin.dart", "lib/alone.dart"] }, advice: "lib/advice.dart#timed" }],
  ["replace-calls", { from: "lib/log.dart#log", to: "lib/advice.dart#quiet" }],
  ["track-creation", { base: "lib/node.dart#Node", interface: "lib/advice.dart#Placed" }],
  "hide-strings",
];
const ALL = "advice alone leaf log mixin node user";

/** Builds after an edit, and holds the result against a clean build's. Gives the libraries that the spy was shown. */
async function rebuild(dir: string, edit: Tree, env = {}, mode = "debug") {
  const args = [mode, "--until", "kernel"].slice(0, mode === "debug" ? 1 : 3);
  const outcome = ({ artifact, diagnostics, targets }) => [
    sha256(readFileSync(artifact)),
    diagnostics,
    targets[0].details,
  ];
  const report = await built(writeTree(dir, edit), args, { env });
  const reused = outcome(report);
  expect(reused).toEqual(outcome(await built(dir, [...args, "--no-cache"], { env })));
  return { seen: seenIn(report), report };
}

function seenIn({ stderr }) {
  const lastRun = stderr.split("START").at(-1);
  return (lastRun.match(/(?<=SAW )\w+/g) ?? []).sort().join(" ");
}

const changed = (file: keyof typeof sources, from: string, to: string) => ({
  [file]: sources[file].replace(from, to),
});

test.each(sdks)(
  "each edit redoes what it can affect, and gives a clean build's bytes, with Dart $version",
  async (sdk) => {
    const dir = configure(dartProject({ ...sources, ...spy() }), ["./tool/spy.ts", ...bundled]);
    const step = async (edit: Tree) => {
      const { seen, report } = await rebuild(dir, edit, { DART_SDK: sdk.root });
      return [seen, (await runBuilt(report)).stdout];
    };
    const output = (text: string, line = 2) => `[${text}]\nalone.dart:${line}`;
    // The spy also sees the libraries that the options name, and those in reach whose declarations track-creation changes.
    expect(await step({})).toEqual([ALL, output("one, b1, 3, 2, hello, a1, [c]")]);
    expect(await step(changed("lib/alone.dart", "'one'", "\n'a new string'"))).toEqual([
      "advice alone log node",
      output("a new string, b1, 3, 2, hello, a1, [c]", 3),
    ]);
    expect(await step(changed("lib/mixin.dart", "hello", "bye"))).toEqual([
      "advice leaf log mixin node user",
      output("a new string, b1, 3, 2, bye, a1, [c]", 3),
    ]);
    if (sdk !== sdks[0]) return;
    expect((await step(changed("lib/leaf.dart", "String get", "Object get")))[0]).toBe(
      "advice leaf log node user",
    );
    expect(await step(changed("lib/log.dart", "= 1", "= 5"))).toEqual([
      ALL,
      output("a new string, b5, 3, 2, bye, a5, [c]", 3),
    ]);
    expect(await step(changed("lib/node.dart", "\n", "\n\n"))).toEqual([
      ALL,
      output("a new string, b5, 3, 3, bye, a5, [c]", 3),
    ]);
    const added = {
      "lib/alone.dart": `import 'extra.dart';\n${sources["lib/alone.dart"].replace("'one'", "extra()")}`,
      "lib/extra.dart": "String extra() => 'extra';",
    };
    expect((await step(added))[0]).toBe("advice alone extra log node");
    expect((await step({ "lib/alone.dart": sources["lib/alone.dart"] }))[0]).toBe("advice alone log node");
    expect((await cli(dir, ["inspect", "build/debug/linux-x64/app.dill", "--verify"])).exitCode).toBe(0);
  },
);

test("a release build reuses them too, and runs", async () => {
  const dir = configure(dartProject({ ...sources, ...spy() }), ["./tool/spy.ts", ...bundled]);
  await built(dir, ["release", "--until", "kernel"]);
  expect((await rebuild(dir, changed("lib/alone.dart", "'one'", "'two'"), {}, "release")).seen).toBe(
    "advice alone log node",
  );
  expect((await runBuilt(await built(dir, ["release"]))).stdout).toBe(
    "[two, b1, 3, 2, hello, a1, [c]]\nalone.dart:2",
  );
});

test("replace-calls alone is remembered by library only while it edits many", async () => {
  const names = [..."abcdefgh"];
  const libraries = (callers: string) =>
    Object.fromEntries(
      names
        .map((name) => [
          `lib/${name}.dart`,
          `String ${name}() => ${callers.includes(name) ? "log('x')" : "''"};`,
        ])
        .map(([path, text]) => [path, `import 'log.dart';\n${text}`]),
    );
  const imports = names.map((name) => `import 'package:app/${name}.dart';`).join("\n");
  const dir = dartProject({
    "lib/log.dart": "String log(String text) => text;\nString loud(String text) => text.toUpperCase();",
    "bin/app.dart": `${imports}\nvoid main() => print(${names.map((name) => `${name}()`).join(" + ")});`,
  });
  configure(dir, [["replace-calls", { from: "lib/log.dart#log", to: "lib/log.dart#loud" }]]);
  const step = async (callers: string) => {
    const report = await built(writeTree(dir, libraries(callers)), ["debug"]);
    const { components } = readProgram(readFileSync(report.artifact));
    return { isSplit: components.length > names.length, output: (await runBuilt(report)).stdout };
  };
  expect(await step("abc")).toEqual({ isSplit: true, output: "XXX" });
  // The library that still calls it was kept from the last build, and must be edited again.
  expect(await step("a")).toEqual({ isSplit: false, output: "X" });
  expect(await step("abcd")).toEqual({ isSplit: true, output: "XXXX" });
});

// Its output keeps the front end's layout, which differs between an incremental and a clean debug compile.
test("all is redone for a transform that makes no promise", async () => {
  const dir = configure(dartProject({ ...sources, ...spy("", false) }), ["./tool/spy.ts", bundled[0]]);
  await built(dir, ["debug"]);
  const report = await built(writeTree(dir, changed("lib/alone.dart", "'one'", "'two'")), ["debug"]);
  expect(seenIn(report)).toBe(ALL);
  expect((await runBuilt(report)).stdout).toMatch(/^\[two, /);
});

test.each([
  ["edits one library while it works on another", spy('program.library("lib/log.dart").transform({});'), {}],
  ["reads a file that has changed", spy('build.track("tool/data.txt");'), { "tool/data.txt": "new" }],
])("all is redone for a transform that %s", async (_, plugin, edit) => {
  const dir = configure(dartProject({ ...sources, ...plugin }), ["./tool/spy.ts", bundled[0]]);
  await built(dir, ["debug"]);
  expect((await rebuild(dir, { ...changed("lib/alone.dart", "'one'", "'two'"), ...edit })).seen).toBe(ALL);
});

test("constants gain the field that a kept library's class was given", async () => {
  const addField = `for (const owner of library.classes) if (owner.name === "Node") owner.addField({ name: "tag", type: program.builder.types.int, initializer: 7, isFinal: true });`;
  const app = (text: string) => ({
    "bin/app.dart": `import 'package:app/node.dart';\nvoid main() => print('${text} \${(const Node() as dynamic).tag}');`,
  });
  const dir = configure(dartProject({ ...sources, ...app("first"), ...spy(addField) }), ["./tool/spy.ts"]);
  await built(dir, ["debug"]);
  const { report } = await rebuild(dir, app("second"));
  expect((await runBuilt(report)).stdout).toBe("second 7");
  expect(readFileSync(report.artifact).includes("first")).toBe(false);
});

test.each([
  ["by its name", 'program.procedure("lib/log.dart#all")'],
  ["among all", 'program.libraries().find(({ path }) => path === "lib/log.dart").procedures[0]'],
])("a library that is found %s, and filled with what all others hold, is not stale", async (_, find) => {
  const dir = dartProject({
    "lib/log.dart": "String all() => '';",
    "lib/alone.dart": "void one() {}",
    "bin/app.dart":
      "import 'package:app/alone.dart'; import 'package:app/log.dart';\nvoid main() => print(all());",
    "tool/gather.ts": `export default { name: "gather", cacheKey: "", perLibrary: true, apply({ hooks }) {
  hooks.transformKernel.tap("gather", (program) => {
    const names = program.eachMember("lib/alone.dart", ({ name }) => name);
    ${find}.function.body = program.builder.return(names.join());
  });
} };`,
  });
  await built(configure(dir, ["./tool/gather.ts"]), ["debug"]);
  const { report } = await rebuild(dir, { "lib/alone.dart": "void two() {}" });
  expect((await runBuilt(report)).stdout).toBe("two");
});
