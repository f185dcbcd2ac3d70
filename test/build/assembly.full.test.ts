import { describe, expect, test } from "vitest";
import { built, cliJson, runBuilt } from "../support/cli.ts";
import { has } from "../support/needs.ts";
import { helloProject } from "../support/programs.ts";

describe.runIf(has("cc"))("the assembly route", () => {
  const dir = helloProject({ "dart-build.config.yaml": "plugins: [[aot, { route: assembly }]]" });

  test("gives a library that the runtime loads", async () => {
    const report = await built(dir, ["release", "--offline", "--format", "aot"]);
    expect(report.commands.flatMap(({ argv }) => argv)).toContain("--snapshot_kind=app-aot-assembly");
    expect((await runBuilt(report)).stdout).toBe("hello");
  });

  test("cannot give an executable", async () => {
    expect((await cliJson(dir, ["release", "--offline"])).error.code).toBe("route-unsupported");
  });
});
