import { beforeAll, describe, expect, test } from "vitest";
import { type Builder, type Program, print } from "../../src/kernel/index.ts";
import { byName } from "../transforms/support/projects.ts";
import { MAIN } from "./support/app.ts";
import { compile, fixture, open, refusal, runInBoth } from "./support/compile.ts";

let bytes: Buffer;
beforeAll(async () => {
  bytes = await compile({ "main.dart": fixture("typed.dart") });
});

type Edit = (program: Program, b: Builder) => unknown;

const fn = (program: Program, name: string) => program.procedure(`${MAIN}#${name}`);
const cls = (program: Program, name: string) => program.class(`${MAIN}#${name}`);
const body =
  (name: string, make: (b: Builder, program: Program) => unknown): Edit =>
  (program, b) =>
    Object.assign(fn(program, name).function, { body: b.block(make(b, program)) });
const signature =
  (name: string, make: (b: Builder) => object): Edit =>
  (program, b) =>
    Object.assign(fn(program, name).function, make(b));
const override =
  (make: (b: Builder) => object): Edit =>
  (program, b) =>
    cls(program, "Derived").addProcedure({ body: () => b.throw("no"), ...make(b) });
const addClass =
  (make: (b: Builder) => object): Edit =>
  (program, b) =>
    program.library(MAIN).addClass({ name: "Added", isAbstract: true, ...make(b) });

function refuses(cases: [string, Edit][]) {
  test.each(cases)("%s", (message, edit) => {
    const program = open(bytes);
    edit(program, program.builder);
    expect(refusal(() => program.write())).toMatchObject({
      code: "kernel-invalid",
      message: expect.stringContaining(message),
      hint: expect.any(String),
    });
  });
}

describe("overrides", () =>
  refuses([
    [
      `Derived.items returns int, not the List<int> of ${MAIN}#Base.items`,
      override((b) => ({ name: "items", procedureKind: "getter", returns: b.types.int })),
    ],
    [
      "returns List<String>, not the List<int>",
      override((b) => ({ name: "items", procedureKind: "getter", returns: b.types.list(b.types.string) })),
    ],
    [
      "takes String, not the int",
      override((b) => ({ name: "size", parameters: { scale: b.types.string }, returns: b.types.int })),
    ],
    [
      "does not take all the arguments",
      override((b) => ({
        name: "size",
        parameters: { scale: b.types.int },
        named: { unit: { type: b.types.int, required: true } },
        returns: b.types.int,
      })),
    ],
    ["is another kind of member", override((b) => ({ name: "items", returns: b.types.list(b.types.int) }))],
    [
      "Derived.weight takes int, not the num",
      (p, b) => cls(p, "Derived").addField({ name: "weight", type: b.types.int, initializer: 1 }),
    ],
    ['two members named "weight"', (p) => cls(p, "Base").addProcedure({ name: "weight", body: () => [] })],
    [
      "is flagged as the application of a mixin",
      (p) => Object.assign(cls(p, "Box"), { isAnonymousMixin: true }),
    ],
    [
      "is flagged as a member of an extension",
      (p) => Object.assign(fn(p, "plain"), { isExtensionMember: true }),
    ],
    ["is flagged as a weak reference", (p) => Object.assign(fn(p, "choose"), { hasWeakTearOffPragma: true })],
    ["is a subtype of dart:core#int", addClass((b) => ({ implements: [b.types.int] }))],
    ["a new subtype of the sealed", addClass((b) => ({ extends: b.types.of(`${MAIN}#Tree`) }))],
    [
      "has String for T, which must extend num",
      addClass((b) => ({ extends: b.types.of(`${MAIN}#Box`, [b.types.string]) })),
    ],
    [
      "is both a Box<int> and a Box<double>",
      addClass((b) => ({
        implements: [b.types.int, b.types.double].map((type) => b.types.of(`${MAIN}#Box`, [type])),
      })),
    ],
  ]));

describe("external and abstract", () =>
  refuses([
    ["It has a body, but is external", body("Base.stub", (b) => b.return(7))],
    ["It has a body, but is external", (p) => Object.assign(fn(p, "plain"), { isExternal: true })],
    ["It has a body, but is abstract", (p) => Object.assign(fn(p, "Base.size"), { isAbstract: true })],
  ]));

