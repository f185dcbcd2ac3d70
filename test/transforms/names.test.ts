import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { globMatcher, type Program } from "../../src/kernel/index.ts";
import { idle } from "../../src/plugins/size/budgets.ts";
import type { SizeBudget } from "../../src/plugins/size/options.ts";
import { runTransform } from "../../src/plugins/transforms/run-transform.ts";
import { compile, open } from "../kernel/support/compile.ts";
import { built, cli, cliJson, dartProject } from "../support/cli.ts";
import { configWith } from "../support/programs.ts";
import { configure } from "./support/projects.ts";

const [MAIN, SHOP, BARREL] = ["main", "src/shop", "barrel"].map((name) => `package:app/${name}.dart`);
let bytes: Buffer;
beforeAll(async () => {
  bytes = await compile({
    "src/shop.dart": `class Cart { Cart(); factory Cart.empty() = Cart; int count = 0; void add() {} }
mixin Taxed { void tax() {} }
class Basket extends Cart with Taxed {}
typedef Trolley = Cart;
const traced = 1;
void pay() {}
void refund() {}`,
    "barrel.dart": "export 'src/shop.dart';",
    "main.dart": `import 'barrel.dart';
void main(List<String> args) {
  pay();

  final basket = Basket();
  basket
      .add();
  assert(
    args.isEmpty);
  basket.tax();
  basket.count = 1;
  if (args.isEmpty)
    Cart();
}`,
  });
});

const warnings = async (run: (program: Program) => unknown, optional = false) => {
  const transform = {
    plugin: "mine",
    cacheKey: undefined,
    optional,
    run: async (program) => void run(program),
  };
  const { unmatched } = await runTransform(transform, open(bytes), undefined as never);
  return unmatched.map(({ message, hint }) => `${message} ${hint}`);
};

test.each([
  ["package:**", "package:app/src/a.dart", true],
  ["package:**", "file:///a.dart", false],
  ["package:*", "package:app/a.dart", false],
  ["**.g.dart", "package:app/src/a.g.dart", true],
  ["package:app/**_test.dart", "package:app/a/b_test.dart", true],
  ["package:{app,web}**", "package:web/a/b.dart", true],
  ["lib/**/a.dart", "lib/a.dart", true],
  ["lib/*.dart", "lib/a/b.dart", false],
])("the glob %s and %s: %s", (glob, text, matches) => {
  expect(globMatcher(glob)(text)).toBe(matches);
});

test.each([
  [`${BARREL}#pay`, [3]],
  [`${BARREL}#Basket.add`, [7]],
  [`${SHOP}#Taxed.tax`, [10]],
  [`${BARREL}#Basket.tax`, [10]],
  [`${BARREL}#Basket.count=`, [11]],
  [`${BARREL}#Basket.count`, []],
  [`${BARREL}#Trolley.new`, [13]],
  [`${SHOP}#refund`, []],
])("%s means what a caller means by it", async (path, expected) => {
  const lines: unknown[] = [];
  const said = await warnings((program) =>
    program.main?.visit({
      Expression: (node, _, at) => "target" in node && node.target?.is(path) && lines.push(at.location?.line),
    }),
  );
  expect({ lines, said }).toEqual({ lines: expected, said: [] });
});

test("a statement is on the line where it starts", () => {
  const lines: unknown[] = [];
  open(bytes).main?.visit({
    Statement: {
      enter: (node, _, at) =>
        void (node.kind === "Block" || node.kind === "EmptyStatement" || lines.push(at.location?.line)),
    },
  });
  expect(lines).toEqual([3, 5, 6, 9, 10, 11, 12, 13]);
});

describe.each<[string, (program: Program) => unknown, RegExp]>([
  [
    "a reference",
    (program) => program.main?.is(`${BARREL}#pey`),
    /barrel.dart#pey names nothing.*mean "pay"/,
  ],
  ["an inherited member", (program) => program.main?.is(SHOP, "Basket.ad"), /mean "Basket.add"/],
  [
    "a redirecting factory",
    (program) => program.member(`${SHOP}#Cart.new`).is(`${SHOP}#Cart.empty`),
    /sent its calls to .*Cart.new/,
  ],
  ["an annotation", (program) => program.main?.annotation(`${SHOP}#trace`), /mean "traced"/],
  ["a supertype", (program) => program.class(`${SHOP}#Basket`).isSubtypeOf(`${SHOP}#Kart`), /mean "Cart"/],
  ["a name to find", (program) => program.find(`${SHOP}#refnud`), /mean "refund"/],
  [
    "one glob of a list",
    (program) => program.libraries([MAIN, "package:ap/**"]),
    /"package:ap\/\*\*" matches no library.*mean "package:app\/\*\*"/,
  ],
  [
    "a glob that excludes",
    (program) => program.members(["**", "!package:app/mian.dart"]),
    /mian.dart" matches no library/,
  ],
  [
    "one member of a list",
    (program) => program.eachFunction({ library: SHOP, member: ["pay", "refnud"] }, () => {}),
    /"refnud" in "member".*mean "refund"/,
  ],
  [
    "one class of a list",
    (program) => program.eachFunction({ library: SHOP, class: ["Cart", "Taxd"] }, () => {}),
    /"Taxd" in "class".*mean "Taxed"/,
  ],
  [
    "an excluded member",
    (program) => program.eachFunction({ library: SHOP, member: "!pya" }, () => {}),
    /"!pya" in "member"/,
  ],
])("a slip in %s", (_, run, message) => {
  test("is one warning", async () => {
    expect(await warnings(run)).toEqual([expect.stringMatching(message)]);
  });

  test("is allowed by optional", async () => {
    expect(await warnings(run, true)).toEqual([]);
  });
});

