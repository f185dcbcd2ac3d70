import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fingerprint, status } from "../../system/files/status.ts";
import { readText } from "../../system/files/text.ts";
import type { JobShare } from "./job-shares.ts";
import { readVerdicts, type Verdicts } from "./report.ts";
import type { Runner } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import type { Selection, Suite } from "./suites.ts";

/** The runner's status if its filters left no test. */
export const NO_TESTS_RAN = 79;
const WRONG_USAGE = 64;

/** Each path has a space before it and, on Windows, escaped quotation marks around it. */
const PATH_OVERHEAD = 5;

export interface Execution {
  readonly root: string;
  /** A scratch folder. */
  readonly dir: string;
  readonly runner: Runner;
  readonly settings: RunnerSettings;
  /** Decides how many suites run at once, unless the user has told the runner. */
  readonly share: JobShare | undefined;
  readonly coverage?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface Executed extends Verdicts {
  readonly exitCode: number;
  readonly coverage: string;
}

/** The first status that is not 0. A filter need not match in every run. */
export function combineStatuses(statuses: readonly number[]): number {
  const counted = statuses.filter((each) => each !== NO_TESTS_RAN);
  return counted.length === 0 ? NO_TESTS_RAN : (counted.find((each) => each !== 0) ?? 0);
}

/** Has the runner run the suites, in as few commands as will hold their paths. */
export async function execute(suites: readonly Suite[], execution: Execution): Promise<Executed> {
  const runs: Executed[] = [];
  for (const batch of batchesOf(suites, execution.runner.maxPathsLength)) {
    const named = batch.flatMap(({ path, queries }) => queries.map((query) => ({ path, query })));
    const run = await executeNamed(named, batch, execution);
    runs.push(run);
    if (execution.signal?.aborted || (execution.settings.failFast && run.exitCode === 1)) break;
  }
  return {
    exitCode: combineStatuses(runs.map(({ exitCode }) => exitCode)),
    passed: runs.flatMap(({ passed }) => passed),
    failed: runs.flatMap(({ failed }) => failed),
    coverage: runs.map(({ coverage }) => coverage).join(""),
  };
}

/** One command, which names files or folders that hold the `suites`. */
export async function executeNamed(
  named: readonly Selection[],
  suites: readonly Suite[],
  { root, dir, runner, settings, share, coverage, signal }: Execution,
): Promise<Executed> {
  const report = settings.reports.json ?? join(dir, "report.json");
  const lcov = settings.coveragePath ?? join(dir, "lcov.info");
  const args = [
    ...(settings.reports.json || settings.hasFileReporter ? [] : [`--file-reporter=json:${report}`]),
    ...(share && !settings.hasConcurrency ? [`--concurrency=${share.claim(suites.length)}`] : []),
    ...settings.args,
  ];
  mkdirSync(dir, { recursive: true });
  const [readReport, readLcov] = [report, lcov].map(readIfWritten) as [() => string, () => string];
  const exitCode = await runner.run(named, args, coverage ? lcov : undefined);

  const paths = suites.map(({ path }) => path);
  const text = readReport();
  const shown = readVerdicts(text, root, paths, settings.failFast);
  // Only a runner that ignores the request for a report is taken at its word: a test that calls `exit(0)` gives that status too.
  const isTakenAtItsWord = exitCode === 0 && !text && !settings.hasFileReporter;
  const isConsistent = exitCode === 0 || (exitCode === 1 && shown.passed.length < paths.length);
  const passed = !isConsistent || signal?.aborted ? [] : isTakenAtItsWord ? paths : shown.passed;
  // If the runner has crashed, or left no report, any suite may be the cause.
  const hasFailed = ![0, NO_TESTS_RAN, WRONG_USAGE].includes(exitCode) && !signal?.aborted;
  const isUnexplained = hasFailed && (exitCode !== 1 || shown.failed.length === 0);
  const failed = isUnexplained ? paths.filter((path) => !passed.includes(path)) : shown.failed;
  return { exitCode, passed, failed, coverage: readLcov() };
}

/** Gives a function that reads the file, unless it is still as it was. */
function readIfWritten(path: string): () => string {
  const before = fingerprint(status(path));
  return () => (status(path)?.isFile() && fingerprint(status(path)) !== before ? readText(path) : "");
}

export function batchesOf(suites: readonly Suite[], maxLength: number): Suite[][] {
  const batches: Suite[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const suite of suites) {
    const length = suite.queries.reduce(
      (sum, query) => sum + suite.path.length + query.length + PATH_OVERHEAD,
      0,
    );
    if (used + length > maxLength) {
      batches.push([]);
      used = 0;
    }
    batches.at(-1)?.push(suite);
    used += length;
  }
  return batches;
}
