import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { inspectKernel } from "../../src/commands/inspect/kernel.ts";
import { type Builder, print, readProgram } from "../../src/kernel/index.ts";
import { compileApp, MAIN } from "./support/app.ts";
import { compile, open, refusal, runInBoth } from "./support/compile.ts";

let bytes: Buffer;
beforeAll(async () => {
  bytes = await compileApp();
});

/** All that the library can be asked to do with a file. Gives the code of the refusal, if there is one. */
function exercise(file: Uint8Array) {
  return refusal(() => {
    inspectKernel(file);
    const program = readProgram(file);
    for (const library of program.allLibraries()) {
      library.visit({ Expression: (_, __, at) => at.location, DartType() {} });
      print(library);
    }
    inspectKernel(file, { verify: true });
  })?.code;
}

describe("a damaged file", () => {
  const DAMAGE = [
    "not-kernel",
    "kernel-corrupt",
    "kernel-format-unsupported",
    "kernel-round-trip",
    undefined,
  ];

  test("is refused wherever it is cut", () => {
    expect(exercise(bytes)).toBeUndefined();
    const codes = new Set(Array.from(bytes, (_, length) => exercise(bytes.subarray(0, length))));
    expect(codes).toEqual(new Set(["not-kernel", "kernel-corrupt"]));
  });

  test("gets a diagnostic or works, whichever bytes are changed", () => {
    const run = fc.oneof(
      fc.uint8Array({ minLength: 1, maxLength: 4 }),
      fc.constant(Uint8Array.of(255, 255, 255, 255)),
    );
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat(bytes.length - 4)), run), {
      minLength: 1,
      maxLength: 3,
    });
    const seen = new Set();
    const survives = fc.property(edits, (changes) => {
      const damaged = Buffer.from(bytes);
      for (const [at, values] of changes) damaged.set(values, at);
      const code = exercise(damaged);
      seen.add(code);
      expect(DAMAGE).toContain(code);
    });
    fc.assert(survives, { seed: 130, numRuns: 2000 });
    expect([...seen]).toEqual(expect.arrayContaining(["kernel-corrupt", "kernel-round-trip", undefined]));
  });

  test("cannot claim more than it holds, in any word of its index", () => {
    for (let at = bytes.length - 56; at < bytes.length; at += 4) {
      const damaged = Buffer.from(bytes);
      damaged.writeUInt32BE(0x7fff_ffff, at);
      expect(exercise(damaged)).toBe("kernel-corrupt");
    }
  });
});

describe("nesting", () => {
  const SHAPES: Record<string, (b: Builder, inner) => unknown> = {
    operators: (b, inner) => b.not(inner ?? true),
    calls: (b, inner) => b.call("dart:core#identical", [inner ?? true, true]),
    closures: (b, inner) => b.closure({ body: () => inner ?? 1 }),
    statements: (b, inner) => b.if(true, inner ?? []),
    types: (b, inner) => b.list(b.types.list(inner?.elementType ?? b.types.int), []),
    constants: (b, inner) => b.constant(b.constants.list(b.types.dynamic, [inner?.constant ?? 1])),
  };

  function nested(shape: string, depth: number) {
    const program = open(bytes);
    let node: unknown;
    for (let level = 0; level < depth; level++) node = SHAPES[shape](program.builder, node);
    program.procedure(`${MAIN}#hook`).function.body = program.builder.block(node);
    return { program, node };
  }

  test.each(Object.keys(SHAPES))("10,000 levels of %s get a diagnostic", (shape) => {
    const { program, node } = nested(shape, 10_000);
    const visitor = { Expression() {}, DartType() {}, Constant() {} };
    for (const action of [
      () => program.write(),
      () => print(node),
      () => program.library(MAIN).visit(visitor),
    ])
      expect(refusal(action)?.code).toBe("kernel-too-deep");
  });

  test.each(Object.keys(SHAPES))("%s work up to the limit", (shape) => {
    let [works, fails] = [100, 2100];
    while (fails - works > 1) {
      const depth = (works + fails) >> 1;
      const { program, node } = nested(shape, depth);
      const code = refusal(() => program.builder.clone(node))?.code ?? refusal(() => program.write())?.code;
      expect([undefined, "kernel-too-deep"]).toContain(code);
      if (code) fails = depth;
      else works = depth;
    }
    expect(works).toBeGreaterThan(600);
    // Reading and printing count levels in their own ways, so they may refuse the deepest tree that can be written.
    expect([undefined, "kernel-too-deep"]).toContain(exercise(nested(shape, works).program.write()));
    expect(exercise(nested(shape, 601).program.write())).toBeUndefined();
  });

  test("a file that holds a 10,000-deep expression is refused by member, and its other members work", () => {
    // A list of 20,000 nulls has the room for 10,000 times `!`, which is its tag and an offset.
    const program = open(bytes);
    const b = program.builder;
    program.procedure(`${MAIN}#hook`).function.body = b.statement(
      b.list(b.types.dynamic, Array(20_000).fill(null)),
    );
    const file = Buffer.from(program.write());
    const { start } = open(file).procedure(`${MAIN}#hook`).function.pendingBody;
    file.fill(Uint8Array.of(33, 0), start + 1, start + 20_001);
    expect(refusal(() => inspectKernel(file, { verify: true }))).toMatchObject({
      code: "kernel-too-deep",
      message: expect.stringContaining(`${MAIN}#hook`),
    });
    expect(inspectKernel(file, { print: "main.dart#add" }).text).toContain("a + b");
  });

  test("a node that contains itself gets a diagnostic", () => {
    const { program, node } = nested("operators", 1);
    node.operand = node;
    expect(refusal(() => program.write())?.code).toBe("kernel-too-deep");
  });

  test("a sum of 900 terms from the real compiler is transformed and runs", async () => {
    const sum = Array(900).fill("x").join(" + ");
    const program = open(await compile({ "main.dart": `var x = 1;\nvoid main() { print(${sum}); }` }));
    program.library(MAIN).transform({ StaticGet: (_, b) => b.int(2) });
    expect(await runInBoth(program.write())).toEqual(["1800"]);
  });

  test("constants that share their parts take linear time, although they describe 2^60 values", () => {
    const program = open(bytes);
    const b = program.builder;
    let constant = b.constants.of(1);
    for (let level = 0; level < 60; level++)
      constant = b.constants.list(b.types.dynamic, [constant, constant]);
    program.procedure(`${MAIN}#hook`).function.body = b.block(b.constant(constant));
    expect(exercise(program.write())).toBeUndefined();
  });
});