describe("places that need a constant", () => {
  const computed = (b: Builder) => b.concat("a", "");
  const inChoose =
    (kind: string, key: string): Edit =>
    (p, b) =>
      fn(p, "choose").visit({ [kind]: (node) => node[key] && Object.assign(node, { [key]: computed(b) }) });
  refuses([
    ["The value of a switch case is not a constant", inChoose("CaseValue", "value")],
    [
      "#weak is not a constant tear-off",
      body("main", (b) => b.call(`${MAIN}#weak`, [b.let(b.tearOff(`${MAIN}#plain`), (held) => held)])),
    ],
    [
      "The value of an enum is not a constant",
      (p, b) => Object.assign(p.field(`${MAIN}#Side.left`), { initializer: b.throw("no") }),
    ],
    [
      "An annotation is not a constant",
      (p, b) => fn(p, "choose").function.positional[0].annotations.push(computed(b)),
    ],
    ["An annotation is not a constant", (p, b) => p.library(MAIN).annotations.push(computed(b))],
    [
      'The parameter "n" is int, but defaults to a String',
      (p, b) => fn(p, "plain").function.addParameter("n", { type: b.types.int, default: "1" }),
    ],
    [
      "An element of a constant must be int",
      body("main", (b) => b.constant(b.constants.list(b.types.int, ["1"]))),
    ],
    [
      "has a key twice",
      body("main", (b) =>
        b.constant(
          b.constants.map(b.types.int, b.types.int, [
            [1, 1],
            [1, 2],
          ]),
        ),
      ),
    ],
    [
      "has an index that no value of the enum has",
      body("main", (b) => b.constant(b.constants.instance(`${MAIN}#Side`, { index: 2, _name: "third" }))),
    ],
  ]);
});

describe("async markers", () =>
  refuses([
    [
      "is async, so it returns Future<int>, but its return type is int",
      signature("plain", (b) => ({ asyncMarker: "async", emittedType: b.types.int })),
    ],
    ["is async, but has no emittedType", signature("plain", () => ({ asyncMarker: "async" }))],
    [
      "The returned value must be Future<int>, but is int",
      signature("later", () => ({ asyncMarker: "sync" })),
    ],
    ["is async*, so it returns Stream<int>", signature("each", () => ({ asyncMarker: "async*" }))],
    ["is sync*, so it returns Iterable<int>", signature("flow", () => ({ asyncMarker: "sync*" }))],
    ["so it returns Future<dynamic>", signature("later", (b) => ({ emittedType: b.types.dynamic }))],
    ["The returned value must be FutureOr<int>, but is String", body("later", (b) => b.return("1"))],
    ["The returned value must be int, but is Null", body("later", (b) => b.return())],
    ["can end without returning int", body("later", () => [])],
    ["A generator returns a value", body("each", (b) => b.return(1))],
    ["The yielded value must be int, but is String", body("flow", (b) => b.yield("1"))],
    [
      "The yielded value must be Stream<int>, but is List<int>",
      body("flow", (b) => ({ ...b.yield(b.list(b.types.int, [])), isYieldStar: true })),
    ],
    ["It awaits in a function that is not async", body("each", (b) => b.await(1))],
    [
      "It awaits in a function that is not async",
      body("flow", (b) =>
        b.declare(Object.assign(b.variable("x", b.types.int, b.await(1)), { isLate: true })),
      ),
    ],
    ["It yields in a function that is no generator", body("later", (b) => [b.yield(1), b.return(1)])],
    [
      "A constructor cannot be async",
      (p, b) =>
        Object.assign(p.member(`${MAIN}#Box.new`).function, {
          asyncMarker: "async",
          emittedType: b.types.dynamic,
        }),
    ],
  ]));

describe("values", () =>
  refuses([
    [
      "must be List<int>, but is List<String>",
      body("main", (b) => b.call(`${MAIN}#search`, [b.list(b.types.string, [])])),
    ],
    [
      "must be int Function(int), but is int Function(String)",
      body("main", (b) =>
        b.call(`${MAIN}#apply`, [
          b.closure({ parameters: { x: b.types.string }, returns: b.types.int, body: () => 1 }),
        ]),
      ),
    ],
    [
      "must be int, but is double",
      body("main", (b) => b.new(`${MAIN}#Box`, [1.5], { types: [b.types.int] })),
    ],
    [
      "T is its own bound",
      (p) => Object.assign(cls(p, "Box").typeParameters[0], { bound: cls(p, "Box").thisType.types[0] }),
    ],
    ["has String for T", body("main", (b) => b.new(`${MAIN}#Box`, ["1"], { types: [b.types.string] }))],
    ["must be int, but is double", body("plain", (b) => b.return(b.invoke(1, "+", [0.5])))],
    [
      "It jumps away in the middle",
      body("main", (b) => b.labeled((end) => b.concat(1, b.blockExpression(b.break(end), 2)))),
    ],
    [
      "It catches an error, and awaits or jumps, in the middle",
      body("flow", (b) =>
        b.concat(
          1,
          b.blockExpression(
            b.tryCatch(b.await(1), () => []),
            2,
          ),
        ),
      ),
    ],
    ["can end without returning int", (p) => fn(p, "search").function.body.statements.pop()],
    [
      "It uses `this` in an initializer",
      (p, b) => cls(p, "Base").addField({ name: "me", type: b.types.object, initializer: b.this() }),
    ],
    [
      "ConditionalExpression.type holds null",
      body("main", (b) =>
        b.node("ConditionalExpression", { condition: b.bool(true), whenTrue: b.null(), whenFalse: b.null() }),
      ),
    ],
  ]));

