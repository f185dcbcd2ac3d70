import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";

const LIBRARIES = 4;

/** What can differ in a library, and in how many ways. An edit turns one knob. */
const KNOBS = {
  // These leave the library's outline as it is, so the compiler recompiles none of its importers.
  body: 3,
  mixinBody: 3,
  constructorBody: 3,
  closureBody: 3,
  padding: 3,
  order: 2,
  lineEnds: 3,
  // These reach the importers.
  constant: 3,
  defaultValue: 3,
  initializer: 3,
  enumOrder: 2,
  representation: 2,
  redirect: 2,
  // The compiler takes no shortcut in a library that has a struct or an empty part, or lends a mixin.
  struct: 5,
  mixes: 3,
  version: 4,
  // These change which files there are, and which file holds what.
  hasPart: 2,
  partDeclares: 3,
  partUri: 4,
  mixinHome: 2,
  dependency: LIBRARIES,
  route: 4,
  exported: 2,
  condition: 3,
  extra: 4,
  /** Lasts for one build. */
  broken: 4,
};

export type Knob = keyof typeof KNOBS;
export type Edit = { library: number; knob: Knob; by: number };
type Library = Record<Knob, number>;

const names = Object.keys(KNOBS) as Knob[];
const editOf = (knobs: Knob[]) =>
  fc.record({ library: fc.nat(LIBRARIES - 1), knob: fc.constantFrom(...knobs), by: fc.nat(5) });

/** Edits that are saved together. One change of an outline hides the compiler's shortcut, so many rounds have none. */
const round = fc.oneof(
  fc.array(editOf(names.slice(0, names.indexOf("constant"))), { minLength: 1, maxLength: 4, size: "max" }),
  fc.array(editOf(names), { minLength: 1, maxLength: 1 }),
  fc.array(editOf(names), { minLength: 2, maxLength: 8, size: "max" }),
);

/** The edits that make the first program, and then those of each round. */
export function history(seed: number, rounds: number) {
  const options = { seed, unbiased: true };
  const first = fc.sample(editOf(names.filter((name) => name !== "broken")), { ...options, numRuns: 30 });
  return { first, rounds: fc.sample(round, { ...options, numRuns: rounds }) };
}

