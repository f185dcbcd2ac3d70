import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { type Builder, constantValue, print, type Variable } from "../../src/kernel/index.ts";
import { sdks } from "../support/sdks.ts";
import { compileApp, MAIN } from "./support/app.ts";
import { compile, open, runInBoth } from "./support/compile.ts";

/** The edges of the format's short and long forms, among any others. */
const int = fc.oneof(
  fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  fc
    .constantFrom(3n, 4n, 5n, 127n, 128n, 16383n, 16384n, 2n ** 30n - 1n, 2n ** 30n)
    .chain((n) => fc.constantFrom(n, -n)),
);
const codeUnits = fc.oneof(
  fc.nat(0xffff),
  fc.integer({ min: 0xd800, max: 0xdfff }),
  fc.constantFrom(0, 0xfeff, 0xfffd),
);
const text = fc.array(codeUnits).map((units) => String.fromCharCode(...units));

/** An integer expression with nested scopes. A variable is a number, counted among those in scope. */
const { term } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 7, depthSize: "xlarge" },
    fc.oneof(fc.tuple(fc.constant("int"), int), fc.tuple(fc.constant("get"), fc.nat(40))),
    fc.tuple(fc.constantFrom("add", "let", "closure", "break", "wide"), tie("term"), tie("term")),
    fc.tuple(fc.constantFrom("add", "let", "closure", "break", "wide"), tie("term"), tie("term")),
  ),
}));

/** The expression, and the value that it must have. */
function build(b: Builder, [kind, first, second], scope: [Variable, bigint][] = []) {
  if (kind === "int") return [b.int(first), first];
  if (kind === "get") {
    const [variable, value] = scope[first % scope.length] ?? [0, 0n];
    return [b.value(variable), value];
  }
  const { int } = b.types;
  const [left, leftValue] = build(b, first, scope);
  let value: bigint;
  const inner = (...variables: Variable[]) => {
    const built = build(b, second, [...scope, ...variables.map((variable) => [variable, leftValue])]);
    value = built[1];
    return built[0];
  };
  if (kind === "add")
    return [b.as(b.invoke(left, "+", [inner()]), int), BigInt.asIntN(64, leftValue + value)];
  if (kind === "let") return [b.let(left, inner), value];
  if (kind === "closure")
    return [
      b.callValue(b.closure({ parameters: { x: int }, returns: int, body: ({ x }) => inner(x) }), [left]),
      value,
    ];
  const result = b.variable("", int, left);
  // Past eight variables, a use takes its long form.
  const copies = Array.from({ length: kind === "wide" ? 9 : 0 }, () => b.variable("", int, result));
  const rest = b.labeled((end) => [b.set(result, inner(...copies)), b.break(end), b.set(result, 0)]);
  return [
    b.blockExpression([...[result, ...copies].map((variable) => b.declare(variable)), rest], result),
    value,
  ];
}

describe.each(sdks)("Dart $version", (sdk) => {
  const seed = 127;
  let empty: Buffer;
  let app: Buffer;
  beforeAll(async () => {
    empty = await compile({ "main.dart": "void main() {}" }, sdk);
    app = await compileApp(sdk);
  });

  /** Gives the bytes, after checking that they hold the same code and are what the encoder would write again. */
  function withMain(body: (b: Builder) => unknown) {
    const program = open(empty, sdk);
    program.main.function.body = program.builder.block(body(program.builder));
    const bytes = program.write();
    expect(print(open(bytes, sdk).main)).toBe(print(program.main));
    expect(Buffer.compare(open(bytes, sdk).write({ reencode: true }), bytes)).toBe(0);
    return bytes;
  }

  test("any int, double or string is read back, as a literal and as a constant", () => {
    const lists = [int, fc.double(), text].map((item) => fc.array(item, { minLength: 40, maxLength: 40 }));
    const property = fc.property(...lists, (ints, doubles, texts) => {
      const bytes = withMain((b) => [
        ...[...ints, ...texts].flatMap((value) => [b.value(value), b.constant(value)]),
        ...doubles.flatMap((value) => [b.double(value), b.constant(b.constants.double(value))]),
      ]);
      const read = open(bytes, sdk).main.function.body.statements.map(({ expression }) =>
        expression.constant ? expression.constant.value : expression.value,
      );
      expect(read).toEqual([...ints, ...texts, ...doubles].flatMap((value) => [value, value]));
    });
    fc.assert(property, { seed, numRuns: 15 });
  });

  test("random programs compute what they should, in the VM and compiled", async () => {
    const values: string[] = [];
    const strings = fc.sample(text, { seed, numRuns: 30 });
    const bytes = withMain((b) => [
      ...fc.sample(term, { seed, numRuns: 80 }).map((tree) => {
        const [expression, value] = build(b, tree);
        values.push(String(value));
        return b.call("dart:core#print", [expression]);
      }),
      ...strings.map((value) => b.call("dart:core#print", [b.property(value, "codeUnits")])),
    ]);
    const units = strings.map(
      (value) =>
        `[${value
          .split("")
          .map((unit) => unit.charCodeAt(0))
          .join(", ")}]`,
    );
    expect(await runInBoth(bytes, sdk)).toEqual([...values, ...units]);
  });

  test("any run of edits, each written and read again, changes the edited functions and no others", () => {
    const functions = open(app, sdk)
      .members()
      .filter((member) => member.function?.body)
      .map(String);
    const textsOf = (bytes: Uint8Array) => functions.map((path) => print(open(bytes, sdk).member(path)));
    const rounds = fc.array(fc.subarray(functions, { maxLength: 3 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(rounds, term, (edits, tree) => {
      let bytes: Uint8Array = app;
      for (const paths of edits) {
        const program = open(bytes, sdk);
        const b = program.builder;
        for (const { function: node } of paths.map((path) => program.member(path)))
          node.body = b.block([build(b, tree)[0], node.body]);
        const expected = functions.map((path) => print(program.member(path)));
        bytes = program.write();
        expect(textsOf(bytes)).toEqual(expected);
        expect(Buffer.compare(open(bytes, sdk).write({ reencode: true }), bytes)).toBe(0);
      }
      const note = open(bytes, sdk).member(`${MAIN}#add`).annotation(`${MAIN}#Note`);
      expect(constantValue(note)).toMatchObject({ tags: ["a", "b"] });
    });
    fc.assert(property, { seed, numRuns: 15 });
  });
});
