import { beforeAll, describe, expect, test } from "vitest";
import { type Builder, type Program, print, readProgram, type Variable } from "../../src/kernel/index.ts";
import { compileApp, MAIN } from "./support/app.ts";
import { open, refusal } from "./support/compile.ts";
import { convert } from "./support/convert.ts";

let original: Buffer;
let bytes: Buffer;
beforeAll(async () => {
  original = await compileApp();
  bytes = convert(original, 138);
});

const text = (file: Uint8Array) => readProgram(file).libraries().map(print).join("\n");

test("a program is the same tree in both formats, with the same properties", () => {
  const propertiesOf = (file: Buffer) => {
    const seen = new Set<string>();
    const note = (node) => seen.add(`${node.kind}: ${Object.keys(node)}`);
    const kinds = ["Member", "Statement", "Expression", "Variable", "FunctionNode", "Catch"];
    const program = readProgram(file);
    for (const library of program.libraries())
      library.visit(Object.fromEntries(kinds.map((kind) => [kind, note])));
    expect(program.verify()).toEqual([]);
    return seen;
  };
  expect(readProgram(bytes).components[0].formatVersion).toBe(138);
  expect(bytes.length).toBeGreaterThan(original.length);
  expect(text(bytes)).toBe(text(original));
  expect(propertiesOf(bytes)).toEqual(propertiesOf(original));
  expect(bytes.equals(readProgram(bytes).write({ reencode: true }))).toBe(true);
  expect(original.equals(convert(bytes, 130))).toBe(true);
});

/** Writes `hook` with this body, and gives the file and where the body is in it. */
function withBody(make: (b: Builder, program: Program) => unknown) {
  const program = open(bytes);
  program.procedure(`${MAIN}#hook`).function.body = make(program.builder, program);
  const file = Buffer.from(program.write());
  const { start, end, component } = readProgram(file).procedure(`${MAIN}#hook`).function.pendingBody;
  const uint = (value: number) => (value < 0x80 ? [value] : [0x80 | (value >> 8), value & 0xff]);
  const name = (value: string) => uint(component.strings.find(value));
  return { file, start, end, name, body: [...file.subarray(start, end)] };
}

