import { expect, test } from "vitest";
import { batchesOf } from "../../src/commands/test/execute.ts";
import { JobShares } from "../../src/commands/test/job-shares.ts";
import { reachOf } from "../../src/commands/test/reach.ts";
import { readVerdicts } from "../../src/commands/test/report.ts";
import { PackageConfig } from "../../src/dart/project/package-config.ts";
import { dartProject } from "../support/cli.ts";
import { suite, tested } from "./project.ts";

const app = dartProject({ "test/a_test.dart": suite(""), "lib/a.dart": "" });

test.each([
  [["test/b_test.dart"], "test-not-found"],
  [["lib"], "test-not-found"],
  [["--", "-p", "vm,chrome"], "test-argument-unsupported"],
  [["--", "--compiler=exe"], "test-argument-unsupported"],
  [["--", "test/a_test.dart"], "test-argument-unsupported"],
  [["--coverage", "--affected"], "usage"],
  [["--offline"], "test-runner-missing"],
])("test %j is refused", async (args, code) => {
  const { exitCode, stderr } = await tested(app, args);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`[${code}`)]);
});

const ran = (id: number, path: string, result: string, testCount = 1) => [
  { type: "suite", suite: { id, path } },
  { type: "group", group: { suiteID: id, parentID: null, testCount } },
  { type: "testStart", test: { id: id + 1, suiteID: id } },
  { type: "testDone", testID: id + 1, result, hidden: false },
];
const done = (success: boolean | null) => ({ type: "done", success });
const good = ran(0, "a", "success");

test.each([
  ["a failure spoils its suite alone", [...good, ...ran(2, "/app/b", "failure"), done(false)], ["a", "c"]],
  ["so does an error after the test's end", [...good, { type: "error", testID: 1 }, done(false)], ["b", "c"]],
  ["and a test that never started", [...ran(0, "a", "success", 2), done(true)], ["b", "c"]],
  ["an interrupted run shows nothing", [...good, done(null)], []],
  ["nor does one that was cut short", good, []],
  ["nor a failure of no suite", [...good, done(false)], []],
  ["nor a suite under another name", [...good, ...ran(2, "B", "failure"), done(false)], []],
])("in the runner's report, %s", (_, events, passed) => {
  const report = events.map((event) => JSON.stringify(event)).join("\r\n");
  expect(readVerdicts(report, "/app", ["a", "b", "c"], false).passed).toEqual(passed);
});

test("an interrupted run still shows its failures", () => {
  const report = `${ran(0, "a", "failure")
    .map((event) => JSON.stringify(event))
    .join("\n")}\n{"type":"testSt`;
  expect(readVerdicts(report, "/app", ["a", "b"], false)).toEqual({ passed: [], failed: ["a"] });
});

test("many suites are divided among command lines that cmd.exe takes", () => {
  const suites = Array.from({ length: 400 }, (_, at) => ({
    path: `test/widgets/some_long_name_${at}_test.dart`,
    queries: [""],
  }));
  const batches = batchesOf(suites, 5000);
  expect([batches.length, batches.flat()]).toEqual([4, suites]);
  for (const batch of batches)
    expect(batch.map(({ path }) => ` ^"${path}^"`).join("").length).toBeLessThanOrEqual(5000);
});

test("packages share the jobs by their suites, never take more than there are, and leave them to the last", async () => {
  const shares = new JobShares(4, 15);
  const [large, small, next] = [12, 1, 2].map((suites) => shares.join(suites));
  expect([(await large).claim(12), (await small).claim(1)]).toEqual([3, 1]);
  expect(await Promise.race([next, "waits"])).toBe("waits");
  (await small).release();
  const last = await next;
  (await large).release();
  expect([last.claim(2), last.claim(1)]).toEqual([2, 1]);
});

test("a platform in dart_test.yaml that would be left out is refused", async () => {
  const root = dartProject({ "test/a_test.dart": suite(""), "dart_test.yaml": "platforms: [vm, chrome]" });
  const { exitCode, stderr } = await tested(root, []);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/chrome.*\[test-platform-unsupported/)]);
});

test.each([
  ["import 'helper.dart'; File('test/a.json')", {}],
  ["Directory('test/samples').listSync()", { readsSources: true }],
  ["File('test/samples/a.dart')", { readsSources: true }],
  ["TestProcess.start('dart', [])", { startsPrograms: true }],
  ["join('..', 'shared', name); '../data/$name'", { paths: ["../data/", "../shared"] }],
])("the text %s shows what else a suite uses", (text, more) => {
  const sources = [{ uri: "file:///C:/app/test/a_test.dart", bytes: Buffer.from(text) }];
  const nothing = { readsSources: false, startsPrograms: false, variables: [], paths: [] };
  expect(reachOf(sources, { dependencies: [], packages: new PackageConfig(undefined, []) })).toEqual({
    ...nothing,
    ...more,
  });
});
