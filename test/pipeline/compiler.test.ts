import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { type BuildResult, build, createBuilder, definePlugin } from "../../src/index.ts";
import { testEnv } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { childrenOf } from "../support/processes.ts";
import { helloProject, printing } from "../support/programs.ts";

const inProject = (cwd: string) =>
  ({ cwd, mode: "debug", offline: true, env: { ...process.env, ...testEnv } }) as const;
const output = async ({ targets: [{ command }] }: BuildResult) =>
  (await execa(command[0], command.slice(1))).stdout;
const starts = ({ commands }: BuildResult) => commands.filter(({ step }) => step === "frontend").length;
const compilers = () => childrenOf(process.pid).filter(({ command }) => command.includes("frontend_server"));

/** Makes the compiler's first `count` processes end at once, with an option that it does not know. */
function crashing(count: number) {
  let left = count;
  return definePlugin({
    name: "crashing",
    apply: ({ hooks }) =>
      hooks.toolArgs.tap("crashing", (args, tool) =>
        tool === "frontend_server" && left-- > 0 ? ["--no-such-option", ...args] : args,
      ),
  });
}

test.each([
  ["a single build", "tool-failed", build],
  ["a builder", "compiler-died", (options) => inBuilder(options)],
  ["a hot builder", "compiler-died", (options) => inBuilder({ ...options, hot: true })],
])("%s recovers from one crash of the compiler, and reports a second", async (_, code, run) => {
  const options = { ...inProject(helloProject()), cache: false };
  const result = await run({ ...options, plugins: [crashing(1)] });
  expect([starts(result), await output(result)]).toEqual([2, "hello"]);
  await expect(run({ ...options, plugins: [crashing(2)] })).rejects.toMatchObject({
    code,
    message: expect.stringContaining("no-such-option"),
  });
});

function inBuilder(options) {
  const builder = createBuilder(options);
  return builder.build().finally(() => builder.close());
}

test("a builder keeps its compiler through edits that are saved as a pass starts, and replaces one that was killed", async () => {
  const app = helloProject();
  let word = 0;
  const edit = () => writeTree(app, { "bin/app.dart": printing(`'word ${word}'`) });
  const editor = definePlugin({
    name: "editor",
    apply: ({ hooks }) => hooks.run.tap("editor", () => void (word > 0 && edit())),
  });
  const builder = createBuilder({ ...inProject(app), plugins: [editor] });
  onTestFinished(() => builder.close());
  await build(inProject(app));
  await builder.build();

  const counts: number[] = [];
  for (word = 1; word <= 6; word++) counts.push(starts(await builder.build()));
  expect(counts).toEqual([1, 0, 0, 0, 0, 0]);

  process.kill(compilers()[0].pid, "SIGKILL");
  const result = await builder.build();
  expect([starts(result), await output(result)]).toEqual([1, "word 7"]);
});
