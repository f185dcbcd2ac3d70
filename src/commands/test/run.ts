import { join } from "node:path";
import { BuildFailure } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { DartRunner } from "./dart.ts";
import { FlutterRunner } from "./flutter.ts";
import { NO_TESTS_RAN, runPackage, type WatchState } from "./package-run.ts";
import type { TestRequest } from "./request.ts";
import type { Runner } from "./runner.ts";
import { readRunnerSettings } from "./runner-settings.ts";
import { findSuites, type Selection, selectPackages } from "./suites.ts";

/** Runs every package's tests, even after a failure. Gives the first status that is not 0. */
export async function runTests(request: TestRequest, watch?: WatchState): Promise<number> {
  const statuses: number[] = [];
  for (const [root, named] of selectPackages(process.cwd(), request.paths)) {
    request.options.signal?.throwIfAborted();
    const status = await testPackage(root, named, request, watch);
    if (status !== undefined) statuses.push(status);
  }
  if (statuses.length === 0) {
    throw new UsageError({
      code: "test-not-found",
      message: "There are no tests here.",
      hint: "A suite is a file in test/ whose name ends in _test.dart, unless dart_test.yaml says otherwise.",
    });
  }
  // A filter need not match in every package.
  const counted = statuses.filter((status) => status !== NO_TESTS_RAN);
  return counted.length === 0 ? NO_TESTS_RAN : (counted.find((status) => status !== 0) ?? 0);
}

/** Gives a package's exit status, or undefined if it has no suites. Each package has a builder and a runner of its own. */
async function testPackage(
  root: string,
  named: readonly Selection[],
  request: TestRequest,
  watch: WatchState | undefined,
): Promise<number | undefined> {
  const state = watch ?? { passed: new Map(), track: () => undefined };
  const isFlutter = isInFlutterProject(root);
  const settings = readRunnerSettings(root, request.runnerArgs, isFlutter);
  for (const file of [join(root, "pubspec.yaml"), ...settings.files]) state.track(file);
  const suites = findSuites(root, named, settings, state.track);
  if (suites.length === 0) return undefined;
  try {
    // Flutter compiles the suites itself, so another compile is only good for skipping some.
    if (isFlutter && !request.affected && !watch) {
      request.onPlan({ root, suites: suites.length, skipped: 0 });
      return await new FlutterRunner(root, request).runNamed(named, request.runnerArgs);
    }
    const runnerIn = (dir: string): Runner =>
      isFlutter ? new FlutterRunner(root, request) : new DartRunner(root, dir, settings, request);
    return await runPackage({ root, suites, settings, runnerIn }, request, state);
  } catch (error) {
    if (!(error instanceof BuildFailure) || request.options.signal?.aborted) throw error;
    return error.exitCode;
  }
}
