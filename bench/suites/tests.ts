import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/constants.ts";
import { type Bench, median, seconds } from "../harness.ts";

const SUITES = 40;
const LINES = 100_000;

/** 40 suites that each run the same 100,000 lines, on the tests' stand-in for the runner. */
export default async function tests(bench: Bench): Promise<void> {
  const app = await bench.checkout(LINES);
  const write = (path: string, text: string): void => writeFileSync(join(app.root, path), text);
  const runner = JSON.stringify(join(root, "test/testing/package"));
  appendFileSync(join(app.root, "pubspec.yaml"), `dev_dependencies:\n  test:\n    path: ${runner}\n`);
  for (const folder of ["lib", "test"]) mkdirSync(join(app.root, folder), { recursive: true });
  write("lib/app.dart", readFileSync(app.entry, "utf8"));
  const edit = (pair: number, version: number): void =>
    write(`lib/own_${pair}.dart`, `String own() => 'version ${version}';\n`);
  const suites = Array.from({ length: SUITES }, (_, index) => {
    edit(index >> 1, 0);
    const path = `test/suite_${index}_test.dart`;
    write(
      path,
      `import 'package:app/app.dart' as app;
import 'package:app/own_${index >> 1}.dart';
import 'package:test/test.dart';

void main() => test('suite ${index}', () => app.main([own()]));
`,
    );
    return path;
  });
  await bench.dart(app.root, ["pub", "get", "--offline"]);

  // Each baseline takes a minute or two, and is itself a sum of 40 runs, so it is timed once.
  const record = (name: string, ours: number, theirs: number): void => {
    const note = `${ours.toFixed(2)} s against ${theirs.toFixed(2)} s`;
    bench.record({ name, value: ours / theirs, unit: "x", limit: 0.2, note });
  };
  const output = join(bench.tempDir(), "suite.dill");
  const stock = await seconds(async () => {
    for (const suite of suites)
      await bench.dart(app.root, ["compile", "kernel", "--no-link-platform", "-o", output, suite]);
  });
  // The runner refuses this argument, so the time is that of the compiles and of the runner's start.
  const cold = await seconds(() =>
    bench.cli(app, ["test", "--", "--no-such-option"]).catch((error) => {
      if (error.exitCode !== 64) throw error;
    }),
  );
  record(`compiling ${SUITES} suites, cold`, cold, stock);

  edit(0, 1);
  const all = await seconds(() => bench.cli(app, ["test"]));
  const affected: number[] = [];
  for (let round = 1; round <= Math.min(bench.rounds, 3); round++) {
    edit(0, 1 + round);
    const run = async (): Promise<void> => {
      const { stderr } = await bench.cli(app, ["test", "--affected"]);
      if (!stderr.includes(`Skipped ${SUITES - 2} of ${SUITES}`)) throw new Error(stderr);
    };
    affected.push(await seconds(run));
  }
  record("test --affected, after an edit that two suites import", median(affected), all);
}
