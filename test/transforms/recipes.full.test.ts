import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { definePlugin } from "../../src/index.ts";
import { runSnippet } from "../../src/testing.ts";
import { built, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";

async function runRecipe(name: string, mode: string) {
  const cwd = tempDir();
  cpSync(join(root, "examples", name), cwd, {
    recursive: true,
    filter: (path) => !/\.dart_tool|\/build$/.test(path),
  });
  const report = await built(cwd, [mode]);
  expect(report.diagnostics.filter(({ severity }) => severity !== "info")).toEqual([]);
  const { stdout, exitCode } = await runBuilt(report, [], { cwd } as object);
  expect(exitCode).toBe(0);
  return { cwd, lines: String(stdout).split("\n") };
}

test("tap analytics reports a tap, and leaves disabled buttons and other callbacks alone", async () => {
  const { lines } = await runRecipe("tap-analytics", "debug");
  expect(lines).toEqual([
    "analytics: Button.onPressed bin/tap_analytics.dart:4",
    "paid",
    "disabled: true",
    "tab 2",
  ]);
});

test("line coverage counts each line, in machine code", async () => {
  const { cwd, lines } = await runRecipe("line-coverage", "release");
  expect(lines).toEqual(["750"]);
  const counts = { 2: 1, 3: 1, 4: 3, 6: 1, 7: 0, 9: 1, 12: 0 };
  const records = Object.entries(counts).map((pair) => `DA:${pair}`);
  expect(readFileSync(join(cwd, "lcov.info"), "utf8").split("\n")).toEqual([
    "SF:lib/prices.dart",
    ...records,
    "end_of_record",
    "",
  ]);
});

test("toJson is added, or fills in one that only throws", async () => {
  const { lines } = await runRecipe("to-json", "debug");
  expect(lines).toEqual(["(id, items)", '{"id":7,"items":[{"name":"tea","cents":300}]}']);
});

const env = { ...process.env, ...testEnv };
const shouting = (name: string) =>
  definePlugin({
    name: "shouting",
    apply({ hooks }) {
      hooks.transformKernel.tap("shouting", (program) => {
        program.main?.is(name);
        for (const library of program.libraries())
          library.transform({ StringLiteral: ({ value }, b) => b.string(value.toUpperCase()) });
      });
    },
  });

test("runSnippet gives a transformed program's output, its text, and the build's warnings", async () => {
  const { lines, kernel, diagnostics } = await runSnippet(
    "import 'package:app/word.dart';\nvoid main(List<String> args) { print(word); print(args); }",
    {
      plugins: [shouting("dart:core#prnt")],
      files: { "lib/word.dart": "final word = 'hello';" },
      args: ["as is"],
      env,
    },
  );
  expect(lines).toEqual(["HELLO", "[as is]"]);
  expect(kernel).toContain('"HELLO"');
  expect(diagnostics.map(({ code }) => code)).toEqual(["transform-no-match", "transform-applied"]);
});

test.each([
  ["does not compile", "void main() => nothing();", "nothing"],
  ["throws", "void main() => throw 'oops';", "OOPS"],
])("runSnippet rejects if the program %s", async (_, source, text) => {
  await expect(runSnippet(source, { plugins: [shouting("dart:core#print")], env })).rejects.toThrow(text);
});
