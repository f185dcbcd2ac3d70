import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { inScope } from "../../cache/steps/scope.ts";
import { shareJobs } from "../../core/programs/jobs.ts";
import { Residents } from "../../core/residents.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isInside } from "../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { writeCoverage } from "./coverage.ts";
import { DartRunner } from "./dart.ts";
import { combineStatuses } from "./execute.ts";
import { FlutterRunner } from "./flutter.ts";
import { generateFirst } from "./generate-first.ts";
import { JobShares } from "./job-shares.ts";
import { PackageRun, type TestedPackage, type WatchState } from "./package-run.ts";
import type { PackageResult, TestListener, TestRequest } from "./request.ts";
import { RunnerPrograms } from "./runner-program.ts";
import { readRunnerSettings } from "./runner-settings.ts";
import { Sections } from "./sections.ts";
import { findSuites, selectPackages } from "./suites.ts";

/** Runs the packages' tests side by side, and goes on after a failure. Gives the first status that is not 0. */
export function runTests(request: TestRequest, watch?: WatchState): Promise<number> {
  return inScope({ command: {} }, async () => {
    const packages = findPackages(request, watch);
    const roots = packages.map(({ root }) => root);
    return (await generateFirst(roots, request, watch)) || runPackages(packages, request, watch);
  });
}

async function runPackages(
  packages: readonly TestedPackage[],
  request: TestRequest,
  watch?: WatchState,
): Promise<number> {
  const { jobs = availableParallelism() } = request.options;
  const { atOnce, jobsEach } = shareJobs(packages.some(writesOutside) ? 1 : packages.length, jobs);
  const scratch = createScratch(tmpdir(), "dart-build-suites-");
  const programs = new RunnerPrograms(scratch);
  // By itself, a runner takes half of the cores.
  const shares =
    atOnce > 1 || request.options.jobs
      ? new JobShares(jobs, packages.flatMap(({ suites }) => suites).length)
      : undefined;
  // Members share much of their code, so each takes over the compiler of one that has ended.
  const idleCompilers: Residents[] = [];

  const runOne = async (
    tested: TestedPackage,
    index: number,
    listener: TestListener,
  ): Promise<PackageResult> => {
    request.options.signal?.throwIfAborted();
    const dir = join(scratch, String(index));
    const runner = tested.isFlutter
      ? new FlutterRunner(tested.root, request.options, listener)
      : new DartRunner(tested.root, dir, programs, listener, request.rerunFlags);
    const share = await shares?.join(tested.suites.length);
    const compiler =
      packages.length > 1 ? (idleCompilers.pop() ?? new Residents(() => undefined)) : undefined;
    const options = { ...request.options, jobs: jobsEach };
    try {
      const setting = { ...tested, dir, runner, share, compiler, watch };
      return await new PackageRun(setting, { ...request, options }, listener).run();
    } finally {
      share?.release();
      if (compiler) idleCompilers.push(compiler);
    }
  };
  const [limit, sections] = [pLimit(atOnce), new Sections(request.listener)];
  const start = (tested: TestedPackage, index: number): Promise<PackageResult> =>
    atOnce > 1
      ? sections.run((listener) => runOne(tested, index, listener))
      : runOne(tested, index, { ...request.listener, onOutput: undefined });

  const runs = packages.map((tested, index) => limit(start, tested, index));
  await Promise.allSettled(runs);
  await Promise.all(idleCompilers.map((compiler) => compiler.close()));
  removeScratch(scratch);
  const results = await Promise.all(runs);

  const status = combineStatuses(results.map(({ exitCode }) => exitCode));
  if (request.coverage) writeCoverage(results, { mayBeEmpty: status !== 0 });
  request.onResults(results);
  return status;
}

/** Such a report is one file for all members, so they must take turns. */
function writesOutside({ root, settings }: TestedPackage): boolean {
  return [...Object.values(settings.reports), settings.coveragePath ?? root].some(
    (path) => !isInside(root, path),
  );
}

/** The packages that have suites to run. Whatever is wrong with the arguments shows here, before any has started. */
function findPackages({ paths, runnerArgs }: TestRequest, watch: WatchState | undefined): TestedPackage[] {
  const track = (path: string): void => watch?.track(path, "source");
  const packages = [...selectPackages(process.cwd(), paths)].flatMap(([root, named]) => {
    const isFlutter = isInFlutterProject(root);
    const settings = readRunnerSettings(root, runnerArgs, isFlutter);
    for (const file of [join(root, "pubspec.yaml"), ...settings.files]) track(file);
    const suites = findSuites(root, named, settings, track);
    return suites.length > 0 ? [{ root, isFlutter, named, suites, settings }] : [];
  });
  if (packages.length > 0) return packages;
  throw new UsageError({
    code: "test-not-found",
    message: "There are no tests here.",
    hint: "A suite is a file in test/ whose name ends in _test.dart, unless dart_test.yaml says otherwise.",
  });
}