/** A small package whose libraries depend on one another in each way that a compiler could overlook. */
export class EditedProgram {
  readonly #libraries = Array.from({ length: LIBRARIES }, (_, index) => ({
    ...(Object.fromEntries(names.map((name) => [name, 0])) as Library),
    dependency: Math.max(index - 1, 0),
  }));
  #files: Record<string, string> = {};

  constructor(
    readonly root: string,
    first: Edit[] = [],
  ) {
    this.apply(first);
  }

  /** Gives the paths of the files that have changed. */
  apply(edits: Edit[]) {
    for (const library of this.#libraries) library.broken = 0;
    for (const { library, knob, by } of edits) {
      const knobs = this.#libraries[library];
      knobs[knob] = (knobs[knob] + 1 + (by % (KNOBS[knob] - 1))) % KNOBS[knob];
    }
    const [before, files] = [this.#files, render(this.#libraries)];
    this.#files = files;
    const changed = Object.keys({ ...before, ...files }).filter((name) => before[name] !== files[name]);
    for (const name of changed) {
      const path = join(this.root, name);
      mkdirSync(dirname(path), { recursive: true });
      if (name in files) writeFileSync(path, files[name]);
      else rmSync(path);
    }
    return changed.map((name) => join(this.root, name));
  }
}

function render(libraries: Library[]): Record<string, string> {
  const indexes = libraries.map((_, index) => index);
  return Object.assign(
    {
      "pubspec.yaml": "name: app\nenvironment:\n  sdk: ^3.8.0\n",
      "bin/app.dart": `${indexes.map((index) => `import 'package:app/l${index}.dart' as l${index};\n`).join("")}
void main() {
${indexes.map((index) => `  print([l${index}.own(), l${index}.borrowed()]);\n`).join("")}}
`,
    },
    ...libraries.map(renderLibrary),
  );
}

function renderLibrary(knobs: Library, index: number) {
  const pick = <T>(knob: Knob, ...choices: T[]) => choices[knobs[knob]];
  const name = `l${index}`;
  const target = `l${knobs.dependency % Math.max(index, 1)}.dart`;
  const part = pick("partUri", `${name}.g.dart`, `${name}.g.dart`, `src/${name} part.dart`, `${name}.p.dart`);
  const partUri = pick("partUri", part, `package:app/${part}`, encodeURI(part), `./src/../${part}`);
  const condition = pick("condition", "dart.library.io", "dart.library.js_interop", "FLAG == 'on'");
  const conditional = `'l0.dart' if (${condition}) '${target}'`;
  const route = pick(
    "route",
    `'${target}'`,
    `'${name}_exports.dart'`,
    conditional,
    `'package:app/${target}'`,
  );
  const hasPart = knobs.hasPart === 1;
  const mixin = `mixin Mixed { int mixed() { return ${knobs.mixinBody}; } }`;

  const directives = [
    "import 'dart:math';",
    knobs.struct > 2 && "import 'dart:ffi' as ffi;",
    index > 0 && `import ${route} as d;`,
    pick(
      "extra",
      "",
      `import '${name}_extra.dart';`,
      `import '${name}_extra.dart' deferred as later;`,
      `import 'l${LIBRARIES - 1}.dart' as cycle;`,
    ),
    hasPart && `part '${partUri}';`,
  ];
  const fields = ["final int a;", "final int b;"];
  const declarations = [
    `const constant = ${knobs.constant};`,
    "const _ = 'not a wildcard';",
    // Its type is int before Dart 3.7, and String from then on.
    "final inferred = ((int _) => _)(1);",
    `final closure = () { return ${pick("closureBody", "1", "2", "'three'")}; };`,
    `int body() { return ${knobs.body}; }`,
    `int defaulted([int value = ${knobs.defaultValue}]) { return value; }`,
    !(hasPart && knobs.mixinHome === 1) && mixin,
    `enum Choice { ${pick("enumOrder", "x, y", "y, x")} }`,
    `typedef Alias = ${pick("representation", "int", "num")};`,
    `extension Twice on int { int get twice${index} { return this * ${knobs.body}; } }`,
    `class Point {
  ${pick("order", fields, fields.toReversed()).join(" ")}
  const Point([this.a = ${knobs.defaultValue}]) : b = ${knobs.initializer}, assert(a >= 0);
  const Point.other() : a = 8, b = 9;
  const factory Point.made() = ${pick("redirect", "Point", "Point.other")};
}`,
    `class Base<T> {
  int made = 0;
  Base([int start = ${knobs.defaultValue}]) { made = start + ${knobs.constructorBody}; }
  void take(T value) {}
}`,
    "abstract class Shape { int area([int scale = constant]); }",
    `int size() { return ${knobs.struct > 2 ? "ffi.sizeOf<Pair>()" : "0"}; }`,
    knobs.struct > 2 &&
      `final class Pair extends ffi.Struct { @ffi.Int${(knobs.struct - 2) * 16}() external int first; }`,
    "List<Object> own() { return [body(), pi, size()]; }",
    index === 0
      ? "List<Object> borrowed() { return []; }"
      : BORROWING.replaceAll("Lent", pick("mixes", "Mixed", "Mixed", "d.Mixed")),
    pick("broken", "", "int broken( {", "int broken() { return 'text'; }", ""),
  ];
  const version = pick("version", "", "// @dart = 3.6\n", "// @dart = 3.7\n", "// @dart = 3.0\n");
  const saved = (...lines: (string | false)[]) => {
    const text = `${version}${"// Padding.\n".repeat(knobs.padding * 20)}${lines.filter(Boolean).join("\n")}\n`;
    return pick("lineEnds", text, text.replaceAll("\n", "\r\n"), `\uFEFF${text}`);
  };
  return {
    [`lib/${name}.dart`]: saved(...directives, ...pick("order", declarations, declarations.toReversed())),
    ...(hasPart &&
      knobs.broken !== 3 && {
        [`lib/${part}`]: saved(
          `part of 'package:app/${name}.dart';`,
          pick("partDeclares", "", "const pi = 3;", "// Nothing yet."),
          knobs.mixinHome === 1 && mixin,
        ),
      }),
    ...(index > 0 && {
      [`lib/${name}_exports.dart`]: `export ${pick("exported", `'${target}'`, conditional)};\n`,
    }),
    ...([1, 2].includes(knobs.extra) && {
      [`lib/${name}_extra.dart`]: pick("exported", "", "const pi = 4;\n"),
    }),
  };
}

/** Each of these makes the compiler copy something of the imported library into this one. */

const BORROWING = `class Applied extends d.Base<int> with Lent { Applied([super.start]); }
class Named = d.Base<num> with Lent;
class Proxy implements d.Shape { noSuchMethod(Invocation call) { return call.positionalArguments.first; } }
abstract class Taker { void take(int value); }
class Stubbed extends d.Base<int> implements Taker {}
const copied = [d.constant, d.Point(), d.Point.made(), d.Choice.x, d.Point.new];
String typeOf<T>(T value) { return '$T'; }
List<Object> borrowed() {
  const point = d.Point.made();
  return [copied, point.a, point.b, d.Choice.x.index, d.body(), d.defaulted(), Applied().mixed(), Applied().made,
    Named().mixed(), Proxy().area(), Stubbed().made, typeOf(d.inferred), typeOf(d.closure), typeOf<d.Alias>(1)];
}`;