test("what may be right is checked at run time, in the VM and compiled", async () => {
  const program = open(bytes);
  const b = program.builder;
  const untyped = (value) => b.property(b.as(b.list(b.types.dynamic, [value]), b.types.dynamic), "first");
  const step = b.closure({ parameters: { x: b.types.int }, body: ({ x }) => b.conditional(true, x, 0) });
  body("rightValue", () => b.return(untyped(1)))(program, b);
  body("wrongValue", () => b.return(untyped("one")))(program, b);
  body("inferred", () => b.return(b.call(`${MAIN}#apply`, [step])))(program, b);
  fn(program, "promoted").transform({ EqualsNull: () => b.bool(false) });
  fn(program, "assigned").transform({ VariableSet: (node) => (node.value.value === 2n ? b.null() : node) });
  fn(program, "side").visit({ SwitchStatement: ({ cases }) => cases.pop() });
  const box = cls(program, "Box");
  const spare = box.addField({ name: "spare", type: b.types.nullable(box.thisType.types[0]) });
  const [given] = fn(program, "covariantField").function.positional;
  body("covariantField", () => b.setProperty(given, spare, 0.5))(program, b);
  override(() => ({ name: "feed", parameters: { food: b.types.int }, body: () => [] }))(program, b);
  const caught = b.blockExpression(
    b.tryCatch(b.throw("error"), () => []),
    2,
  );
  body("operand", () => b.return(b.invoke(b.call(`${MAIN}#plain`), "+", [caught])))(program, b);
  program.field(`${MAIN}#farewell`).initializer = b.concat("good", "bye");
  body("constant", () => b.return(b.concat(b.get(`${MAIN}#greeting`), b.get(`${MAIN}#farewell`))))(
    program,
    b,
  );
  const derived = cls(program, "Derived");
  derived.addProcedure({ name: "toString", body: () => "derived" });
  derived.addProcedure({ name: "items", procedureKind: "getter", body: () => b.list(b.types.dynamic, [5]) });
  body("later", () => b.return(b.call(`${MAIN}#search`, [b.new("dart:core#List.filled", [1, 3])])))(
    program,
    b,
  );
  Object.assign(fn(program, "Base.size").function, { returnType: b.types.string, body: b.return("text") });

  expect(byName(await runInBoth(program.write()))).toEqual({
    "right value": "2",
    "wrong value": "TypeError",
    inferred: "2",
    "promotion that holds": "2",
    promotion: "TypeError",
    "assignment that is left": "2",
    assignment: "LateInitializationError",
    case: "Bad state",
    field: "TypeError",
    override: "TypeError",
    retyped: "text",
    constant: "hellogoodbye",
    "left-out types": "derived [5] true",
    "left-out type argument": "3",
    operand: "3",
  });
});

test("only a call of `call` stays marked as the call of a value", () => {
  const program = open(bytes);
  const b = program.builder;
  const calls = ["call", "abs"].map((name) => ({
    ...b.invoke(b.as(1, b.types.dynamic), name, []),
    isImplicitCall: true,
  }));
  body("main", () => calls)(program, b);
  program.verify();
  expect(calls.map(({ isImplicitCall }) => isImplicitCall)).toEqual([true, false]);
});

test("code that is still proven after an edit gets no check", () => {
  const program = open(bytes);
  const members = ["promoted", "assigned", "side", "search"].map((name) => fn(program, name));
  for (const { function: node } of members) node.body = program.builder.tryFinally(node.body, []);
  const before = members.map(print);
  program.verify();
  expect(members.map(print)).toEqual(before);
});

test.each<[string, (b: Builder, inner) => unknown]>([
  ["conditionals", (b, inner) => b.conditional(true, inner, 0, b.types.int)],
  ["lets", (b, inner) => b.let(0, () => inner)],
  ["casts", (b, inner) => b.notNull(inner)],
])("%s as deep as the limit allows are followed", (_, nest) => {
  const program = open(bytes);
  const b = program.builder;
  const variable = b.variable("x", b.types.int);
  let value = b.get(variable);
  for (let depth = 0; depth < 1980; depth++) value = nest(b, value);
  body("plain", () => [b.declare(variable), b.return(value)])(program, b);
  program.verify();
  expect(variable.isLate).toBe(true);
});
