import { expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { tryGenerating } from "./trial.ts";

test.each([1, 2])(
  "random edits, saves, kills and builds lose nothing, and match a clean build (seed %i)",
  async (seed) => {
    expect(await tryGenerating(tempDir(), seed, 24)).toBeGreaterThan(2);
  },
);
