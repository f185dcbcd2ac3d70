/**
 * `Isolate.spawnUri` has the VM compile a Dart file by itself, without the build's defines and transforms. So the
 * project's workers are compiled into the program, and each call starts them from there.
 */
import { dirname, resolve } from "node:path";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { UsageError } from "../../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../../system/files/paths.ts";
import { findSpawns, type Spawn } from "./spawners.ts";

/** The paths of the workers' entry points. Undefined while the program is not known to call `Isolate.spawnUri`. */
type Workers = readonly string[] | undefined;

/** What `Isolate.spawnUri` loads as it is. */
const COMPILED = /\.(aot|dill|jit|snapshot)$/;

/** Only a kernel shows which workers a program has, so one that has any is compiled again, with them. */
export async function compileWithWorkers(
  build: Build,
  listed: readonly string[] | undefined,
  compile: (build: Build) => Promise<Kernel>,
): Promise<Kernel> {
  // A delta holds only part of the program, so a hot builder remembers the workers of its earlier passes.
  const start = (): { workers: Workers; close(): void } => ({
    workers: listed?.map((path) => listedWorker(path, build)),
    close() {},
  });
  const state = build.options.hot
    ? await build.keep("workers", [build.project.entry, listed], start)
    : start();
  let workers: Workers = state.workers?.filter(isFile);
  const launch = async (workers: Workers, resolves?: readonly number[]): Promise<void> => {
    if (workers)
      await (await import("./launcher.ts")).addLauncher(build, workers, listed !== undefined, resolves);
  };
  for (;;) {
    await launch(workers);
    const kernel = await compile(build);
    const traced = await findSpawns(kernel, build);
    const spawns = listed ? [] : traced;
    const { found, unknown } = await resolveNames(spawns, workers ?? [], build);
    const all = [...new Set([...(workers ?? []), ...found])].sort();
    // Without workers or transforms, a dependency's own call is best left as it is.
    const needsLauncher =
      found.length > 0 || spawns.some(({ location }) => location || build.transforms.length > 0);
    if (!needsLauncher || all.length === workers?.length) {
      state.workers = workers;
      // A hot program runs beside its packages, so it resolves them by itself.
      if (!build.options.hot)
        await launch(
          workers,
          traced.flatMap(({ resolves = [] }) => resolves),
        );
      for (const spawn of unknown) reportUnknownWorker(spawn, build);
      return kernel;
    }
    workers = all;
    build.requestRestart("The program has a new worker for Isolate.spawnUri.");
  }
}

function listedWorker(path: string, { options, packages }: Build): string {
  const file = (path.startsWith("package:") && packages.toPath(path)) || resolve(options.baseDir, path);
  if (isFile(file)) return file;
  throw new UsageError({
    code: "entry-not-found",
    message: `frontend: the worker ${file} is not a file.`,
    hint: 'Correct the path in "workers". It is a package: URI, or counts from the config\'s folder.',
  });
}

/** A relative URI counts from the isolate's entry point, and a relative path from the package, where programs are run. */
async function resolveNames(
  spawns: readonly Spawn[],
  known: readonly string[],
  build: Build,
): Promise<{ found: string[]; unknown: Spawn[] }> {
  const [found, unknown]: [string[], Spawn[]] = [[], []];
  const { entry, root } = build.project;
  const folders = [...new Set([root, ...[entry, ...known].map(dirname)])];
  for (const spawn of spawns) {
    const { workersNamed } = await import("./names.ts");
    const each = spawn.names
      // A downloaded package knows no path of the project's.
      .filter((name) => !COMPILED.test(name) && (spawn.location || name.startsWith("package:")))
      .map((name) => workersNamed(name, folders, build));
    found.push(...each.flat());
    if (spawn.location && each.some(({ length }) => length === 0)) unknown.push(spawn);
  }
  return { found, unknown };
}

function reportUnknownWorker({ location, isHybrid }: Spawn, build: Build): void {
  // The launcher's own transform is one of them.
  const losesTransforms = build.transforms.length > 1 && !build.precompiled;
  const lost = [
    losesTransforms && "the transforms",
    Object.keys(build.defines).length > 0 && "the defines",
    build.options.hot && !isHybrid && "hot reload",
  ].filter(Boolean);
  if (lost.length === 0 && !build.precompiled) return;
  const outcome = build.precompiled
    ? "Machine code cannot start a Dart file."
    : `A Dart file would run without ${lost.join(" or ")}.`;
  const cause = isHybrid
    ? "The test runner compiles a hybrid isolate by itself."
    : "dart-build cannot tell which file this Isolate.spawnUri starts.";
  build.report({
    code: "worker-unknown",
    severity: losesTransforms ? "error" : "warning",
    message: `${cause} ${outcome}`,
    hint: 'List the project\'s own workers, or none, and other code is left to the VM: plugins: [["frontend", { "workers": ["bin/worker.dart"] }]].',
    location,
  });
}
