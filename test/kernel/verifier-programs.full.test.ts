import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Hunt, seedsFrom } from "../../bench/hunt/hunt.ts";
import { vmToolchain } from "../../bench/hunt/vm.ts";
import { print, readProgram } from "../../src/kernel/index.ts";
import { Rules } from "../../src/kernel/verify/rules.ts";
import { shapeFaults } from "../../src/kernel/verify/shape.ts";
import { tempDir } from "../support/files.ts";
import { sdk, sdks } from "../support/sdks.ts";
import { compile, fixture, open } from "./support/compile.ts";

test("random edits that pass the verifier crash neither the VM nor compiled code", async () => {
  const hunt = await Hunt.start(vmToolchain(sdk, tempDir()), 4);
  await hunt.batch(seedsFrom(0));
  expect(hunt.result).toMatchObject({ run: 36, findings: [] });
  expect(hunt.result.refused).toBeGreaterThan(10);
});

test("the rules hold for the whole platform, but for what dart:ffi lowers", () => {
  const program = readProgram(readFileSync(sdk.platform));
  const rules = new Rules(program);
  const faults = program
    .allLibraries()
    .flatMap((library) => [...shapeFaults(library), ...rules.faultsIn(library)]);
  // A class's own sealed supertype counts only when it is new, and then the edit is compared with the original.
  const unexplained = faults.filter(({ message }) => !/dart:ffi#Native|subtype of the sealed/.test(message));
  expect(unexplained.map(({ owner, message }) => `${owner}: ${message}`)).toEqual([]);
});

test.each(sdks)("unusual code of Dart $version is accepted after an edit of every function", async (each) => {
  const files = { "main.dart": fixture("unusual.dart"), "shapes.dart": fixture("shapes.dart") };
  const program = open(await compile(files, each), each);
  const edited = program.members().flatMap((member) => {
    if (member.kind === "Field" || !member.function.body || member.isExternal) return [];
    const b = program.builder.at(member);
    member.function.body = b.tryFinally(
      b.clone(member.function.body),
      b.call("dart:core#print", [member.name]),
    );
    return [member];
  });
  const before = edited.map(print);
  program.verify();
  expect(edited.length).toBeGreaterThan(80);
  expect(edited.map(print)).toEqual(before);
});
