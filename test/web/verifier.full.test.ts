import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { Hunt, seedsFrom } from "../../bench/hunt/hunt.ts";
import { webToolchain } from "../../bench/hunt/web.ts";
import { type Builder, isLowered, print, readProgram } from "../../src/kernel/index.ts";
import { built } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { configWith } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";
import { fixture } from "../transforms/support/projects.ts";
import { browser } from "./support.ts";

const dir = fixture("lowered", configWith('hooks.transformKernel.tap("mine", () => {});'));

const BOTH_REFUSE: [string, (b: Builder) => unknown][] = [
  [
    "cannot compile the late",
    (b) => b.declare(Object.assign(b.variable("x", b.types.int, 1), { isLate: true })),
  ],
  [
    "cannot tear off",
    (b) => b.constant({ kind: "ConstructorTearOffConstant", target: b.new("dart:core#Object").target }),
  ],
  [
    "An element of a set must be int",
    (b) => b.node("SetLiteral", { elementType: b.types.int, elements: [b.string("")] }),
  ],
];
const forIn = (b: Builder) =>
  b.node("ForInStatement", {
    variable: b.variable("x", b.types.int),
    iterable: b.list(b.types.string, []),
    body: b.block([]),
  });
const REFUSED = {
  js: [
    ...BOTH_REFUSE,
    ["What a loop runs over must be", forIn],
    ["a jump out of an expression", (b) => b.blockExpression(b.return(), null)],
  ],
  wasm: [
    ...BOTH_REFUSE,
    ["cannot compile a ForInStatement", forIn],
    ["cannot compile an async* function", (b) => b.closure({ async: "async*", body: () => [] })],
    ["in the head of a loop", (b) => b.closure({ async: "async", body: () => b.while(b.await(false), []) })],
  ],
} as const;

describe.each(["js", "wasm"] as const)("for dart2%s", (format) => {
  let kernel: Buffer;
  beforeAll(async () => {
    const { artifact } = await built(dir, ["debug", "--target", `web-${format}`, "--until", "kernel"]);
    kernel = readFileSync(artifact);
  });

  test("what the front end lowers is accepted after an edit of every function", () => {
    const program = readProgram(kernel);
    const edited = program.members().flatMap((member) => {
      if (member.kind === "Field" || !member.function.body || member.isExternal) return [];
      const b = program.builder.at(member);
      member.function.body = b.tryFinally(
        b.clone(member.function.body),
        b.call("dart:core#print", [member.name]),
      );
      return [member];
    });
    const written = edited.filter((member) => !isLowered(member));
    const before = written.map(print);
    program.verify();
    expect([program.backend, edited.length > 25]).toEqual([`dart2${format}`, true]);
    expect(written.map(print)).toEqual(before);
  });

  if (format === "wasm") {
    test("a forwarder needs a target", () => {
      const program = readProgram(kernel);
      program.main.stubKind = "abstractForwarder";
      expect(() => program.verify()).toThrow("has no stubTarget");
    });

    test("a value in the place of an awaited one is checked", () => {
      const program = readProgram(kernel);
      const lengths = program.procedure("package:app/code.dart#lengths");
      lengths.transform({ AsExpression: (node, b) => ({ ...node, operand: b.value(2.5) }) });
      program.verify();
      expect(print(lengths)).not.toContain("(2.5 as dynamic).length");
    });

    test("a try whose state has another type gets new state", () => {
      const program = readProgram(kernel);
      program.procedure("package:app/code.dart#guarded").visit({
        Variable(node, b) {
          if (node.name === "" && print(node.type) === "int") node.type = b.types.nullable(node.type);
        },
      });
      expect(print(readProgram(program.write()).procedure("package:app/code.dart#guarded"))).toMatch(
        /int\? #t.*int #t\d+ = 0/s,
      );
    });
  }

  test.each(REFUSED[format])("%s", (message, make) => {
    const program = readProgram(kernel);
    const { main, builder: b } = program;
    main.function.body = b.block(make(b));
    expect(() => program.verify()).toThrow(message);
  });

  test.runIf(has("chromium"))(
    "random edits that pass the verifier crash neither the compiler nor Chromium",
    async () => {
      const hunt = await Hunt.start(webToolchain(`dart2${format}`, sdk, tempDir(), await browser()), 3);
      await hunt.batch(seedsFrom(0));
      expect(hunt.result).toMatchObject({ run: 27, findings: [] });
    },
  );
});