// The expected bytes follow the SDK's own reader, ast_from_binary.dart, field by field.
describe("the bytes of new nodes", () => {
  const [DYNAMIC, NULL, EMPTY] = [91, [43, 0], 63];
  const block = (...statements: number[][]) => [62, 0, 0, 0, statements.length, ...statements.flat(), 0];
  const variable = (kind: number, flags: number[], name: number[], value?: number[]) => [
    ...[kind, 0, 0, 0, ...flags, ...name, DYNAMIC],
    ...(value ? [1, ...value] : [0]),
  ];
  const SYNTHESIZED = [0x82, 0];

  test.each([
    ["local", 155, {}, [0]],
    ["late", 156, { isLate: true }, [32]],
    ["synthetic", 157, { isSynthesized: true }, SYNTHESIZED],
  ])("a %s variable", (_, kind, flags, bits) => {
    const { body, name } = withBody((b) =>
      b.block(b.declare(Object.assign(b.variable("x", b.types.dynamic), flags))),
    );
    expect(body).toEqual(block([78, 0, 154, 0, 0, ...variable(kind, bits, name("x"))]));
  });

  test("a const variable", () => {
    const { body, name } = withBody((b) =>
      b.block(
        b.declare(Object.assign(b.variable("x", b.types.dynamic, b.constant(null)), { isConst: true })),
      ),
    );
    // Its value ends with an index of the constant table, which may be any.
    const start = block([78, 0, 154, 0, 0, ...variable(163, [2], name("x"), [106])]).slice(0, -1);
    expect(body.slice(0, start.length)).toEqual(start);
  });

  test("a local variable that is moved into a let becomes synthetic", () => {
    const { body, name } = withBody((b, program) => {
      const all: Variable[] = [];
      program.procedure(`${MAIN}#features`).visit({
        Variable: (node) => all.push(node),
      });
      const moved = b.clone(all.find(({ name }) => name === "item"));
      Object.assign(moved, { offset: -1, equalsOffset: -1, type: b.types.dynamic, initializer: b.null() });
      return b.statement(b.node("Let", { variable: moved, body: b.null() }));
    });
    expect(body).toEqual([61, 53, 0, ...variable(157, [1], name("item"), NULL), ...NULL]);
  });

  test("a loop's variable has a declaration around it", () => {
    const { body, name } = withBody((b) =>
      b.node("ForStatement", { variables: [b.variable("i")], body: b.node("EmptyStatement", {}) }),
    );
    expect(body).toEqual([69, 0, 0, 1, 154, 0, 0, ...variable(155, [0], name("i")), 0, 0, EMPTY, 0]);
  });

  test("a while loop and a block expression have a scope", () => {
    const { body } = withBody((b) => b.while(b.blockExpression([], false), []));
    expect(body).toEqual([67, 0, 0, ...[82, 0, 0, 0, 42, 0, 0], ...block(), 0]);
  });

  test("a catch variable is given a name", () => {
    const { body, name } = withBody((b) => {
      const clause = b.node("Catch", {
        guard: b.types.dynamic,
        exception: b.variable(""),
        body: b.block([]),
      });
      return b.node("TryCatch", { body: b.block([]), catches: [clause] });
    });
    const exception = variable(158, SYNTHESIZED, name("#unnamed"));
    expect(body).toEqual([75, 0, ...block(), 0, 1, ...[0, 0, DYNAMIC, 1, ...exception, 0, ...block(), 0]]);
  });

  test("a local function and its parameters", () => {
    const { body, name } = withBody((b) => {
      const { function: node } = b.closure({ parameters: { a: b.types.dynamic }, body: () => [] });
      node.named.push(b.variable("n"));
      return b.block(b.node("FunctionDeclaration", { variable: b.variable("f"), function: node }));
    });
    const parameters = [2, 1, 1, ...variable(159, [0], name("a")), 1, ...variable(160, [0], name("n"))];
    const node = [3, 0, 0, 0, 0, ...[0, 0, 0], ...parameters, 92, 0, 0, 1, ...block(), 0, 0];
    expect(body).toEqual(block([79, 0, ...variable(162, [0], name("f")), 1, ...node]));
  });

  test("a call's result type follows its function type", () => {
    const program = open(bytes);
    const add = program.procedure(`${MAIN}#add`);
    add.function.returnType = program.builder.types.dynamic;
    add.transform({
      InstanceInvocation: (call, b) => ({
        ...call,
        functionType: { ...call.functionType, returnType: b.types.dynamic },
      }),
    });
    const file = Buffer.from(program.write());
    const { start, end } = readProgram(file).procedure(`${MAIN}#add`).function.pendingBody;
    expect(file.subarray(start, end).includes(Buffer.from([DYNAMIC, DYNAMIC]))).toBe(true);
  });
});

test("a member that gains a use of super is flagged", () => {
  const program = open(bytes);
  const flagsOf = (file: Uint8Array) => {
    const member = readProgram(file).procedure(`${MAIN}#Circle.area`);
    return Object.getOwnPropertySymbols(member).map((key) => member[key]);
  };
  const target = program.procedure("dart:core#Object.hashCode").reference;
  const b = program.builder;
  program.procedure(`${MAIN}#Circle.area`).function.body = b.return(
    b.node("SuperPropertyGet", { receiver: b.this(), name: "hashCode", target }),
  );
  expect(flagsOf(bytes)).toEqual([]);
  expect(flagsOf(program.write())).toEqual([1 << 11]);
});

test("what cannot be derived is kept: another kind, other offsets, and flags without a name", () => {
  const { file, start } = withBody((b) =>
    b.block(b.declare(Object.assign(b.variable("x"), { isSynthesized: true }))),
  );
  const statement = start + 5;
  file.set([78, 7, 154, 9, 0, 155], statement);
  expect(file.equals(readProgram(file).write({ reencode: true }))).toBe(true);

  // The flags take four bytes from bit 14 on, so the variable's type moves into the place of its initializer.
  const long = withBody((b) => {
    const node = b.variable("x", b.types.dynamic, null);
    return b.block(b.declare(Object.assign(node, { isSynthesized: true })));
  });
  long.file.set([0xc0, 0, 0x42, 0, ...long.name("x"), 91, 0], long.start + 14);
  const program = open(long.file);
  program.procedure(`${MAIN}#hook`).function.body.offset = 3;
  const written = Buffer.from(program.write());
  expect(written.includes(Buffer.from([157, 0, 0, 0, 0xc0, 0, 0x42, 0]))).toBe(true);
});

test("closure contexts are refused by name", () => {
  const { file, start } = withBody((b) => b.block([]));
  file[start + 3] = 1;
  expect(refusal(() => readProgram(file).write({ reencode: true }))).toMatchObject({
    code: "kernel-format-unsupported",
    message: expect.stringMatching(/#hook was compiled with .* closure contexts/),
  });
});
