import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOOKS_PAGE, withHookTable } from "../../scripts/hook-table.ts";

const page = readFileSync(HOOKS_PAGE, "utf8");

test('the table of hooks is the one that "npm run docs" writes', () => {
  expect(withHookTable(page)).toBe(page);
});

test("a new hook changes the table, and needs a comment", () => {
  const source = (comment: string) =>
    `export interface Hooks { ${comment} readonly pick: Waterfall<string | undefined, [count: number]> }`;
  expect(withHookTable(page, source("/**\n * Picks\n * one.\n */")).replace(/ +/g, " ")).toContain(
    "| `pick` | Picks one. | **`string \\| undefined`**, `count: number` | |",
  );
  expect(() => withHookTable(page, source(""))).toThrow("pick needs a doc comment");
});
