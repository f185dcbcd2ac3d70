import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Hunt, seedsFrom } from "../../bench/hunt/hunt.ts";
import { readProgram } from "../../src/kernel/index.ts";
import { ruleFaults } from "../../src/kernel/verify/rules.ts";
import { shapeFaults } from "../../src/kernel/verify/shape.ts";
import { Typing } from "../../src/kernel/verify/typing.ts";
import { tempDir } from "../support/files.ts";
import { sdk, sdks } from "../support/sdks.ts";

test("random edits that pass the verifier crash neither the VM nor compiled code", async () => {
  const hunt = await Hunt.start(sdk, tempDir(), 4);
  await hunt.batch(seedsFrom(0));
  expect(hunt.result).toMatchObject({ run: 36, findings: [] });
  expect(hunt.result.refused).toBeGreaterThan(10);
});

test.each(sdks)("the rules hold for the platform of Dart $version, but for what dart:ffi lowers", (each) => {
  const program = readProgram(readFileSync(each.platform));
  const typing = new Typing(program.builder.types);
  const faults = program
    .allLibraries()
    .flatMap((library) => [...shapeFaults(library), ...ruleFaults(library, typing)]);
  // A class's own sealed supertype counts only when it is new, and then the edit is compared with the original.
  const unexplained = faults.filter(({ message }) => !/dart:ffi#Native|subtype of the sealed/.test(message));
  expect(unexplained.map(({ owner, message }) => `${owner}: ${message}`)).toEqual([]);
  expect(faults.every(({ isInferred }) => isInferred)).toBe(true);
});
