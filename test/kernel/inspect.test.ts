import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { inspectKernel } from "../../src/commands/inspect/kernel.ts";
import { sdk } from "../support/sdks.ts";
import { compileApp, MAIN, SHAPES } from "./support/app.ts";
import { refusal } from "./support/compile.ts";

let bytes: Buffer;
beforeAll(async () => {
  bytes = await compileApp();
});

test("the summary", () => {
  const { text, json } = inspectKernel(bytes, { verify: true });
  expect(json).toMatchObject({
    formatVersion: 130,
    main: `${MAIN}#main`,
    state: "unlinked",
    libraries: [MAIN, SHAPES],
    verified: true,
  });
  expect(text).toMatch(/^format +130 \(Dart 3\.12\)$/m);
  const linked = inspectKernel(Buffer.concat([readFileSync(sdk.platform), bytes]));
  expect(linked.json).toMatchObject({ components: 2, state: "linked" });
});

test("a library is printed as text", () => {
  expect(inspectKernel(bytes, { print: "shapes.dart" }).text).toMatchInlineSnapshot(`
    "library "package:app/shapes.dart";

    abstract class Shape extends Object {
      const Shape.new() : super.new();
      abstract int area();
    }

    mixin Named extends Object {
      String name() {
        return "named";
      }
    }

    int unused() {
      return 0;
    }
    "
  `);
});

test("every library of the platform can be printed", () => {
  const { text } = inspectKernel(readFileSync(sdk.platform), { print: "**" });
  expect(text).toContain("void print(Object? object) {");
  expect(text).not.toMatch(/\[object Object\]|\bundefined[;,)]/);
});

test("a name that is not there gets a suggestion", () => {
  expect(refusal(() => inspectKernel(bytes, { print: "main.dart#ad" }))?.hint).toBe('Did you mean "add"?');
});

test("an unknown format is described, but not read", () => {
  const future = Buffer.from(bytes);
  future.writeUInt32BE(131, 4);
  expect(inspectKernel(future).text).toContain("131 (not supported)");
  expect(refusal(() => inspectKernel(future, { verify: true }))).toMatchObject({
    code: "kernel-format-unsupported",
    message: expect.stringContaining("format 131"),
  });
});
