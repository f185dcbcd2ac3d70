import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { built, runBuilt } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { olderSdk } from "../support/sdks.ts";
import { AROUND, INSTRUMENT, REPLACEMENTS, widgetsProject } from "../transforms/support/programs.ts";
import { byName, configure, fixture } from "../transforms/support/projects.ts";
import { BOTH, printedInBrowser } from "./support.ts";

/** Builds for the VM, JavaScript and Wasm, and requires that all three print the same. Gives those lines. */
async function printedByAll(cwd: string, args: string[] = [], options = {}) {
  const [mode = "debug", ...rest] = args;
  const { stdout } = await runBuilt(await built(cwd, ["debug", ...rest], options), [], { cwd } as object);
  const report = join(cwd, "lcov.info");
  const expected = `${stdout}${existsSync(report) ? `\n${readFileSync(report, "utf8")}` : ""}`.split("\n");
  const { targets } = await built(cwd, [mode, ...BOTH, ...rest], options);
  expect(targets).toHaveLength(2);
  for (const { target, artifact } of targets)
    expect.soft(await printedInBrowser(artifact, expected.length), target).toEqual(expected);
  return expected;
}

const lowered = () =>
  configure(fixture("lowered"), [
    "./tool/edit.ts",
    [
      "instrument",
      { match: { library: "lib/code.dart" }, enter: "lib/log.dart#enter", exit: "lib/log.dart#exit" },
    ],
    ["hide-strings", { library: "lib/code.dart" }],
  ]);

describe.runIf(has("chromium"))("the VM, JavaScript and Wasm print the same", () => {
  test.each([
    ["instrument", () => configure(fixture("instrument"), INSTRUMENT)],
    ["around", () => configure(fixture("around"), AROUND)],
    [
      "replace-calls",
      () =>
        configure(
          fixture("replace-calls"),
          REPLACEMENTS.map((rule) => ["replace-calls", rule]),
        ),
    ],
    [
      "hide-strings",
      () => configure(fixture("hide-strings"), [["hide-strings", { library: "lib/secrets.dart" }]]),
    ],
  ])("with %s", async (_, project) => {
    expect((await printedByAll(project(), ["debug", "-DTOKEN=token"])).length).toBeGreaterThan(5);
  });

  test("with track-creation, in a release, whose kernel for Wasm holds no source text", async () => {
    const lines = await printedByAll(configure(widgetsProject(), ["track-creation"]), ["release"]);
    expect(byName(lines)).toMatchObject({ "const local": "app.dart:48:17 Text", "tear-off": "null" });
  });

  test.each(["tap-analytics", "line-coverage", "to-json"])("with the recipe %s", async (name) => {
    const dir = tempDir();
    cpSync(join(root, "examples", name), dir, {
      recursive: true,
      filter: (path) => !/\.dart_tool|\/build$|lcov/.test(path),
    });
    expect((await printedByAll(dir)).length).toBeGreaterThan(1);
  });

  test("with edits of what the web's front ends lower, in a release", async () => {
    expect(byName(await printedByAll(lowered(), ["release"]))).toMatchObject({
      lazy: ">count <count =2",
      "not listened to": "=false",
      stream: ">sum >stream >constant <constant closed <stream <sum =27",
      constructors: expect.stringContaining("=[[1, 5, 8], 21, 0]"),
      unassigned: ">unassigned <unassigned !",
    });
  });

  test(`with those edits and Dart ${olderSdk.version}`, async () => {
    await printedByAll(lowered(), ["debug"], { env: { DART_SDK: olderSdk.root } });
  });
});
