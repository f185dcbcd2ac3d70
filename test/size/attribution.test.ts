import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { findOrigins } from "../../src/plugins/size/profile/literals.ts";
import { hashFile } from "../../src/system/digest.ts";
import { built, dartProject, pubspec } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { olderSdk } from "../support/sdks.ts";
import { byPath, expectToAddUp } from "./sums.ts";

const keep = "@pragma('vm:never-inline')";
const text = (word: string, length: number) => `'${word.repeat(length / word.length)}'`;
/** A list of short strings, which take 112 bytes each. */
const words = (word: string, count: number) =>
  `[${Array.from({ length: count }, (_, index) => `'${`${word}${index}`.padEnd(96, ".")}'`)}]`;

const project = dartProject({
  "pubspec.yaml": pubspec("app", "dependencies:\n  shapes:\n    path: shapes\n"),
  "shapes/pubspec.yaml": pubspec("shapes"),
  "shapes/lib/shapes.dart": `
    part 'logo.dart';
    final lazy = DateTime.now().toString();
    const motto = ${words("m", 300)};
    const _inClass = ${words("c", 200)};

    class Circle {
      ${keep} Circle.unit(this._radius);
      int _radius;
      ${keep} int get radius => _radius + lazy.length;
      ${keep} set radius(int value) { _radius = value * lazy.length; }
      ${keep} void _grow() => print([_inClass, radius]);
      ${keep} void shrink() { print([_inClass, motto]); _grow(); }
      ${keep} Iterable<int> rings(List<int> sizes) => sizes.map((size) => size * _radius);
      ${keep} void onlyHere() => print(const ${words("o", 400)});
    }

    extension Doubling on Circle {
      ${keep} int get diameter => 2 * radius;
      ${keep} void widen(int by) { radius = radius + by; }
    }

    extension type Meters._(int value) {
      ${keep} Meters.parse(String text) : value = int.parse(text);
    }`,
  "shapes/lib/logo.dart": `
    part of 'shapes.dart';
    const logo = ${text("logo", 10_000)}
      ${text("more", 10_000)};`,
  "shapes/lib/help.dart": `class Help { static String usage() => ${text("hélp", 8000)}; }`,
  "shapes/lib/mixins.dart": `
    mixin Heavy {
      final born = DateTime.now();
      ${keep} void lift(int times) => print([born, times, const ${words("h", 330)}]);
    }
    mixin Twin { ${keep} void greet() => print('shapes $this'); }
    extension on int { ${keep} int get thrice => this * 3 + hashCode; }
    class Base { ${keep} Base(int size) { print(size.thrice); } }`,
  "bin/app.dart": `
    import 'package:shapes/mixins.dart' hide Twin;
    import 'package:shapes/mixins.dart' as shapes;
    import 'package:shapes/help.dart';
    import 'package:shapes/shapes.dart';

    mixin Twin { ${keep} void wave() => print('app $this'); }
    class Crate with Heavy, Twin {}
    class Sack extends Base with shapes.Twin, Heavy { Sack(super.size); }
    class Barrel = Base with Heavy;

    void main(List<String> args) {
      Crate()..lift(1)..wave();
      Sack(args.length)..lift(2)..greet();
      Barrel(3).lift(args.length);
      final circle = Circle.unit(args.length)..shrink()..onlyHere()..widen(args.length);
      print([logo, Help.usage(), circle.diameter, circle.rings([args.length]), motto, Meters.parse('\${args.length}')]);
    }`,
});

const SHAPES = "package:shapes > package:shapes/shapes.dart";
const size = (...flags: string[]) => ["size", "--offline", "--format", "aot", ...flags];
const ownNames = ({ targets }) =>
  [...byPath(targets[0].parts).keys()].filter((path) => path.startsWith("package:"));

let plain: Awaited<ReturnType<typeof built>>;
beforeAll(async () => {
  plain = await built(project, size());
});

test("the parts add up to the file, and almost none of it is unattributed", () => {
  expectToAddUp(plain.targets[0], statSync(plain.artifact).size);
  expect(byPath(plain.targets[0].parts).get("(unattributed)") ?? 0).toBeLessThan(500);
});

test("members have the names of the source", () => {
  expect(ownNames(plain)).toEqual(
    expect.arrayContaining([
      "package:app > bin/app.dart > main",
      ...[
        "lazy",
        "Circle > new Circle.unit",
        "Circle > (allocation)",
        "Circle > radius",
        "Circle > radius=",
        "Circle > _grow",
        "Circle > rings.<anonymous closure>",
        "Doubling > diameter",
        "Doubling > widen",
        "Meters > new Meters.parse",
      ].map((name) => `${SHAPES} > ${name}`),
    ]),
  );
  // Private keys and source offsets would make a diff see new functions after any edit.
  expect(
    [...byPath(plain.targets[0].parts).keys()].filter((path) =>
      /@|&|#\d|mixin_dedup|\[tear-off|(get|set|init|dyn):/.test(path),
    ),
  ).toEqual([]);
});

