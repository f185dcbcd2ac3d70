import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { emitDeclarations } from "../../scripts/emit-types.ts";
import { cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { olderSdk } from "../support/sdks.ts";
import { follow } from "./follow.ts";

test("the guide to transforms works from an empty folder, with the oldest Dart", async () => {
  expect(await follow("docs/transforms.md", tempDir(), { DART_SDK: olderSdk.root })).toBe(3);
});

test("getting started works from an empty folder", async () => {
  const overrides = { dependency_overrides: { test: { path: join(root, "test/testing/package") } } };
  const dir = tempDir({ "pubspec_overrides.yaml": JSON.stringify(overrides) });
  expect(await follow("docs/getting-started.md", dir)).toBe(3);
});

test("the guide to a workspace works", async () => {
  expect(await follow("docs/guides/workspace.md", tempDir())).toBe(1);
});

test.runIf(has("llvm-symbolizer"))("the guide to Docker works, but for Docker", async () => {
  expect(await follow("docs/guides/docker.md", tempDir())).toBe(2);
});

test.runIf(has("actionlint"))("the guide to CI has a valid workflow and config", async () => {
  const dir = tempDir();
  await follow("docs/guides/ci.md", dir);
  expect(await execa("actionlint", [".github/workflows/ci.yml"], { cwd: dir })).toMatchObject({ stdout: "" });
  expect(
    (await cli(dir, ["cache", "stats"], { env: { DART_BUILD_REMOTE_CACHE_UPLOAD: "false" } })).exitCode,
  ).toBe(0);
});

test("the guide to a plugin works, and an editor finds the types", async () => {
  const dir = tempDir();
  expect(await follow("docs/guides/plugin.md", dir)).toBe(2);
  // The tests' set-up bundles the code, but not its types.
  emitDeclarations(join(root, "dist/types"));
  const check = async () =>
    (await execa("tsc", ["-p", dir], { cwd: root, preferLocal: true, reject: false })).stdout;
  expect(await check()).toBe("");
  writeTree(dir, {
    "tool/wrong.ts": 'import type { Build } from "dart-build";\nexport type A = Build["emitt"];',
  });
  expect(await check()).toContain("'emitt' does not exist");
});
