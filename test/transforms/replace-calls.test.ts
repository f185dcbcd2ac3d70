import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cliJson } from "../support/cli.ts";
import { REPLACEMENTS } from "./support/programs.ts";
import { byName, configure, fixture, outputOfBoth } from "./support/projects.ts";

const code = (name: string) => `package:app/code.dart#${name}`;
const fake = (name: string) => `package:app/fakes.dart#${name}`;
const dir = fixture("replace-calls");
const using = (...all: object[]) =>
  configure(
    dir,
    all.map((options) => ["replace-calls", options]),
  );

describe("in the VM and compiled", () => {
  let output: Record<string, string>;
  let executable: Buffer;
  beforeAll(async () => {
    using(...REPLACEMENTS);
    output = byName((await outputOfBoth(dir)).lines);
    executable = readFileSync((await built(dir, ["release"])).artifact);
  });

  test.each([
    ["a constructor and its tear-off", "constructor", "2001 2001"],
    [
      "a generic constructor, also through a redirection",
      "generic constructor",
      "_Wrapped<int> _Wrapped<String>",
    ],
    ["a generic function and its instantiation", "generic", "2 4"],
    [
      "a method and its override, which the replacement may call",
      "method",
      "[plain] info a, [file] file info b",
    ],
    ["an extension method and its tear-off", "extension", "a... b..."],
    ["only in the chosen libraries, and in the copies of their mixins", "library", "1 2"],
    ["a const object that holds a tear-off stays one object", "const object", "true"],
    ["a removed call's arguments still run", "kept arguments", "2"],
    ["dropArguments leaves only the receiver", "dropped arguments", "1"],
    [
      "methods of a generic class, with its type arguments",
      "generic class",
      "2 6 inner (1, ) [int, int, String, int, String]",
    ],
    ["variables and fields that hold functions", "variable", "0 101"],
    ["the original's named defaults, also through a tear-off", "defaults", "true false true"],
    ["its positional defaults", "positional defaults", ">..a >-.a >..a"],
    ["an inherited method, only on the class that is named", "inherited", "woof sound"],
    ["the calls that a front end makes stay", "unwritten", "[7, 1, 4, {7}, [7], 0] []"],
    [
      "the same calls in the source do not",
      "written",
      "add completer schedule method moveNext of add of value add add",
    ],
  ])("%s", (_, name, value) => {
    expect(output[name]).toBe(value);
  });

  test("removed functions never run, and dropped text is not in the executable", () => {
    expect(Object.keys(output).filter((name) => /trace|secret|debug/.test(name))).toEqual([]);
    expect(executable.includes("kept arguments")).toBe(true);
    expect(executable.includes("hunter2")).toBe(false);
  });
});

test.each([
  [{ from: code("price"), to: fake("takesText") }, "transform-signature", "Give it the type int Function()."],
  [{ from: code("Repo.load"), to: fake("onlyInts") }, "transform-signature", "T Function<T"],
  [{ from: code("price"), to: null }, "transform-signature", "it returns int"],
  [{ from: code("Box.of"), to: fake("box") }, "transform-signature", `Replace ${code("Box.new")} instead`],
  [{ from: code("effects"), to: null }, "transform-signature", "has no calls"],
  [{ from: code("secret"), to: code("Logger.debug") }, "transform-signature", "is an instance method"],
  [{ from: "dart:core#List.filled", to: fake("now") }, "transform-unsupported", "into other code"],
  [{ from: "dart:collection#LinkedHashSet", to: fake("now") }, "transform-unsupported", "into other code"],
  [{ from: "dart:core#pritn", to: null }, "kernel-not-found", 'Did you mean "print"?'],
  [{ from: "dart:io#sleep", to: null }, "transform-no-match", "no call of dart:io#sleep"],
  [{ from: code("trace"), to: null, library: "tool/**" }, "transform-no-match", "No library matches"],
  [{ from: code("trace") }, "plugin-options-invalid", '"to"'],
])("%j is refused", async (options, expected, text) => {
  const { error } = await cliJson(using(options), ["debug"]);
  expect(error.code).toBe(expected);
  expect(`${error.message} ${error.hint}`).toContain(text);
});
