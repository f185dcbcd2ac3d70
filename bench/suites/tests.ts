import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/constants.ts";
import { type Bench, median, seconds } from "../harness.ts";

const SUITES = 40;
const LINES = 100_000;
/** Each stock compile does the same work, so a few of them stand for all. */
const STOCK_COMPILES = 10;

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

  const output = join(bench.tempDir(), "suite.dill");
  const stock = await seconds(async () => {
    for (const suite of suites.slice(0, STOCK_COMPILES))
      await bench.dart(app.root, ["compile", "kernel", "--no-link-platform", "-o", output, suite]);
  }).then((time) => (time * SUITES) / STOCK_COMPILES);
  const cold: number[] = [];
  for (let round = 0; round < Math.min(bench.rounds, 2); round++) {
    rmSync(app.cacheDir, { recursive: true, force: true });
    // The runner refuses this argument, so the time is the compiles' and the runner's start.
    const compileAll = (): Promise<unknown> =>
      bench.cli(app, ["test", "--", "--no-such-option"]).catch((error) => {
        if (error.exitCode !== 64) throw error;
      });
    cold.push(await seconds(compileAll));
  }
  bench.record({
    name: "compiling 40 suites, cold",
    value: median(cold) / stock,
    unit: "x",
    limit: 0.2,
    note: `${median(cold).toFixed(2)} s against ${stock.toFixed(2)} s, from ${STOCK_COMPILES} compiles`,
  });

  await bench.cli(app, ["test"]);
  let version = 0;
  const afterEdit = (...flags: string[]): Promise<{ stderr: string }> => {
    edit(7, ++version);
    return bench.cli(app, ["test", ...flags]);
  };
  const { ratio, note } = await bench.paired({
    rounds: Math.min(bench.rounds, 2),
    baseline: () => afterEdit(),
    async ours() {
      const { stderr } = await afterEdit("--affected");
      if (!stderr.includes(`Skipped ${SUITES - 2} of ${SUITES}`)) throw new Error(stderr);
    },
  });
  bench.record({
    name: "test --affected, after an edit that two suites import",
    value: ratio,
    unit: "x",
    limit: 0.2,
    note,
  });
}
