/** `dart-build test`: compiles each suite in a pass of the pipeline, and leaves the running to Dart's or Flutter's runner. */
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { BuildFailure } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { fingerprint, status as statusAt } from "../../system/files/status.ts";
import { isGenerated } from "../../system/watch/file-states.ts";
import { DartRunner } from "./dart.ts";
import { FlutterRunner } from "./flutter.ts";
import { type Memory, NO_TESTS_RAN, runPackage } from "./package-run.ts";
import type { TestRequest } from "./request.ts";
import type { Runner } from "./runner.ts";
import { readRunnerSettings } from "./runner-settings.ts";
import { findSuites, selectPackages } from "./suites.ts";

export type { TestPlan, TestRequest } from "./request.ts";

/** Runs every package's tests, even after a failure. Gives the first status that is not 0. */
export async function runTests(request: TestRequest, watching?: Memory): Promise<number> {
  const memory = watching ?? { passed: new Map(), track: () => undefined };
  const statuses: number[] = [];
  for (const [root, named] of selectPackages(process.cwd(), request.paths)) {
    request.options.signal?.throwIfAborted();
    const isFlutter = isInFlutterProject(root);
    const settings = readRunnerSettings(root, request.runnerArgs, isFlutter);
    for (const file of [join(root, "pubspec.yaml"), ...settings.files]) memory.track(file);
    const suites = findSuites(root, named, settings, memory.track);
    if (suites.length === 0) continue;
    try {
      // Flutter compiles the suites itself, so another compile is only good for skipping some.
      if (isFlutter && !request.affected && !watching) {
        request.onPlan({ root, suites: suites.length, skipped: 0 });
        statuses.push(await new FlutterRunner(root, request).runNamed(named, request.runnerArgs));
        continue;
      }
      const runnerIn = (dir: string): Runner =>
        isFlutter ? new FlutterRunner(root, request) : new DartRunner(root, dir, settings, request);
      statuses.push(await runPackage({ root, suites, settings, runnerIn }, request, memory));
    } catch (error) {
      if (!(error instanceof BuildFailure) || request.options.signal?.aborted) throw error;
      statuses.push(error.exitCode);
    }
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

export interface TestWatch {
  readonly signal: AbortSignal;
  onChange(paths: readonly string[]): void;
  onIdle(): void;
}

/** After each change, runs the suites that it affects and those that failed. Ends by rejecting, when `signal` fires. */
export async function watchTests(
  request: TestRequest,
  { signal, onChange, onIdle }: TestWatch,
): Promise<never> {
  const { FileWatcher } = await import("../../system/watch/watcher.ts");
  const activity = new EventEmitter();
  const files = new FileWatcher(() => activity.emit("activity"));
  const passed = new Map<string, string>();
  try {
    for (let isFirst = true; ; isFirst = false) {
      const [inputs, startedAt] = [new Set<string>(), Date.now()];
      const generated = new Map<string, string>();
      const track = (path: string, isOwn = false): void => {
        inputs.add(path);
        if (isOwn) generated.set(path, fingerprint(statusAt(path)));
      };
      const status = await runTests(request, { passed, track }).catch((error) => {
        if (isFirst || signal.aborted || !(error instanceof BuildError)) throw error;
        request.onDiagnostic(error.diagnostic);
        return error.exitCode;
      });
      // A round that failed may not have come across every input.
      files.watch(status === 0 ? inputs : [...files.paths, ...inputs], startedAt);
      files.ignoreOwnWrites(
        (path) => isGenerated(path) || generated.get(path) === fingerprint(statusAt(path)),
      );
      onIdle();
      while (!files.hasChanges) await once(activity, "activity", { signal });
      onChange(files.takeChanges());
    }
  } finally {
    files.close();
  }
}
