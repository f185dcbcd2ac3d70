/**
 * `Isolate.spawnUri` has the VM compile a Dart file by itself, without the build's defines and transforms. So the
 * project's workers are compiled into the program, and each call starts them from there. The program's
 * `Platform.script` is always the built file: only the call maps a URI to a worker.
 */
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { UsageError } from "../../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../../system/files/paths.ts";
import type { Launcher } from "./launcher-source.ts";
import { findSpawns, type Spawn } from "./spawners.ts";

interface Findings {
  /** The paths of the workers' entry points. Undefined while the program is not known to call `Isolate.spawnUri`. */
  workers: readonly string[] | undefined;
  /** The end of some call's URI is only known at run time. */
  hasOpenName?: boolean;
}

/** What `Isolate.spawnUri` loads as it is. */
const COMPILED = /\.(aot|dill|jit|snapshot)$/;

/** Only a kernel shows which workers a program has, so one that has any is compiled again, with them. */
export async function compileWithWorkers(
  build: Build,
  listed: readonly string[] | undefined,
  compile: (build: Build) => Promise<Kernel>,
): Promise<Kernel> {
  // A delta holds only part of the program, so a hot builder remembers what its earlier passes found.
  const start = (): Findings & { close(): void } => ({
    workers: listed?.map((path) => listedWorker(path, build)),
    close() {},
  });
  const state = build.options.hot
    ? await build.keep("workers", [build.project.entry, listed], start)
    : start();
  let { hasOpenName } = state;
  let workers = state.workers?.filter(isFile);
  const describe = (): Launcher | undefined =>
    workers && {
      workers,
      areListed: listed !== undefined,
      mayMistakeItself: hasOpenName === true || !workers.includes(build.project.entry),
    };
  const launch = async (launcher: Launcher | undefined, resolves?: readonly number[]): Promise<void> => {
    if (launcher) await (await import("./launcher.ts")).addLauncher(build, launcher, resolves);
  };
  for (;;) {
    const launcher = describe();
    await launch(launcher);
    const kernel = await compile(build);
    const traced = await findSpawns(kernel, build);
    const spawns = listed ? [] : traced;
    const { found, unknown } = await resolveNames(spawns, workers ?? [], build);
    hasOpenName ||= traced.some(
      ({ names, isHybrid, isPartial }) => !isHybrid && !isPartial && names.some((name) => name.endsWith("*")),
    );
    // Without workers or transforms, a dependency's own call is best left as it is.
    const needsLauncher = ({ location, readsScript }: Spawn): unknown =>
      location || readsScript || build.transforms.length > 0;
    if (found.length > 0 || spawns.some(needsLauncher))
      workers = [...new Set([...(workers ?? []), ...found])].sort();
    if (isDeepStrictEqual(describe(), launcher)) {
      Object.assign(state, { workers, hasOpenName });
      // A hot program runs beside its packages, so it resolves them by itself.
      if (!build.options.hot)
        await launch(
          launcher,
          traced.flatMap(({ resolves = [] }) => resolves),
        );
      for (const spawn of unknown) reportUnknownWorker(spawn, build);
      return kernel;
    }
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
      // A downloaded package knows no path of the project's, other than from the script.
      .filter((name) => spawn.location || spawn.readsScript || name.startsWith("package:"))
      .filter((name) => !COMPILED.test(name))
      .map((name) => workersNamed(name, folders, build));
    found.push(...each.flat());
    if (spawn.location && !spawn.isPartial && each.some(({ length }) => length === 0)) unknown.push(spawn);
  }
  return { found, unknown };
}

function reportUnknownWorker({ location, isHybrid, readsScript }: Spawn, build: Build): void {
  // The launcher's own transform is one of them.
  const losesTransforms = build.transforms.length > 1 && !build.precompiled;
  const lost = [
    losesTransforms && "the transforms",
    Object.keys(build.defines).length > 0 && "the defines",
    build.options.hot && !isHybrid && "hot reload",
  ].filter(Boolean);
  const outcomes = [
    build.precompiled
      ? "Machine code cannot start a Dart file."
      : lost.length > 0 && `A Dart file would run without ${lost.join(" or ")}.`,
    readsScript && "Platform.script is the built program, so its URI does not hold the name of the source.",
  ].filter(Boolean);
  if (outcomes.length === 0) return;
  const cause = isHybrid
    ? "The test runner compiles a hybrid isolate by itself."
    : "dart-build cannot tell which file this Isolate.spawnUri starts.";
  build.report({
    code: "worker-unknown",
    severity: losesTransforms ? "error" : "warning",
    message: [cause, ...outcomes].join(" "),
    hint: `${readsScript ? "Name a worker with Platform.script.resolve('worker.dart'). Or list" : "List"} the project's own workers, or none, and other code is left to the VM: plugins: [["frontend", { "workers": ["bin/worker.dart"] }]].`,
    location,
  });
}
