import { beforeAll, describe, expect, test } from "vitest";
import { type Program, print } from "../../src/kernel/index.ts";
import { sdks } from "../support/sdks.ts";
import { compileApp, MAIN, SHAPES } from "./support/app.ts";
import { open, runInBoth } from "./support/compile.ts";

/** Uses every builder and every way of editing. Each line that it makes the program print starts with a name. */
function edit(program: Program) {
  const b = program.builder;
  const { types, constants } = b;
  const main = program.library(MAIN);
  const say = (name: string, ...parts) => b.call("dart:core#print", [b.concat(`${name}: `, ...parts)]);

  program.procedure(`${MAIN}#statements`).transform({
    ExpressionStatement(statement, b) {
      const text = print(statement);
      if (text.includes("drop")) return [];
      if (text.includes("twice")) return [statement, b.clone(statement)];
    },
    StringLiteral: ({ value }, b) => (value === "keep" ? b.string("kept") : undefined),
  });

  const add = program.procedure(`${MAIN}#add`);
  const scale = add.function.addParameter("scale", { type: types.int, default: 10 });
  add.transform({
    ReturnStatement: ({ value }, b) => b.return(b.as(b.invoke(value, "*", [scale]), types.int)),
  });

  // The constants of Circle, in another library, must gain the field.
  const shape = program.class(`${SHAPES}#Shape`);
  shape.addField({ name: "_sides", type: types.int, isFinal: true, initializer: 4 });
  shape.addProcedure({
    name: "sides",
    procedureKind: "getter",
    returns: types.int,
    body: (_, b) => b.property(b.this(), "_sides"),
  });

  const generated = program.addLibrary("package:app/generated.dart");
  const total = generated.addField({ name: "total", type: types.int, initializer: 0 });
  const square = generated.addClass({ name: "Square", extends: shape.thisType });
  square.addField({ name: "side", type: types.int });
  square.addConstructor({ parameters: { side: types.int }, fields: ({ side }) => ({ side }) });
  square.addProcedure({ name: "area", returns: types.int, body: (_, b) => b.property(b.this(), "side") });
  const numbers = generated.addProcedure({
    name: "numbers",
    async: "sync*",
    named: { last: { type: types.int, required: true } },
    returns: types.of("dart:core#Iterable", [types.int]),
    body: ({ last }) => [b.yield(1), b.yield(last)],
  });
  const later = generated.addProcedure({
    name: "later",
    async: "async",
    returns: types.future(types.void),
    body: () => [say("await", b.await(b.new("dart:async#Future.value", [7], { types: [types.int] })))],
  });

  const made = b.variable("made", square.thisType, b.new(square, [5]));
  const going = b.variable("going", types.bool, true);
  const plus = (amount) => b.set(total, b.as(b.invoke(b.get(total), "+", [amount]), types.int));
  const closure = (text: string) =>
    b.closure({ parameters: { x: types.int }, body: ({ x }) => b.concat(text, x) });
  program.procedure(`${MAIN}#hook`).function.body = b.block([
    say("parameter", b.call(add, [1, 1], { named: { scale: 3 } })),
    say("new field", b.property(constants.instance(`${MAIN}#Circle`, { radius: 1 }), "sides")),
    b.declare(made),
    b.setProperty(made, "side", 6),
    say("class", b.invoke(made, "area"), " ", b.is(made, shape.thisType)),
    say("closures", b.callValue(closure("a"), [1]), b.callValue(closure("b"), [2])),
    say("tear-off", b.callValue(b.tearOff(add), [2, 2])),
    say("generic", b.call(`${MAIN}#first`, [b.list(types.string, ["x"])], { types: [types.string] })),
    b.forIn(b.call(numbers, [], { named: { last: 5 } }), plus),
    b.declare(going),
    b.labeled((end) => b.while(going, [plus(100), b.if(b.equals(b.get(total), 206), b.break(end))])),
    say("loops", b.get(total)),
    b.tryFinally(
      b.tryCatch(
        b.tryCatch(b.throw("thrown"), () => b.rethrow()),
        (error) => say("catch", error),
        types.string,
      ),
      say("finally", b.conditional(b.and(b.not(false), b.or(false, true)), "yes", "no")),
    ),
    say(
      "let",
      b.let(b.map(types.string, types.double, [["k", b.double(2)]]), (map) =>
        b.notNull(b.invoke(map, "[]", ["k"])),
      ),
    ),
    say("block", b.blockExpression(b.set(going, false), going), b.equals(null, null)),
    say(
      "constants",
      constants.list(types.int, [1, 2n ** 62n]),
      constants.set(types.string, ["s"]),
      constants.map(types.int, types.bool, [[1, true]]),
      constants.type(types.list(types.int)),
      b.symbol("name"),
    ),
    b.call(later),
  ]);
  main.transform({ DoubleConstant: ({ value }, b) => b.constants.double(value * 2) });
}

describe.each(sdks)("Dart $version", (sdk) => {
  let bytes: Buffer;
  beforeAll(async () => {
    bytes = await compileApp(sdk);
  });

  test("what visitors and builders make runs in the VM and compiled", async () => {
    const program = open(bytes, sdk);
    edit(program);
    const written = program.write();
    expect(await runInBoth(written, sdk)).toEqual([
      "kept",
      "twice",
      "twice",
      "30 12 named none 4",
      "(25, name: n)",
      "parameter: 6",
      "new field: 4",
      "class: 6 true",
      "closures: a1b2",
      "tear-off: 40",
      "generic: x",
      "loops: 206",
      "catch: thrown",
      "finally: yes",
      "let: 2.0",
      "block: falsetrue",
      'constants: [1, 4611686018427387904]{s}{1: true}List<int>Symbol("name")',
      "await: 7",
    ]);
    expect(Buffer.compare(open(written, sdk).write({ reencode: true }), written)).toBe(0);
    expect(print(open(written, sdk).procedure(`${MAIN}#add`))).toContain("weight: 3.0");
  });
});
