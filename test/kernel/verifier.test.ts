import { beforeAll, expect, test } from "vitest";
import type { Builder, Program } from "../../src/kernel/index.ts";
import { compileApp, MAIN, SHAPES } from "./support/app.ts";
import { compile, open, refusal } from "./support/compile.ts";

let bytes: Buffer;
beforeAll(async () => {
  bytes = await compileApp();
});

function faultOf(mistake: (program: Program, b: Builder) => unknown) {
  const program = open(bytes);
  return refusal(() => {
    mistake(program, program.builder);
    program.write();
  });
}

const add = `${MAIN}#add`;
const area = `${MAIN}#Circle.area`;
const circle = (b: Builder) => b.new(`${MAIN}#Circle`, [1]);

test.each<[string, (b: Builder, program: Program) => unknown]>([
  ['The variable "a" is not in scope', (b, p) => b.get(p.procedure(add).function.positional[0])],
  ['The variable "x" is not in scope', (b) => b.set(b.variable("x"), 1)],
  [
    "The target of a break is not in scope",
    (b) => b.labeled((end) => b.closure({ body: () => [b.break(end)] })),
  ],
  [
    'The type parameter "T" is not in scope',
    (b, p) => b.list(b.types.parameter(p.procedure(`${MAIN}#first`).function.typeParameters[0]), []),
  ],
  ["has 1 positional argument, not 2", (b) => b.call(add, [1])],
  ['passes "c", which is no parameter', (b) => b.call(add, [1, 2], { named: { c: 3 } })],
  ["has 1 type argument, not 0", (b) => b.call(add, [1, 2], { types: [b.types.int] })],
  [`Argument 2 of ${add} must be int, but is String`, (b) => b.call(add, [1, "2"])],
  [`Argument 1 of ${add} must be int, but is Null`, (b) => b.call(add, [null, 2])],
  ["A condition must be bool, but is int", (b) => b.if(1, [])],
  ["is an instance member, but is used without a receiver", (b) => b.call(area)],
  ['The receiver of "area" must be Circle, but is String', (b, p) => b.invoke("text", p.procedure(area))],
  ["an instance of the abstract class", (b) => b.new(`${SHAPES}#Shape`)],
  ["The VM cannot run a SetLiteral", (b) => b.node("SetLiteral", { elementType: b.types.int })],
  ["The VM cannot run a SymbolLiteral", (b) => b.node("SymbolLiteral", { value: "a" })],
  [
    "The VM cannot run a StaticTearOff",
    (b, p) => b.node("StaticTearOff", { target: p.member(add).reference }),
  ],
  [
    "The VM cannot run a ForInStatement",
    (b) => b.node("ForInStatement", { variable: b.variable("x"), iterable: b.null(), body: b.block([]) }),
  ],
  ["The VM cannot run a const ConstructorInvocation", (b) => ({ ...circle(b), isConst: true })],
  ["It uses `this`, but is static", (b) => b.this()],
  ["It awaits in a function that is not async", (b) => b.await(1)],
  ["It yields in a function that is no generator", (b) => b.yield(1)],
  ["It rethrows outside a catch clause", (b) => b.rethrow()],
  ["can end without returning int", (b) => b.closure({ returns: b.types.int, body: () => [] })],
  [
    "The returned value must be int, but is String",
    (b) => b.closure({ returns: b.types.int, body: () => "a" }),
  ],
  ["Not.operand holds 1, but needs an Expression", (b) => b.node("Not", { operand: 1 })],
  ["IntLiteral.value holds 18446744073709551616", (b) => b.int(2n ** 64n)],
  ["has 2 type arguments, not 1", (b) => b.is(1, b.types.of("dart:core#List", [b.types.int, b.types.int]))],
])("a body is refused: %s", (message, make) => {
  const fault = faultOf((program, b) => {
    program.procedure(`${MAIN}#hook`).function.body = b.block(make(b, program));
  });
  expect(fault).toMatchObject({ code: "kernel-invalid", hint: expect.any(String) });
  expect(fault.message).toContain(`${MAIN}#hook: `);
  expect(fault.message).toContain(message);
});

