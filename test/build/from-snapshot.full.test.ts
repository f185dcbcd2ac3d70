import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { built, cliJson } from "../support/cli.ts";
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

test("a snapshot from elsewhere must have been made with the build's defines", async () => {
  const app = helloProject();
  const release = ["release", "--offline", "--format", "aot"];
  const made = await built(app, [
    ...release,
    "--until",
    "snapshot",
    "--out",
    "half",
    "-DAPI=staging",
    "-DB=1",
  ]);
  const record = join(dirname(made.artifact), "defines.json");
  expect(readFileSync(record, "utf8")).not.toContain("staging");
  const finish = (...flags: string[]) =>
    cliJson(app, [...release, "--from-snapshot", made.artifact, ...flags]);

  expect(await finish("-DAPI=staging")).toMatchObject({ exitCode: 0, diagnostics: [] });
  expect((await finish("-DAPI=live", "-DB=1")).error).toMatchObject({
    code: "snapshot-options-unused",
    message: expect.stringMatching(/value of API\.$/),
  });
  rmSync(record);
  expect((await finish("-DAPI=live")).diagnostics).toMatchObject([{ code: "snapshot-defines-unchecked" }]);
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
