import { join } from "node:path";
import type { PackageResult, TestPlan } from "../../commands/test/index.ts";
import type { BuildFlags } from "../build-flags.ts";
import { printStatus } from "./status.ts";
import { showCommand, showPath } from "./text.ts";

/** A longer list is better rerun with `--affected`. */
const MAX_NAMED_SUITES = 20;

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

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
export function printTestSummary(results: readonly PackageResult[], rerunFlags: string): void {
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
  const args = failed.length > MAX_NAMED_SUITES ? ["--affected"] : failed;
  printStatus(`To run the failed suites again: dart-build test ${rerunFlags}${showCommand(args)}`);
}
