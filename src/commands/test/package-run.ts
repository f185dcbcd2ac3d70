import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BuildFailure } from "../../builds.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile, posixRelative } from "../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { passedSuites } from "./report.ts";
import type { TestRequest } from "./request.ts";
import type { Runner } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import { type BuiltSuite, SuiteBuilder } from "./suite-builder.ts";
import { hasTestOn, type Suite } from "./suites.ts";

/** The runner's status if its filters left no test. */
export const NO_TESTS_RAN = 79;

/** What a watch carries from one run to the next. */
export interface WatchState {
  /** The key with which each suite, by its absolute path, last passed or was skipped. */
  readonly passed: Map<string, string>;
  track(path: string, generated?: boolean): void;
}

export interface TestedPackage {
  readonly root: string;
  readonly suites: readonly Suite[];
  readonly settings: RunnerSettings;
  /** @param dir An empty folder, which lasts until the runner has ended. */
  runnerIn(dir: string): Runner;
}

/** Compiles a package's suites, and hands those that must run to its runner. Gives the exit status. */
export async function runPackage(
  { root, suites, settings, runnerIn }: TestedPackage,
  request: TestRequest,
  { passed, track }: WatchState,
): Promise<number> {
  const scratch = createScratch(tmpdir(), "dart-build-suites-");
  const reportFile = join(scratch, "report.json");
  const runner = runnerIn(join(scratch, "kernels"));
  const builder = new SuiteBuilder({
    ...{ root, runner, settings, track },
    options: request.options,
    skips: ({ path }, key, hasPassed) =>
      settings.runsKernels &&
      (passed.get(join(root, path)) === key || (request.affected === true && hasPassed())),
  });
  const report = withoutDuplicates(request.onDiagnostic);
  try {
    const built: BuiltSuite[] = [];
    for (const suite of suites) {
      const one = await builder.build(suite);
      built.push(one);
      // Such a suite may not be meant for the VM. Only the runner can tell, and it has the errors.
      if (one.compiled || !hasTestOn(join(root, one.path))) report(one.diagnostics);
    }
    const due = built.filter(({ skipped }) => !skipped);
    request.onPlan({ root, suites: built.length, skipped: built.length - due.length });
    if (due.length === 0) return 0;

    const failures = due.filter(({ compiled }) => !compiled);
    await builder.addPlaceholders(new Map(failures.map((one) => [one.path, whyNotCompiled(root, one)])));
    const reporter = settings.hasFileReporter ? [] : [`--file-reporter=json:${reportFile}`];
    const status = await runner.run(due, [...reporter, ...settings.args]);
    request.options.signal?.throwIfAborted();

    const paths = due.map(({ path }) => path);
    const text = isFile(reportFile) && status <= 1 ? readFileSync(reportFile, "utf8") : "";
    // The tests that a filter asks for may all be in the skipped suites.
    const clean = status === 0 || (status === NO_TESTS_RAN && due.length < built.length);
    const names = clean && !text ? paths : passedSuites(text, root, paths, settings.failFast);
    const good: BuiltSuite[] = [];
    for (const one of due.filter(({ path }) => names.includes(path))) {
      // A runner that compiles for itself may have seen a later edit.
      const again = runner.take ? undefined : await builder.build({ path: one.path, queries: one.queries });
      if (!again || (again.compiled && again.key === one.key)) good.push(one);
    }
    for (const path of paths) passed.delete(join(root, path));
    for (const { path, key } of good) passed.set(join(root, path), key);
    report(await builder.record(good));
    return clean ? 0 : status;
  } catch (error) {
    if (error instanceof BuildFailure && !request.options.signal?.aborted) report(error.result.diagnostics);
    throw error;
  } finally {
    await builder.close();
    removeScratch(scratch);
  }
}

/** Suites share most of their code, and so their messages. */
function withoutDuplicates(
  listener: (diagnostic: Diagnostic) => void,
): (diagnostics: readonly Diagnostic[]) => void {
  const seen = new Set<string>();
  return (diagnostics) => {
    for (const diagnostic of diagnostics) {
      const name = JSON.stringify([diagnostic.message, diagnostic.location]);
      if (!seen.has(name)) listener(diagnostic);
      seen.add(name);
    }
  };
}

function whyNotCompiled(root: string, { diagnostics }: BuiltSuite): string {
  const lines = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ location, message }) => {
      const place = location && [posixRelative(root, location.file), location.line, location.column];
      return place ? `${place.filter(Boolean).join(":")}: ${message}` : message;
    });
  return ["It did not compile.", ...lines].join("\n");
}
