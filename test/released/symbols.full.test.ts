import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { built, cliJson } from "../support/cli.ts";
import { has } from "../support/needs.ts";
import { digestsUnder, helloProject } from "../support/programs.ts";
import { copyOf, fixture } from "./fixture.ts";

/** The earlier build was linked from assembly, so only the note beside its symbols has its id. */
const BUILDS = [
  { id: "c4d3de379b6e3f76", name: "earlier", error: "EarlierError" },
  { id: "a964ca5ff92684fb", name: "latest", error: "LatestError" },
];

const crashOf = (id: string) => `Instance of 'aa'
build_id: '${id}'
isolate_instructions: 7000, vm_instructions: 6000
    #00 abs 0000000000007001 _kDartIsolateSnapshotInstructions+0x1
`;

async function expectToReadCrashes(symbols: string) {
  for (const { id, name, error } of BUILDS) {
    expect(await cliJson(symbols, ["symbolize", "--symbols", "."], { input: crashOf(id) })).toMatchObject({
      exitCode: 0,
      diagnostics: [],
      text: expect.stringContaining(`Instance of '${error}'`),
      traces: [{ buildId: id, frames: [{ function: name, line: 4 }] }],
    });
  }
}

describe.runIf(has("llvm-symbolizer"))("released symbols", () => {
  test("restore the frames and names of the latest build and of an earlier one", async () => {
    await expectToReadCrashes(copyOf("symbols"));
  });

  test("are all kept when today's build takes their place", async () => {
    const app = helloProject();
    const symbols = copyOf("symbols", join(app, "symbols"));
    await built(app, ["release", "--offline", "--obfuscate", "--split-debug-info", "symbols"]);
    const [before, after] = [digestsUnder(fixture("symbols")), digestsUnder(symbols)];
    expect(after["app.linux-x64.symbols"]).not.toBe(before["app.linux-x64.symbols"]);
    expect(Object.values(after)).toEqual(expect.arrayContaining(Object.values(before)));
    await expectToReadCrashes(symbols);
  });
});