test("asking whether something exists is no slip, nor is a name that the transform then adds", async () => {
  const said = await warnings((program) => {
    program.findLibrary("package:flutter/widgets.dart");
    program.library(SHOP).find("pai");
    if (!program.find(`${SHOP}#pays`)) program.library(SHOP).addProcedure({ name: "pays", body: () => [] });
  });
  expect(said).toEqual([]);
});

test("an optional transform may end at a library that is not there, but not half way, nor at a wrong name", async () => {
  const absent = (program: Program) => program.procedure("package:app/other.dart#f");
  expect(await warnings(absent, true)).toEqual([]);
  await expect(warnings(absent)).rejects.toThrow("has no function");
  await expect(warnings((program) => program.procedure(`${SHOP}#pey`), true)).rejects.toThrow(
    "has no function",
  );
  const halfWay = (program: Program) => [
    program.library(SHOP).addProcedure({ name: "f", body: () => [] }),
    absent(program),
  ];
  await expect(warnings(halfWay, true)).rejects.toThrow("has no function");
});

describe("in a build", () => {
  const files = {
    "lib/log.dart": "void log(String text) => print(text);\nvoid warn(String text) {}",
    "bin/app.dart": "import 'package:app/log.dart';\nvoid main() {\n  log('x');\n}",
    "bin/tool.dart": "void main() => print('tool');",
  };
  const from = ["lib/log.dart#log", "lib/log.dart#warn"];

  test("one item of from without a call is a warning, also under run and from the cache", async () => {
    const dir = configure(dartProject(files), [["replace-calls", { from, to: null }]]);
    for (const _ of ["built", "cached"]) {
      const { stdout, stderr } = await cli(dir, ["run"]);
      expect(stdout).toBe("");
      expect(stderr).toMatch(/^warning: replace-calls: There is no call of lib\/log.dart#warn/);
    }
  });

  test("optional lets one config build a tool that has none of it, and each use is reported", async () => {
    const optional = true;
    const dir = configure(dartProject(files), [
      ["replace-calls", { from, to: null, optional }],
      ["replace-calls", { from, to: null, optional }],
      ["instrument", { match: { library: "lib/**" }, enter: "dart:core#print", optional }],
      ["track-creation", { optional }],
    ]);
    const { diagnostics } = await built(dir, ["debug", "bin/tool.dart"]);
    expect(diagnostics.map(({ code }) => code)).toEqual(Array(4).fill("transform-applied"));
  });

  test("an exception in a visitor names the plugin's line and the Dart code", async () => {
    const visitor = "program.main.transform({ StaticInvocation: (call) => call.args.first })";
    const config = configWith(`hooks.transformKernel.tap("mine", (program) => ${visitor});`);
    const [[name, text]] = Object.entries(config);
    const dir = dartProject({ ...files, ...config });
    const { error } = await cliJson(dir, ["debug"]);
    const line =
      String(text)
        .split("\n")
        .findIndex((each) => each.includes(visitor)) + 1;
    expect(error).toMatchObject({ code: "plugin-failed", location: { file: join(dir, name), line } });
    expect(error.message).toMatch(/visiting a StaticInvocation in .*#main, at .*bin\/app\.dart:3:3\./);
  });
});

test("a name in tfa's lists that matches nothing is a warning, unless it is optional", async () => {
  const dir = dartProject({
    "lib/a.dart": "class Named {}",
    "bin/app.dart": "import 'package:app/a.dart';\nvoid main() => Named();",
  });
  const lists = {
    keepClassNames: ["Named", "Nmaed2", "Error"],
    deleteToString: ["package:app", "package:apq", "dart:io"],
  };
  const said = async (optional: boolean) =>
    (await built(configure(dir, [["tfa", { ...lists, optional }]]), ["debug"])).diagnostics.map(
      ({ message }) => message,
    );
  expect(await said(false)).toEqual([
    'tfa: "package:apq" in "deleteToString" matches no package of the program.',
    'tfa: "Nmaed2" in "keepClassNames" matches no class of the program.',
  ]);
  expect(await said(true)).toEqual([]);
});

test("a size budget for a package that ships nothing is a warning, unless it is there to keep it out", () => {
  const size = { target: "linux-x64", parts: [{ kind: "package", name: "package:app", bytes: 9 }] };
  const code = (budget: SizeBudget) => idle(budget, size as never)?.code;
  expect(code({ package: "image", max: "1 MB" })).toBe("option-no-match");
  expect([code({ package: "image", max: 0 }), code({ package: "app", max: 10 }), code({ max: 10 })]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
