import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeInterfaces, PLUGIN_REFERENCE, pluginReference } from "../../scripts/plugin-reference.ts";

test('the plugin reference is the one that "npm run docs" writes', () => {
  expect(pluginReference()).toBe(readFileSync(PLUGIN_REFERENCE, "utf8"));
});

test("a member needs a comment, and an internal one is left out", () => {
  const source = "interface A {\n/** Counts. */ readonly n: number;\n/** @internal */ hidden(): void }";
  expect(describeInterfaces(source, ["A"])).toEqual(["## A\n\n- `n: number` Counts."]);
  expect(() => describeInterfaces("interface A { n: number }", ["A"])).toThrow("needs a doc comment for n");
});
