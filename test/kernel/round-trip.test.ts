import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readProgram } from "../../src/kernel/index.ts";
import { built } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { sdks } from "../support/sdks.ts";
import { compileApp } from "./support/app.ts";

function expectRoundTrip(bytes: Buffer) {
  expect(bytes.equals(readProgram(bytes).write({ reencode: true }))).toBe(true);
}

describe.each(sdks)("Dart $version: every node is decoded, and encodes to the same bytes", (sdk) => {
  const files = readdirSync(sdk.root, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".dill"),
  );

  test("the SDK has kernel files", () => expect(files.length).toBeGreaterThan(4));

  test.each(files)("%s", (name) => expectRoundTrip(readFileSync(join(sdk.root, name))));

  test.each([
    ["before TFA", "debug", false],
    ["after TFA", "release", true],
  ])("the example %s", async (_, mode, isOptimized) => {
    const { artifact } = await built(copyExample(), [mode, "--until", "kernel"], {
      env: { DART_SDK: sdk.root },
    });
    const bytes = readFileSync(artifact);
    expect(readProgram(bytes).components[0].metadata.includes("vm.inferred-type.metadata")).toBe(isOptimized);
    expectRoundTrip(bytes);
  });

  test("concatenated components, after a visitor has seen each node", async () => {
    const bytes = Buffer.concat([await compileApp(sdk), await compileApp(sdk)]);
    const program = readProgram(bytes);
    let nodes = 0;
    for (const library of program.libraries())
      library.visit({ Expression: () => nodes++, DartType: () => nodes++ });
    expect(nodes).toBeGreaterThan(300);
    expect(program.components).toHaveLength(2);
    expect(bytes.equals(program.write({ reencode: true }))).toBe(true);
  });
});