test.each<[string, (program: Program, b: Builder) => unknown]>([
  [
    `${MAIN}#main: It uses ${add}, which does not exist`,
    (p) => p.library(MAIN).transform({ Procedure: (member) => (member.name === "add" ? [] : member) }),
  ],
  [
    `${MAIN}#main: The call of ${add} has 2 positional arguments, not 3`,
    (p, b) => {
      const { function: node } = p.procedure(add);
      node.requiredCount = node.positional.push(b.variable("c"));
    },
  ],
  [
    `${area} does not take all the arguments of ${SHAPES}#Shape.area`,
    (p, b) => p.procedure(`${SHAPES}#Shape.area`).function.addParameter("unit", b.types.dynamic),
  ],
  [`${MAIN}#Circle: It does not implement`, (p) => p.class(`${MAIN}#Circle`).procedures.pop()],
  [
    `${MAIN}#Circle.new: It leaves ${MAIN}#Circle.colour null`,
    (p, b) => p.class(`${MAIN}#Circle`).addField({ name: "colour", type: b.types.int }),
  ],
  [
    '"size" is int, but defaults to null',
    (p, b) => p.procedure(add).function.addParameter("size", b.types.int),
  ],
  [`${add} has been renamed or moved`, (p) => Object.assign(p.procedure(add), { name: "sum" })],
  [`${add} is declared twice`, (p) => p.library(MAIN).procedures.push(p.procedure(add))],
  [`${add}: It has no body`, (p) => Object.assign(p.procedure(add).function, { body: null })],
  [`${add}: It has no fileUri`, (p) => Object.assign(p.procedure(add), { fileUri: "" })],
  [
    "It is its own superclass",
    (p) => Object.assign(p.class(`${SHAPES}#Shape`), { supertype: p.class(`${MAIN}#Circle`).thisType }),
  ],
])("a declaration is refused: %s", (message, mistake) => {
  expect(faultOf(mistake)).toMatchObject({
    code: "kernel-invalid",
    message: expect.stringContaining(message),
  });
});

test.each<[string, string, (program: Program, b: Builder) => unknown]>([
  [
    "kernel-misuse",
    'Did you mean "StaticInvocation"?',
    (p) => p.library(MAIN).transform({ StaticInvokation() {} }),
  ],
  ["kernel-misuse", "Visitors cannot be async", (p) => p.library(MAIN).transform({ async IntLiteral() {} })],
  ["kernel-misuse", "Return exactly one", (p) => p.procedure(add).transform({ VariableGet: () => [] })],
  ["kernel-misuse", 'Did you mean "area"?', (_, b) => b.invoke(circle(b), "aera")],
  ["kernel-misuse", "Its fields are radius", (_, b) => b.constants.instance(`${MAIN}#Circle`)],
  [
    "kernel-misuse",
    "Choose another name",
    (p) => p.library(MAIN).addProcedure({ name: "add", body: () => [] }),
  ],
  [
    "kernel-misuse",
    "canTakeNamed",
    (p, b) => p.procedure(`${MAIN}#optional`).function.addParameter("x", b.types.dynamic),
  ],
  ["kernel-misuse", "a new URI", (p) => p.addLibrary(MAIN)],
  ["kernel-read-only", "Change the calls", (p) => p.library("dart:core").transform({})],
  [
    "kernel-read-only",
    "Change the calls",
    (p) => p.procedure("dart:core#Object.toString").function.named.push(p.builder.variable("x")),
  ],
])("%s: %s", (code, hint, mistake) => {
  expect(faultOf(mistake)).toMatchObject({ code, hint: expect.stringContaining(hint) });
});

test("a closure that is used twice is given two ids, which the VM tells closures apart by", () => {
  const program = open(bytes);
  const b = program.builder;
  const closure = b.closure({ body: () => 1 });
  program.procedure(`${MAIN}#hook`).function.body = b.block([closure, closure, b.clone(closure)]);
  const ids: number[] = [];
  open(program.write())
    .procedure(`${MAIN}#hook`)
    .visit({ FunctionExpression: ({ id }) => ids.push(id) });
  expect(new Set(ids).size).toBe(3);
  expect(ids).not.toContain(0);
});

test("a declaration that is removed is no longer exported", async () => {
  const program = open(
    await compile({ "main.dart": "export 'a.dart'; void main() {}", "a.dart": "void a() {} void b() {}" }),
  );
  program.library("package:app/a.dart").procedures.pop();
  expect(open(program.write()).library(MAIN).additionalExports.map(String)).toEqual(["package:app/a.dart#a"]);
});
