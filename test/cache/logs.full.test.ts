import { expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { helloProject } from "../support/programs.ts";
import { liveCli } from "../vm/live.ts";

/** The transform blocks until the test has seen its line. The count only ends a build whose test has been killed. */
const CONFIG = `import { existsSync } from "node:fs";
process.on("worker", () => console.log("A thread has started."));
const block = () => {
  for (let turn = 0; turn < 30_000 && !existsSync("seen"); turn++)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
};
export default { plugins: [{ name: "slow", cacheKey: "1", optional: true, apply: ({ hooks }) => hooks.transformKernel.tap("slow", block) }] };
`;

test("a log shows that a transform is alive while it blocks the main thread, and an unchanged build starts no thread", async () => {
  const dir = helloProject({ "dart-build.config.mjs": CONFIG });
  const { child, next, seen } = liveCli(dir, ["debug", "--offline"]);
  try {
    await next(/transforms started\n.* transforms still running after \d+ s\n/s);
  } finally {
    writeTree(dir, { seen: "" });
  }
  expect([(await child).exitCode, seen.stdout]).toEqual([0, expect.stringContaining("A thread")]);

  const { all } = await cli(dir, ["debug", "--offline"]);
  expect(all).toContain("transforms (cached)");
  expect(all).not.toContain("A thread");
});
