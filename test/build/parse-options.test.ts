import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import * as z3 from "zod/v3";
import { root } from "../../scripts/constants.ts";
import { parseOptions } from "../../src/core/plugin.ts";
import { built, cliJson } from "../support/cli.ts";
import { helloProject } from "../support/programs.ts";

function problemOf(schema, options) {
  try {
    parseOptions("mine", schema, options);
  } catch (error) {
    return error.diagnostic;
  }
}

describe.each([
  ["Valibot", v.strictObject({ rules: v.optional(v.array(v.object({ level: v.number() })), []) })],
  ["Zod 3", z3.strictObject({ rules: z3.array(z3.object({ level: z3.number() })).default([]) })],
  ["Zod 4", z.strictObject({ rules: z.array(z.object({ level: z.number() })).default([]) })],
])("a schema of %s", (_, schema) => {
  test("gives its output, also for no options", () => {
    expect(parseOptions("mine", schema, { rules: [{ level: 1 }] })).toEqual({ rules: [{ level: 1 }] });
    expect(parseOptions("mine", schema, undefined)).toEqual({ rules: [] });
  });

  test("names the plugin and the wrong key", () => {
    expect(problemOf(schema, { rules: [{ level: "high" }] })).toMatchObject({
      code: "plugin-options-invalid",
      message: expect.stringMatching(
        /^Options of plugin "mine": "rules\[0\]\.level" is not valid\. .*number/,
      ),
    });
    expect(problemOf(schema, { rule: [] }).message).toMatch(/["']rule["']/);
  });
});

test("a schema may be a function", () => {
  const schema = Object.assign(() => {}, { "~standard": { validate: () => ({ value: 0 }) } });
  expect(parseOptions("mine", schema, {})).toBe(0);
});

test.each([
  [v.objectAsync({}), "asynchronous"],
  [z.object({}).refine(async () => true), "asynchronous"],
  [{ "~standard": { validate: () => Promise.reject(new Error("Unheard.")) } }, "asynchronous"],
  [{ level: z.number() }, "not a Standard Schema"],
  [undefined, "not a Standard Schema"],
])("a schema that cannot be used is refused (%#)", (schema, reason) => {
  expect(problemOf(schema, {}).message).toContain(reason);
});

describe("the manual's plugin, in a project with no node_modules", () => {
  const [plugin] = /^\/\/ tool\/banner\.ts\n.*?(?=```)/ms.exec(
    readFileSync(join(root, "docs/api.md"), "utf8"),
  );
  const project = (source: string, options: object, files = {}) =>
    helloProject({
      "tool/banner.ts": source,
      "dart-build.config.json": JSON.stringify({ plugins: [["./tool/banner.ts", options]] }),
      ...files,
    });

  test("builds", async () => {
    const { artifact } = await built(project(plugin, { text: "Hi" }), ["debug", "--offline"]);
    expect(readFileSync(join(dirname(artifact), "banner.txt"), "utf8")).toBe("Hi");
  });

  test.each(['* as z from "zod"', '{ z } from "zod"', 'z from "zod"', '* as z from "zod/mini"'])(
    "corrects a misspelt key, with import %s",
    async (clause) => {
      const source = plugin.replace('* as z from "zod"', clause).replace('.default("Hello")', "");
      const { error } = await cliJson(project(source, { txet: "Hi" }), ["debug", "--offline"]);
      expect(error).toMatchObject({ code: "plugin-options-invalid", hint: 'Did you mean "text"?' });
    },
  );

  test("gets the project's own Zod once there is one", async () => {
    const own = { "node_modules/zod/index.js": 'throw new Error("The installed one.");' };
    const { error } = await cliJson(project(plugin, {}, own), ["debug", "--offline"]);
    expect(error.message).toContain("The installed one.");
  });
});
