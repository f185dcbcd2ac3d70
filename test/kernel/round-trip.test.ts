import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { readProgram } from "../../src/kernel/index.ts";
import { sdks } from "../support/sdks.ts";

describe.each(sdks)("Dart $version", (sdk) => {
  const folder = dirname(sdk.platform);
  const files = readdirSync(folder).filter((name) => name.endsWith(".dill"));

  test.each(files)("%s is the same after every node is decoded and encoded", (name) => {
    const bytes = readFileSync(join(folder, name));
    expect(bytes.equals(readProgram(bytes).write({ reencode: true }))).toBe(true);
  });
});
