import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { built, runBuilt, testEnv } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { writeTree } from "../support/files.ts";
import { sha256 } from "../support/programs.ts";
import { sdks } from "../support/sdks.ts";

describe.each(sdks)("the example on Dart $version", (sdk) => {
  const app = copyExample();
  const options = { env: { DART_SDK: sdk.root } };
  const journeys = [[], ["Airfield", "Lighthouse"], ["Nowhere", "Harbour"]];
  const outcome = ({ stdout, stderr, exitCode }) => ({ stdout, stderr, exitCode });
  let expected: ReturnType<typeof outcome>[];

  beforeAll(async () => {
    const dart = (...args) =>
      execa(sdk.dart, ["--suppress-analytics", ...args], { cwd: app, env: testEnv, reject: false });
    await dart("pub", "get", "--offline");
    expected = [];
    for (const args of journeys) expected.push(outcome(await dart("run", "bin/route_planner.dart", ...args)));
    expect(expected[0].stdout).toContain("Harbour to Observatory in 33 minutes");
    expect(expected[2].exitCode).toBe(64);
  });

  async function expectSameAsDartRun(report) {
    for (const [index, args] of journeys.entries())
      expect(outcome(await runBuilt(report, args))).toEqual(expected[index]);
  }

  test("an executable behaves as dart run does, and its manifest describes it", async () => {
    const report = await built(app, ["release"], options);
    await expectSameAsDartRun(report);
    expect(report.targets[0].command).toEqual([report.artifact]);

    const text = readFileSync(join(report.targets[0].directory, "manifest.json"), "utf8");
    expect(text).not.toContain(app);
    expect(JSON.parse(text)).toMatchObject({
      version: 1,
      mode: "release",
      buildId: expect.stringMatching(/^[0-9a-f]{32}$/),
      tools: { dart: sdk.version },
      files: [
        {
          path: "route_planner",
          sha256: sha256(readFileSync(report.artifact)),
          bytes: statSync(report.artifact).size,
        },
      ],
    });
  });

  test("so does an AOT snapshot", async () => {
    const report = await built(app, ["release", "--format", "aot"], options);
    expect(report.targets[0].command).toEqual([sdk.runtime, report.artifact]);
    await expectSameAsDartRun(report);
  });

  test("so does a debug kernel, whose asserts are on", async () => {
    await expectSameAsDartRun(await built(app, ["debug"], options));
    const failing = await runBuilt(await built(app, ["debug", "-DCHANGE_MINUTES=-1"], options));
    expect(failing.stderr).toContain("A cost cannot be negative.");
  });

  test("so does the executable that dart compile writes, as on macOS and Windows", async () => {
    writeTree(app, { "other.json": '{ "exeWriter": "dart-compile" }' });
    const report = await built(app, ["release", "--config", "other.json"], options);
    expect(report.ran).toContain("dart compile exe");
    await expectSameAsDartRun(report);
  });
});
