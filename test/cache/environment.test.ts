import { expect, test } from "vitest";
import { build } from "../../src/index.ts";
import { testEnv } from "../support/cli.ts";
import { helloProject } from "../support/programs.ts";

const PRINT = "console.log(JSON.stringify([process.env.NAMED, process.env.OTHER, 'PATH' in process.env]))";
const cwd = helloProject({
  "probe.mjs": `export default ({ reads, ...settings }) => ({
    name: "probe",
    apply: ({ hooks }) =>
      hooks.run.tapPromise("probe", async (build) => {
        const call = { tool: "node", command: process.execPath, args: ["-e", ${JSON.stringify(PRINT)}] };
        const run = async (step) => reads ? build.options.env[reads] : JSON.parse((await step.exec(call)).stdout);
        build.describe("seen", await build.step({ name: "probe", ...settings, run }));
      }),
  });`,
});

/** What a step's tool sees, and whether the step was cached. */
async function seenBy(settings, variables) {
  const plugins = [["./probe.mjs", settings]];
  const env = { ...process.env, ...testEnv, ...variables };
  const { targets, steps } = await build({ cwd, env, mode: "debug", offline: true, plugins });
  return [targets[0].details.seen, steps.find(({ name }) => name === "probe").cached];
}

test("a cached step's tools see the machine's variables and those that it names, which are in its key", async () => {
  const passEnv = ["NAMED"];
  expect(await seenBy({ passEnv }, { NAMED: "a", OTHER: "x" })).toEqual([["a", null, true], false]);
  expect(await seenBy({ passEnv }, { NAMED: "a", OTHER: "y" })).toEqual([["a", null, true], true]);
  expect(await seenBy({ passEnv }, { NAMED: "b" })).toEqual([["b", null, true], false]);
});

test("a step that is never cached sees all, unless it names some", async () => {
  const variables = { NAMED: "a", OTHER: "x" };
  expect(await seenBy({ cache: false }, variables)).toEqual([["a", "x", true], false]);
  expect(await seenBy({ cache: false, passEnv: [] }, variables)).toEqual([[null, null, true], false]);
});
