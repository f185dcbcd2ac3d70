import { beforeAll, expect, test } from "vitest";
import { print, readProgram } from "../../src/kernel/index.ts";
import { writeAlone } from "../../src/kernel/reuse/own-component.ts";
import { compileWithPart, PART, runOnVm } from "./format-support.ts";
import { MAIN } from "./support/app.ts";
import { open, refusal } from "./support/compile.ts";
import { convert } from "./support/convert.ts";

let original: Buffer;
let bytes: Buffer;
beforeAll(async () => {
  original = await compileWithPart();
  bytes = convert(original, 141);
});

/** The file that is stored after the URI of the library's one part. Both indexes take a byte in so small a program. */
function storedPartFile(file: Uint8Array) {
  const { component, span } = readProgram(file).library(MAIN).slot;
  // One part, without annotations.
  const at = component.bytes.indexOf(Uint8Array.of(1, 0, component.strings.find(PART)), span.start);
  expect(at).toBeGreaterThan(span.start);
  return component.sources.get(component.bytes[at + 3]).fileUri;
}

test("a part stores its file, which does not show in the tree", () => {
  const text = (file: Buffer) => readProgram(file).libraries().map(print);
  const partsOf = (file: Buffer) => readProgram(file).library(MAIN).parts.map(Object.entries);
  expect(storedPartFile(bytes)).toMatch(/^file:.*\/greeting\.dart$/);
  expect(text(bytes)).toEqual(text(original));
  expect(partsOf(bytes)).toEqual(partsOf(original));
  expect(bytes.equals(readProgram(bytes).write({ reencode: true }))).toBe(true);
  expect(original.equals(convert(bytes, 130))).toBe(true);
});

test("an edit keeps the part's file, also in a component of its own, and runs", async () => {
  const program = open(bytes);
  program.library(MAIN).transform({ StringLiteral: (_, b) => b.string("edited") });
  const written = program.write();
  expect(storedPartFile(written)).toBe(storedPartFile(bytes));
  expect(storedPartFile(writeAlone(program.library(MAIN).slot))).toBe(storedPartFile(bytes));
  expect(await runOnVm(convert(written, 130))).toBe("edited");
});

test.each([
  [138, 141],
  [141, 138],
])("a library with a part, in format %i but labelled %i, is refused", (layout, label) => {
  const file = convert(original, layout);
  file.writeUInt32BE(label, 4);
  expect(refusal(() => print(readProgram(file).library(MAIN)))?.code).toBe("kernel-corrupt");
});

test.each([139, 140])("format %i, of a prerelease, is not even tried", (version) => {
  const file = convert(original, version);
  expect(refusal(() => readProgram(file, { tryNewerFormat: true }))?.code).toBe("kernel-format-unsupported");
});
