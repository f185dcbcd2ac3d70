import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeInterfaces } from "../../scripts/doc-comments.ts";
import { describeHooks } from "../../scripts/hook-reference.ts";
import { PLUGIN_REFERENCE, pluginReference } from "../../scripts/plugin-reference.ts";
import { createHooks, Stage } from "../../src/core/hooks.ts";

const page = readFileSync(PLUGIN_REFERENCE, "utf8");

test('the plugin reference is the one that "npm run docs" writes', () => {
  expect(pluginReference()).toBe(page);
});

test("it has every hook and stage", () => {
  const entries = [
    ...Object.keys(createHooks()).map((name) => `### ${name}\n`),
    ...Object.keys(Stage).map((name) => `- \`Stage.${name}\``),
  ];
  expect(entries.filter((entry) => !page.includes(entry))).toEqual([]);
});

test("a member needs a comment, and an internal one is left out", () => {
  const source = "interface A {\n/** Counts. */ readonly n: number;\n/** @internal */ hidden(): void }";
  expect(describeInterfaces(source, ["A"])).toEqual(["### A\n\n- `n: number` Counts."]);
  expect(() => describeInterfaces("interface A { n: number }", ["A"])).toThrow("needs a doc comment for n");
});

test("a hook needs a comment, and shows what a tap gets", () => {
  const source = (comment: string) =>
    `export interface Hooks { ${comment} readonly pick: Waterfall<string | undefined, [count: number]> }`;
  expect(describeHooks(source("/**\n * Picks\n * one.\n */"))).toEqual([
    "### pick\n\nPicks one.\n\n- A tap gets `(value: string | undefined, count: number)`, and may return a new value.",
  ]);
  expect(() => describeHooks(source(""))).toThrow("pick needs a doc comment");
});
