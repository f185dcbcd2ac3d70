import { beforeAll, expect, test } from "vitest";
import { constantValue, globMatcher, isSubtype, type Program, print } from "../../src/kernel/index.ts";
import { compileApp, MAIN, SHAPES } from "./support/app.ts";
import { open, refusal } from "./support/compile.ts";

let bytes: Buffer;
let program: Program;
beforeAll(async () => {
  bytes = await compileApp();
  program = open(bytes);
});

test.each([
  [`${MAIN}#add`, `${MAIN}#add`],
  [`${MAIN}#Circle.new`, `${MAIN}#Circle.new`],
  [`${MAIN}#Halves.half`, `${MAIN}#Halves.half`],
  [`${MAIN}#counter=`, `${MAIN}#counter`],
  [`${MAIN}#Shape.area`, `${SHAPES}#Shape.area`],
  ["dart:core#List.filled", "dart:core#List.filled"],
  ["dart:core#Future", "dart:async#Future"],
])("%s is found as %s", (path, declared) => {
  expect(String(program.find(path))).toBe(declared);
});

test.each([
  [() => program.procedure(`${MAIN}#ad`), 'Did you mean "add"?'],
  [() => program.member(`${MAIN}#Circle.arae`), 'Did you mean "Circle.area"?'],
  [() => program.class("package:app/man.dart#Circle"), `Did you mean "${MAIN}"?`],
  [() => program.class(`${MAIN}#add`), "It is a Procedure."],
])("a name that is not there gets a suggestion (%#)", (lookUp, hint) => {
  expect(refusal(lookUp)).toMatchObject({ code: "kernel-not-found", hint });
});

test("a library can be named by its path in the project", () => {
  const placed = open(bytes);
  placed.projectUri = new URL(".", placed.library(MAIN).fileUri).href;
  expect(placed.libraries(["**", "!./main.dart"]).map(({ path }) => path)).toEqual(["shapes.dart"]);
  expect(placed.find("main.dart#add")).toBe(placed.find(`${MAIN}#add`));
});

test("globs", () => {
  const matches = globMatcher(["package:app/*", "[]", "!**.g.dart"]);
  const names = ["package:app/a.dart", "package:app/src/a.dart", "package:app/a.g.dart", "[]"];
  expect(names.filter((name) => matches(name))).toEqual(["package:app/a.dart", "[]"]);
});

test("the class hierarchy", () => {
  const circle = program.class(`${MAIN}#Circle`);
  expect(circle.superclasses.map(({ name }) => name)).toEqual([
    "Circle",
    "_Circle&Shape&Named",
    "Shape",
    "Object",
  ]);
  expect([circle.isSubclassOf(`${SHAPES}#Named`), circle.isSubtypeOf(`${SHAPES}#Named`)]).toEqual([
    false,
    true,
  ]);
  const { types } = program.builder;
  const iterable = types.of("dart:core#Iterable", [types.of(`${SHAPES}#Shape`)]);
  expect(isSubtype(types.list(circle.thisType), iterable)).toBe(true);
  expect(isSubtype(types.list(types.nullable(circle.thisType)), iterable)).toBe(false);
});

test("the copies of a mixin's members count as the mixin's", () => {
  const copy = program.class(`${MAIN}#Circle`).findInstanceMember("name");
  expect(copy?.origin).toBe(program.member(`${SHAPES}#Named.name`));
  expect(program.members(SHAPES)).toContain(copy);
  expect(program.members(MAIN)).not.toContain(copy);
});

test("annotations and locations", () => {
  const add = program.procedure(`${MAIN}#add`);
  expect(constantValue(add.annotation(`${MAIN}#Note`))).toEqual({
    text: "adds",
    tags: ["a", "b"],
    weight: 1.5,
  });
  expect(add.annotation("dart:core#override")).toBeUndefined();
  expect(program.member(`${MAIN}#Circle.area`).annotation("dart:core#override")).toBeDefined();
  expect(add.location).toMatchObject({ line: 27, column: 5 });
  const calls: unknown[] = [];
  program.library(MAIN).visit({
    StaticInvocation: ({ target }, _, at) =>
      target === add.reference && calls.push([at.member?.name, at.location?.line]),
  });
  expect(calls).toEqual([["main", 69]]);
});

test("a library and a body are decoded only when they are used", () => {
  const { start, end } = open(bytes).procedure(`${MAIN}#features`).function.pendingBody;
  const damaged = open(Buffer.from(bytes).fill(255, start, end));
  expect(print(damaged.procedure(`${MAIN}#add`))).toContain("return a + b;");
  expect(refusal(() => damaged.procedure(`${MAIN}#features`).function.body)).toMatchObject({
    code: "kernel-corrupt",
  });

  const { span } = open(bytes).library(SHAPES).slot;
  const without = open(Buffer.from(bytes).fill(255, span.start + 12, span.end));
  expect(without.procedure(`${MAIN}#add`).function.positional).toHaveLength(2);
  expect(refusal(() => without.library(SHAPES).classes)).toMatchObject({ code: "kernel-corrupt" });
});

test("the bytes of an edit do not depend on what was looked at before it", () => {
  const edited = (looksFirst: boolean) => {
    const copy = open(bytes);
    if (looksFirst) for (const library of copy.libraries()) print(library);
    const b = copy.builder;
    copy.procedure(`${SHAPES}#unused`).function.body = b.block([
      b.call("dart:core#print", ["keep"]),
      b.return(1),
    ]);
    return Buffer.from(copy.write());
  };
  expect(edited(true).equals(edited(false))).toBe(true);
});
