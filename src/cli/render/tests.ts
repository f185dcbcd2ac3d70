import { join } from "node:path";
import type { PackageResult, TestPlan } from "../../commands/test/index.ts";
import type { BuildEvent } from "../../core/events.ts";
import type { BuildFlags } from "../build-flags.ts";
import { isQuiet, lineReporter } from "./reporter.ts";
import { printStatus } from "./status.ts";
import { showCommand, showPath } from "./text.ts";

/** A longer list is better rerun with `--affected`. */
const MAX_NAMED_SUITES = 20;

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** On a terminal, the first two would flash by for each suite, and the runner shows its own progress. */
const ONLY_IN_A_LOG = /^(frontend$|transforms$|tests of )/;

/** Each suite has a pass of its own, so only `--verbose` lists the cache hits. */
export function stepPrinter(flags: BuildFlags): (event: BuildEvent) => void {
  const reporter = lineReporter(flags);
  const isLog = !process.stderr.isTTY || Boolean(process.env.CI);
  const shown = new Set<number>();
  const isNews = (event: BuildEvent): boolean => {
    if (event.type === "step-end") return shown.delete(event.id);
    if (event.type !== "step-start" || event.cached) return false;
    if (isLog || !ONLY_IN_A_LOG.test(event.name)) shown.add(event.id);
    return shown.has(event.id);
  };
  return (event) => {
    if (event.type === "diagnostic" || isQuiet(flags)) return;
    if (flags.verbose || flags.explain || isNews(event)) reporter.onEvent(event);
  };
}

/** Each flag has a space after it. The value of a define is a secret, so it is left for the user to fill in. */
export function showRerunFlags({ config, flavor, define = [], defineFromFile = [] }: BuildFlags): string {
  const flags = [
    ...(config ? ["--config", config] : []),
    ...(flavor ? ["--flavor", flavor] : []),
    ...defineFromFile.flatMap((file) => ["--define-from-file", file]),
    ...define.map((each) => `-D${each.split("=")[0]}=...`),
  ];
  return flags.length > 0 ? `${showCommand(flags)} ` : "";
}

export function printTestPlan({ root, suites, skipped }: TestPlan, affected: boolean): void {
  if (root !== process.cwd()) printStatus(`Testing ${showPath(root)}`);
  if (affected || skipped > 0)
    printStatus(`Skipped ${skipped} of ${count(suites, "suite")} as passed and unchanged.`);
}

/** Each runner has summed up its own package, so one package gets no more than the command that reruns its failures. */
export function printTestSummary(
  results: readonly PackageResult[],
  rerunFlags: string,
  runnerArgs: readonly string[],
): void {
  const sum = (pick: (result: PackageResult) => number): number =>
    results.reduce((total, each) => total + pick(each), 0);
  const failed = results.flatMap(({ root, failed }) => failed.map((path) => showPath(join(root, path))));
  if (results.length > 1) {
    const [suites, passed, skipped] = [
      sum((each) => each.suites),
      sum((each) => each.passed),
      sum((each) => each.skipped),
    ];
    const parts = [
      [passed, "passed"],
      [failed.length, "failed"],
      [skipped, "skipped as unchanged"],
      [suites - passed - failed.length - skipped, "did not run"],
    ].flatMap(([number, what]) => (number ? `${number} ${what}` : []));
    printStatus(`Of ${count(suites, "suite")} in ${results.length} packages, ${parts.join(", ")}.`);
  }
  if (failed.length === 0) return;
  const suites = failed.length > MAX_NAMED_SUITES ? ["--affected"] : failed;
  const args = runnerArgs.length > 0 ? [...suites, "--", ...runnerArgs] : suites;
  printStatus(`To run the failed suites again: dart-build test ${rerunFlags}${showCommand(args)}`);
}