const thousands = (path: string) => Math.floor((byPath(plain.targets[0].parts).get(path) ?? 0) / 1000);

test("a constant goes to the smallest part that holds all its users", () => {
  expect(thousands(`${SHAPES} > Circle > onlyHere`)).toBe(46);
  expect(thousands(`${SHAPES} > Circle > (other data)`)).toBe(23);
  expect(thousands("(shared) > strings")).toBeGreaterThan(33);
  expect(thousands("package:shapes")).toBeLessThan(46 + 23 + 20 + 8 + 39 + 33);
});

test("a mixin's code counts for the mixin, wherever it is applied", () => {
  const mixins = "package:shapes > package:shapes/mixins.dart";
  expect(thousands(`${mixins} > Heavy > lift`)).toBeGreaterThanOrEqual(37);
  expect(
    ownNames(plain)
      .filter((path) => / > (lift|greet|wave|thrice)$/.test(path))
      .sort(),
  ).toEqual([
    "package:app > bin/app.dart > Twin > wave",
    `${mixins} > (unnamed extension) > thrice`,
    `${mixins} > Heavy > lift`,
    `${mixins} > Twin > greet`,
  ]);
});

test("a long string goes to where it is written, although the compiler moved it to main", () => {
  expect(thousands(`${SHAPES} > logo`)).toBe(20);
  expect(thousands("package:shapes > package:shapes/help.dart > Help > usage")).toBe(8);
  expect(thousands("package:app")).toBeLessThan(3);
});

test("a kernel of an unknown format only costs the origins of long strings", async () => {
  const { artifact } = await built(project, ["debug", "--offline"]);
  const [texts, kernel] = [new Set(["hélp".repeat(2000)]), readFileSync(artifact)];
  expect([...findOrigins(texts, hashFile(artifact)).values()]).toMatchObject([{ member: "usage" }]);
  kernel.writeUInt32BE(999, 4);
  expect(findOrigins(texts, hashFile(join(tempDir({ kernel }), "kernel"))).size).toBe(0);
});

describe("obfuscated", () => {
  const flags = ["--obfuscate", "--split-debug-info", "symbols", "--out", "hidden"];
  let hidden: Awaited<ReturnType<typeof built>>;
  beforeAll(async () => {
    hidden = await built(project, size(...flags));
  });

  test("it has the same names, which the file does not", () => {
    // A constructor that was inlined keeps only a record for stack traces, which these flags remove.
    const members = (report) =>
      ownNames(report).filter((name) => !/\(other data\)$|new Crate$|Twin > \(initializers\)$/.test(name));
    expect(members(hidden).sort()).toEqual(members(plain).sort());
    expect(byPath(hidden.targets[0].parts).has("dart:core > _StringBase > substring")).toBe(true);
    expect(readFileSync(hidden.artifact).includes("Circle")).toBe(false);
    expectToAddUp(hidden.targets[0], statSync(hidden.artifact).size);
  });

  test("it saves about what the report had said, which no longer names its flags", () => {
    const flags = ({ targets }) => targets[0].unusedFlags.filter(({ flag }) => flag !== "--optimize size");
    const promised = Math.max(...flags(plain).map(({ bytes }) => bytes));
    expect([flags(plain).length, flags(hidden)]).toEqual([2, []]);
    expect((plain.bytes - hidden.bytes) / promised).toBeGreaterThan(0.9);
    expect((plain.bytes - hidden.bytes) / promised).toBeLessThan(1.4);
  });

  test("a release made without the report has the same bytes", async () => {
    const reported = readFileSync(hidden.artifact);
    const release = await built(project, ["release", ...size(...flags).slice(1)]);
    expect(release.ran).toContain("gen_snapshot");
    expect(readFileSync(release.artifact).equals(reported)).toBe(true);
  });
});

test("the older SDK's profile reads the same", async () => {
  const older = await built(project, size("--dart-sdk", olderSdk.root, "--out", "older"));
  expectToAddUp(older.targets[0], statSync(older.artifact).size);
  expect(ownNames(older)).toContain(`${SHAPES} > Circle > rings.<anonymous closure>`);
});

test("an executable that dart compile wrote is divided too, without the emitted name map", async () => {
  const config = dartProject({ "config.json": JSON.stringify({ exeWriter: "dart-compile" }) });
  const report = await built(project, [
    "size",
    "--offline",
    "--obfuscate",
    "--config",
    `${config}/config.json`,
  ]);
  expectToAddUp(report.targets[0], statSync(report.artifact).size);
  expect(ownNames(report)).toContain(`${SHAPES} > Circle > onlyHere`);
});
