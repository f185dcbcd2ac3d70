import { readFileSync } from "node:fs";
import { beforeAll, expect, test, vi } from "vitest";
import { LibrarySlot } from "../../src/kernel/binary/library-slot.ts";
import { readProgram } from "../../src/kernel/index.ts";
import { editUsers } from "../../src/kernel/internal.ts";
import { writeAlone } from "../../src/kernel/reuse/own-component.ts";
import { sdks } from "../support/sdks.ts";
import { compile, open, refusal } from "./support/compile.ts";

const MAIN = "package:app/main.dart";
const NATIVE = "package:app/native.dart";
let bytes: Buffer;
beforeAll(async () => {
  bytes = await compile({
    "native.dart": `import 'dart:ffi';
base class Outer extends Struct { external Inner inner; }
sealed class Inner extends Union { @Uint64() external int value; }
abstract class Shape {}
int size() => sizeOf<Outer>();`,
    "main.dart": `import 'native.dart';
T same<T>(T value) => value;
int calls() => same(size());
Object tearsOff() => same<int>;
void takes([int Function(int) f = same]) {}
int other(String text) {
  if (text.isEmpty) return 0;
  return text.length;
}
void main() {}`,
  });
});

test("the compiler's own construction of an abstract struct is no transform's fault, but a new one is", () => {
  const program = open(bytes);
  const b = program.builder;
  program.class(`${NATIVE}#Shape`).addProcedure({ name: "added", body: () => 1 });
  for (const member of program.class(`${NATIVE}#Outer`).procedures)
    member.function.body &&= b.block([b.call("dart:core#print", [1]), member.function.body]);
  expect(program.verify().map(String)).toEqual([NATIVE]);

  const [target] = program.class(`${NATIVE}#Inner`).constructors;
  const made = b.node("ConstructorInvocation", { target: target.reference, arguments: b.arguments([]) });
  program.procedure(`${NATIVE}#size`).function.body = b.block([made, b.return(1)]);
  expect(refusal(() => program.verify())?.message).toContain(
    "#size: It makes an instance of the abstract class",
  );
});

test("in a hot reload, a recompiled call that an earlier edit broke is still refused", () => {
  const first = open(bytes);
  first
    .procedure(`${NATIVE}#size`)
    .function.addParameter("extra", { type: first.builder.types.int, required: true });
  first.procedure(`${MAIN}#calls`).function.body = first.builder.return(1);
  const delta = writeAlone(open(bytes).library(MAIN).slot);
  const program = open(delta, undefined, { earlier: [first.write()], earlierUnedited: [bytes] });
  expect(refusal(() => program.verify())?.message).toContain('lacks the required argument "extra"');
});

test("a hot reload finds the running libraries by URI and by path, and prefers the latest", () => {
  const first = open(bytes);
  first.library(NATIVE).addProcedure({ name: "added", body: () => 1 });
  first.verify();
  const earlier = [bytes, writeAlone(first.library(NATIVE).slot)];
  const { fileUri } = first.library(NATIVE);
  const program = open(writeAlone(open(bytes).library(MAIN).slot), undefined, { earlier });
  program.projectUri = new URL(".", fileUri).href;
  expect(program.procedure("native.dart#added").library).toBe(program.library(NATIVE));
  expect(program.libraries().map(String)).toEqual([MAIN]);
  expect(Object.fromEntries(program.allLibraries("package:**").map((it) => [it.uri, it.isEditable]))).toEqual(
    { [MAIN]: true, [NATIVE]: false },
  );
});

test("the search for uses finds calls and tear-offs, and checks what is put in their place", () => {
  const program = open(bytes);
  const { reference } = program.procedure(`${MAIN}#same`);
  const seen = editUsers(program, "**", [{ name: "same", mayBe: (it) => it === reference }], (member) => {
    member.transform({
      StaticInvocation: ({ target }, b) => (target === reference ? b.string("") : undefined),
    });
    return [member.name];
  });
  expect(seen).toEqual(expect.arrayContaining(["calls", "tearsOff", "takes"]));
  expect(refusal(() => program.verify())?.message).toContain("must be int, but is String");
});

test("the search for uses skips the libraries that do not name the target", () => {
  const unused = { name: "sleep", mayBe: () => true };
  expect(editUsers(open(bytes), "**", [unused], ({ name }) => [name])).toEqual([]);
});

test("a closure spans the lines of the code that is moved into it", () => {
  const program = open(bytes);
  const member = program.procedure(`${MAIN}#other`);
  const { offset, endOffset } = program.builder
    .at(member)
    .closure({ body: () => member.function.body }).function;
  expect([offset, endOffset].map((at) => program.location(member.fileUri, at)?.line)).toEqual([6, 9]);
});

test.each(sdks)("a copied library of Dart $version has the bytes of an encoded one", (sdk) => {
  const program = readProgram(readFileSync(sdk.platform));
  for (const uri of ["dart:convert", "dart:ffi", "dart:async"]) {
    const { slot } = program.library(uri);
    const encoded = new LibrarySlot(slot.component, slot.decodeStored());
    encoded.markEdited();
    const copy = writeAlone(slot);
    expect(copy.equals(writeAlone(encoded)), uri).toBe(true);
    expect(
      readProgram(copy)
        .library(uri)
        .classes.map(({ name }) => name),
    ).toEqual(slot.contents.classes.map(({ name }) => name));
  }
});

test("a hot reload decodes only what it uses of the platform, and each declaration is one object", () => {
  const program = open(writeAlone(open(bytes).library(MAIN).slot), undefined, { earlier: [bytes] });
  const core = program.library("dart:core");
  const decode = vi.spyOn(core.slot, "decodeStored");
  const [list, printer] = [program.class("dart:core#List"), program.procedure("dart:core#print")];
  const filled = program.member("dart:core#List.filled");
  expect([list.superclass.name, printer.function.body.kind]).toEqual(["Object", "Block"]);
  expect(decode).not.toHaveBeenCalled();
  expect([core.classes.includes(list), core.procedures.includes(printer)]).toEqual([true, true]);
  expect([filled.enclosingClass === list, decode.mock.calls.length]).toEqual([true, 1]);
});
