import { describe, expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { history, type Knob } from "./incremental/program.ts";
import { BACK_ENDS, tryEdits } from "./incremental/trial.ts";

/** Edits of the second library, which the third imports. */
const turning = (...knobs: Knob[]) => knobs.map((knob) => ({ library: 1, knob, by: 0 }));
const elsewhere = [{ library: 3, knob: "body", by: 0 } as const];

// SEED=n tries another history.
const seed = Number(process.env.SEED ?? 1);

describe.each(BACK_ENDS)("a cached build equals a clean one: %s", (backEnd) => {
  test("when an empty part gains code, even some builds after it was last read", async () => {
    const rounds = [elsewhere, turning("partDeclares"), turning("partDeclares"), turning("mixinHome")];
    expect(await tryEdits(tempDir(), backEnd, turning("hasPart"), rounds)).toMatchObject({ builds: 4 });
  });
});

test("so it does when fields change places, or an empty part is deleted", async () => {
  const rounds = [turning("order"), turning("hasPart"), [{ library: 1, knob: "broken", by: 2 } as const]];
  expect(await tryEdits(tempDir(), "release", [], rounds)).toMatchObject({ builds: 3 });
});

test(`and after random edits (seed ${seed})`, async () => {
  const { first, rounds } = history(seed, 10);
  expect((await tryEdits(tempDir(), "release", first, rounds)).builds).toBeGreaterThan(5);
});

test("an ordinary edit starts from the previous compile, even beside an empty part", async () => {
  const rounds = [turning("body"), turning("constant", "extra"), turning("extra", "extra"), elsewhere];
  expect(await tryEdits(tempDir(), "release", turning("hasPart"), rounds)).toMatchObject({
    compiles: 5,
    fromState: 4,
  });
});

test("a builder's releases keep one compiler, until declarations change places", async () => {
  const rounds = [turning("mixinBody"), turning("constant"), turning("order"), turning("constructorBody")];
  expect(await tryEdits(tempDir(), "kept", [], rounds)).toMatchObject({ builds: 4, starts: 2 });
});

test("and a compile error is reported as in any build, and mended by the next edit", async () => {
  const rounds = [turning("broken"), [{ library: 1, knob: "broken", by: 2 } as const], turning("body")];
  expect(await tryEdits(tempDir(), "kept", [], rounds)).toMatchObject({ builds: 3 });
});
