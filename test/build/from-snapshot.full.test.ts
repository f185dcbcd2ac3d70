import { expect, test } from "vitest";
import { built, cli, cliJson } from "../support/cli.ts";
import { helloProject } from "../support/programs.ts";

test("a snapshot from elsewhere must have the obfuscation and split debug information that the build asks for", async () => {
  const app = helloProject();
  const release = ["release", "--offline", "--format", "aot"];
  const hidden = ["--obfuscate", "--split-debug-info", "symbols"];
  const made = async (out: string, flags: string[]) =>
    (await built(app, [...release, "--until", "snapshot", "--out", out, ...flags])).artifact;

  const { error } = await cliJson(app, [...release, ...hidden, "--from-snapshot", await made("plain", [])]);
  expect(error).toMatchObject({
    code: "snapshot-options-unused",
    message: expect.stringContaining("without --obfuscate and --split-debug-info"),
  });
  const report = await built(app, [...release, ...hidden, "--from-snapshot", await made("hidden", hidden)]);
  expect(report.diagnostics).toEqual([]);
});

test("a define cannot reach a finished snapshot", async () => {
  const { exitCode, stderr } = await cli(helloProject(), ["release", "--from-snapshot", "App", "-DAPI=live"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("--define")]);
});

test("a release that keeps every name is refused if it was to be obfuscated", async () => {
  const { error } = await cliJson(helloProject(), [
    "release",
    "--offline",
    "--format",
    "kernel",
    "--obfuscate",
  ]);
  expect(error).toMatchObject({ code: "option-invalid", message: expect.stringContaining('"obfuscate"') });
});
