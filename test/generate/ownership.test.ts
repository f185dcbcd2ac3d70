import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { root as repository } from "../../scripts/constants.ts";
import { tempDir } from "../support/files.ts";
import { HOLD, observedProject } from "./observed.ts";

function project(script: string, options = {}, cacheDir?: string) {
  const app = observedProject(tempDir(), cacheDir);
  app.write({ "gen.sh": `printf x >> .runs; mkdir -p lib/api\n${script}`, spec: "1" });
  app.configure({ command: ["sh", "gen.sh"], inputs: ["spec"], outputs: ["lib/api/**"], ...options });
  return app;
}

const copyNamedIn = ({ hint }) => readFileSync(/ (\/.*)$/.exec(hint)[1], "utf8");

test("a file that the generator formats or adds to stays a person's, and settles after one run", async () => {
  const app = project(
    `{ sed '/^made/d' lib/api/mine; echo "made $(cat spec) $$"; } > new; mv new lib/api/mine`,
  );
  app.write({ "lib/api/mine": "mine\n" });
  expect((await app.build()).diagnostics).toMatchObject([
    { code: "generator-replaced-file", severity: "info" },
  ]);
  await app.build();
  expect(app.runs()).toBe(1);
  app.write({ spec: "2" });
  expect((await app.build()).diagnostics).toEqual([]);
  expect(app.read("lib/api/mine")).toMatch(/^mine\nmade 2/);
});

test("an edit that the generator overwrites, and a file that it deletes, are kept and named", async () => {
  const app = project("rm -r lib/api; mkdir lib/api; cat spec > lib/api/made");
  await app.build();
  app.write({ "lib/api/made": "edited", "lib/api/mine": "mine" });
  const { lib, diagnostics } = await app.build();
  expect(lib).toEqual({ "lib/api/made": "1" });
  expect(diagnostics.map((each) => [each.severity, copyNamedIn(each)])).toEqual([
    ["warning", "edited"],
    ["warning", "mine"],
  ]);
});

test("a new file that is saved during a run can be had back", async () => {
  const app = project(`cat spec > lib/api/made; ${HOLD}`);
  app.write({ hold: "" });
  const { ended } = app.start();
  await app.reaches("hold", ended);
  app.write({ "lib/api/mine": "mine" });
  app.remove("hold");
  await ended;
  app.write({ spec: "2" });
  const { diagnostics } = await app.build();
  expect(diagnostics).toMatchObject([{ code: "generated-file-removed" }]);
  expect(copyNamedIn(diagnostics[0])).toBe("mine");
});

test("a new file that lacks the comment of the generator's own is a person's", async () => {
  const app = project(`echo "// Generated from $(cat spec)" > lib/api/made.dart; ${HOLD}`);
  app.write({ hold: "" });
  const { ended } = app.start();
  await app.reaches("hold", ended);
  app.write({ "lib/api/mine.dart": "mine" });
  app.remove("hold");
  await ended;
  app.write({ spec: "2" });
  expect((await app.build()).lib).toEqual({
    "lib/api/made.dart": "// Generated from 2\n",
    "lib/api/mine.dart": "mine",
  });
});

test("what is saved over an output during a run that fails is kept and named", async () => {
  const app = project(`echo TODO > lib/api/stub; ${HOLD}; [ $(cat spec) = 1 ]`);
  await app.build();
  app.write({ spec: "2", hold: "" });
  const { ended } = app.start();
  await app.reaches("hold", ended);
  app.write({ "lib/api/stub": "mine" });
  app.remove("hold");
  const { diagnostics } = await ended;
  expect(diagnostics.filter(({ code }) => code === "generator-replaced-file").map(copyNamedIn)).toEqual([
    "mine",
  ]);
});

const STUB = "[ -e lib/api/stub.dart ] || echo TODO > lib/api/stub.dart";

async function fillStubDuringRun(app) {
  app.write({ spec: "2", hold: "" });
  const { ended } = app.start();
  await app.reaches("hold", ended);
  app.write({ "lib/api/stub.dart": "mine" });
  app.remove("hold");
  await ended;
  app.write({ spec: "3" });
}

test("a stub that is filled in during a run stays, if the run's other files have a comment", async () => {
  const app = project(`[ $(cat spec) = 1 ] || echo // Generated > lib/api/made.dart; ${STUB}; ${HOLD}`);
  await app.build();
  await fillStubDuringRun(app);
  expect((await app.build()).lib["lib/api/stub.dart"]).toBe("mine");
});

test("with no comment to tell by, a stub that is filled in during a run is kept for good and named", async () => {
  const app = project(`cat spec > lib/api/made.dart; ${STUB}; ${HOLD}`);
  await app.build();
  await fillStubDuringRun(app);
  const { diagnostics } = await app.build();
  expect(diagnostics).toMatchObject([{ hint: expect.stringContaining("backup/edited") }]);
  expect(copyNamedIn(diagnostics[0])).toBe("mine");
});

