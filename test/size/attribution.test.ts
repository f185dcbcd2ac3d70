import { readFileSync, statSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { built, dartProject, pubspec } from "../support/cli.ts";
import { olderSdk } from "../support/sdks.ts";
import { byPath, expectToAddUp } from "./sums.ts";

const keep = "@pragma('vm:never-inline')";
const text = (letter: string, length: number) => `'${letter.repeat(length)}'`;

const project = dartProject({
  "pubspec.yaml": pubspec("app", "dependencies:\n  shapes:\n    path: shapes\n"),
  "shapes/pubspec.yaml": pubspec("shapes"),
  "shapes/lib/shapes.dart": `
    final lazy = DateTime.now().toString();
    const motto = ${text("m", 30_000)};
    const _inClass = ${text("c", 20_000)};

    class Circle {
      ${keep} Circle.unit(this._radius);
      int _radius;
      ${keep} int get radius => _radius + lazy.length;
      ${keep} set radius(int value) { _radius = value * lazy.length; }
      ${keep} void _grow() => print(_inClass + '$radius');
      ${keep} void shrink() { print(_inClass + motto); _grow(); }
      ${keep} Iterable<int> rings(List<int> sizes) => sizes.map((size) => size * _radius);
      ${keep} void onlyHere() => print(${text("o", 50_000)});
    }

    extension Doubling on Circle {
      ${keep} int get diameter => 2 * radius;
      ${keep} void widen(int by) { radius = radius + by; }
    }

    extension type Meters._(int value) {
      ${keep} Meters.parse(String text) : value = int.parse(text);
    }`,
  "bin/app.dart": `
    import 'package:shapes/shapes.dart';

    void main(List<String> args) {
      final circle = Circle.unit(args.length)..shrink()..onlyHere()..widen(args.length);
      print([circle.diameter, circle.rings([args.length]), motto, Meters.parse('\${args.length}')]);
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
      /@|\[tear-off|(get|set|init|dyn):/.test(path),
    ),
  ).toEqual([]);
});

test("a constant goes to the smallest part that holds all its users", () => {
  const bytes = byPath(plain.targets[0].parts);
  const thousands = (path: string) => Math.floor((bytes.get(path) ?? 0) / 1000);
  expect(thousands(`${SHAPES} > Circle > onlyHere`)).toBe(50);
  expect(thousands(`${SHAPES} > Circle > (other data)`)).toBe(20);
  expect(bytes.get("(shared) > strings")).toBeGreaterThan(30_000);
  expect(bytes.get("package:shapes")).toBeLessThan(80_000);
});

describe("obfuscated", () => {
  const flags = ["--obfuscate", "--split-debug-info", "symbols", "--out", "hidden"];
  let hidden: Awaited<ReturnType<typeof built>>;
  beforeAll(async () => {
    hidden = await built(project, size(...flags));
  });

  test("it has the same names, which the file does not", () => {
    const members = (report) => ownNames(report).filter((name) => !name.endsWith("(other data)"));
    expect(members(hidden).sort()).toEqual(members(plain).sort());
    expect(byPath(hidden.targets[0].parts).has("dart:core > _StringBase > substring")).toBe(true);
    expect(readFileSync(hidden.artifact).includes("Circle")).toBe(false);
    expectToAddUp(hidden.targets[0], statSync(hidden.artifact).size);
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
