import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, definePlugin } from "../../src/index.ts";
import { testEnv } from "../support/cli.ts";
import { helloProject } from "../support/programs.ts";

test("verify and done get the build id that the manifest has", async () => {
  const ids: string[] = [];
  const plugin = definePlugin({
    name: "uploader",
    apply({ hooks }) {
      hooks.verify.tap("uploader", ({ buildId }) => void ids.push(buildId));
      hooks.done.tap("uploader", ([{ buildId }]) => void ids.push(buildId));
    },
  });
  const env = { ...process.env, ...testEnv };
  const { targets } = await build({ cwd: helloProject(), offline: true, env, plugins: [plugin] });
  const { buildId } = JSON.parse(readFileSync(join(targets[0].directory, "manifest.json"), "utf8"));
  expect(buildId).toMatch(/^[0-9a-f]{32}$/);
  expect(ids).toEqual([buildId, buildId]);
});