test("a generator that leaves the config takes its files along, but for those edited", async () => {
  const app = project("for name in made edited; do cat spec > lib/api/$name; done");
  const listed = app.read("generators.json");
  await app.build();
  app.write({ "lib/api/edited": "mine", "other.config.mjs": app.read("dart-build.config.mjs") });
  app.configure();
  // The generator was never this config's.
  expect((await app.build({ flags: ["--config", "other.config.mjs"] })).lib["lib/api/made"]).toBe("1");

  const { lib, stdout } = await app.build();
  expect(lib).toEqual({ "lib/api/edited": "mine" });
  expect(stdout).toContain("generator-removed");
  expect((await app.build()).stdout).not.toContain("generator-removed");
  app.write({ "generators.json": listed });
  expect((await app.build()).lib["lib/api/made"]).toBe("1");
});

test("a removed generator's files are gone before another generator looks at its inputs", async () => {
  const app = project("cat spec > lib/api/made");
  const index = {
    command: ["sh", "-c", "ls lib/api > lib/index"],
    inputs: ["lib/api"],
    outputs: ["lib/index"],
  };
  app.configure(...JSON.parse(app.read("generators.json")), index);
  expect((await app.build()).lib["lib/index"]).toBe("made\n");
  app.configure(index);
  expect((await app.build()).lib).toEqual({ "lib/index": "" });
});

test("an incremental generator keeps its files until one of its variables changes", async () => {
  const options = { incremental: true, env: { FLAVOR: "$FLAVOR" } };
  const app = project("[ -e lib/api/made ] || echo $FLAVOR $(cat spec) > lib/api/made", options);
  await app.build();
  app.write({ spec: "2" });
  expect((await app.build()).lib).toEqual({ "lib/api/made": "dev 1\n" });
  expect((await app.build({ flavor: "prod" })).lib).toEqual({ "lib/api/made": "prod 2\n" });
});

test("a checkout with the files and no ledger gets the cached result, modes included, and owns the files", async () => {
  const script = `umask 077; cat spec > lib/api/$(cat spec); echo > lib/api/tool; chmod 750 lib/api/tool`;
  const first = project(script);
  await first.build();
  const second = project(script, {}, first.cacheDir);
  second.write({ "lib/api/1": "1" });
  await second.build();
  expect([second.runs(), statSync(join(second.root, "lib/api/tool")).mode & 0o777]).toEqual([0, 0o750]);
  second.write({ spec: "2" });
  expect(Object.keys((await second.build()).lib)).toEqual(["lib/api/2", "lib/api/tool"]);
});

test("a result with a link is not served to another checkout without it", async () => {
  const script = "cat spec > lib/api/made; ln -sf made lib/api/link";
  const first = project(script);
  await first.build();
  const second = project(script, {}, first.cacheDir);
  await second.build();
  expect(readlinkSync(join(second.root, "lib/api/link"))).toBe("made");
});

test("only passed variables reach a generator, and their values are in no key or ledger", async () => {
  const app = project(`echo "$PASSED" | cksum > lib/api/passed; echo "$OTHER" > lib/api/other`, {
    passEnv: ["PASSED"],
  });
  const build = (PASSED, OTHER) => app.build({ env: { PASSED, OTHER }, flags: ["--explain"] });
  const staging = await build("staging-secret", "one");
  expect(staging.lib["lib/api/other"]).toBe("\n");
  await build("staging-secret", "two");
  expect(app.runs()).toBe(1);
  const production = await build("production-secret", "two");
  expect(production.lib["lib/api/passed"]).not.toBe(staging.lib["lib/api/passed"]);
  expect(production.stdout + app.read(".dart_tool/dart_build/generate/ledger.json")).not.toContain("-secret");
});

test("a build that a generator starts does not wait for that generator", async () => {
  const app = project('"$1" "$2" debug --offline --flavor dev --out build/inner', {
    command: ["sh", "gen.sh", process.execPath, join(repository, "dist/cli.js")],
    passEnv: ["DART_SDK", "DART_BUILD_CACHE_DIR"],
  });
  expect((await app.start().ended).diagnostics).toMatchObject([
    { code: "generator-failed", message: expect.stringContaining("generator-nested") },
  ]);
});

test("another flavor waits for a compile, and the same flavor does not", async () => {
  const app = project(`echo $FLAVOR > lib/api/made`, { env: { FLAVOR: "$FLAVOR" }, name: "flavor" });
  app.write({ "hold-compile-prod": "" });
  const prod = app.start({ flavor: "prod" });
  await app.reaches("hold-compile-prod", prod.ended);

  app.configure({
    command: ["sh", "gen.sh"],
    inputs: ["spec"],
    outputs: ["lib/api/**"],
    env: { FLAVOR: "prod" },
    name: "flavor",
  });
  await app.build({ flavor: "like-prod" });
  expect(app.runs()).toBe(1);

  app.configure({
    command: ["sh", "gen.sh"],
    inputs: ["spec"],
    outputs: ["lib/api/**"],
    env: { FLAVOR: "dev" },
    name: "flavor",
  });
  const dev = app.start();
  const locks = join(app.root, ".dart_tool/dart_build/generate/lock");
  await vi.waitUntil(() => readdirSync(locks).some((name) => name.startsWith("writer")), { timeout: 60_000 });
  await Promise.race([dev.ended, delay(500)]);
  app.remove("hold-compile-prod");
  expect([(await prod.ended).lib, (await dev.ended).lib]).toEqual([
    { "lib/api/made": "prod\n" },
    { "lib/api/made": "dev\n" },
  ]);
});
