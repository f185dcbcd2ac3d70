/**
 * `Isolate.spawnUri` has the VM compile a Dart file by itself, without the build's defines and transforms. So the
 * project's workers are compiled into the program, and each call starts them from there.
 */
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { UsageError } from "../../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../../system/files/paths.ts";
import { findSpawners, type Spawner } from "./spawners.ts";

/** The paths of the workers' entry points. Undefined while the program is not known to call `Isolate.spawnUri`. */
type Workers = readonly string[] | undefined;

/** What `Isolate.spawnUri` loads as it is. */
const COMPILED = /\.(aot|dill|jit|snapshot)$|^data:/;

/** Only a kernel shows which workers a program has, so one that has any is compiled again, with them. */
export async function compileWithWorkers(
  build: Build,
  listed: readonly string[] | undefined,
  compile: (build: Build) => Promise<Kernel>,
): Promise<Kernel> {
  // A delta holds only part of the program, so a hot builder remembers the workers of its earlier passes.
  const start = () => ({ workers: listed?.map((path) => listedWorker(path, build)), close() {} });
  const state = build.options.hot
    ? await build.keep("workers", [build.project.entry, listed], start)
    : start();
  let workers: Workers = state.workers?.filter(isFile);
  for (;;) {
    if (workers) await (await import("./launcher.ts")).addLauncher(build, workers);
    const kernel = await compile(build);
    const spawners = await findSpawners(kernel, build);
    const folders = [build.project.entry, ...(workers ?? [])].map(dirname);
    const named = spawners.map(({ names }) => names.flatMap((name) => workersNamed(name, folders, build)));
    const all = [...new Set([...(workers ?? []), ...named.flat()])].sort();
    if (spawners.length === 0 || all.length === workers?.length) {
      state.workers = workers && all;
      if (!listed)
        for (const [index, spawner] of spawners.entries())
          if (named[index]?.length === 0) reportUnknownWorker(spawner, build);
      return kernel;
    }
    workers = all;
    build.requestRestart("The program has a new worker for Isolate.spawnUri.");
  }
}

function listedWorker(path: string, { options }: Build): string {
  const file = resolve(options.baseDir, path);
  if (isFile(file)) return file;
  throw new UsageError({
    code: "entry-not-found",
    message: `frontend: the worker ${file} is not a file.`,
    hint: 'Correct the path in "workers". It counts from the config\'s folder.',
  });
}

/** The files with a `main` that a string can stand for. A relative URI counts from the isolate's entry point. */
function workersNamed(name: string, folders: readonly string[], build: Build): string[] {
  if (!name.endsWith(".dart")) return [];
  const paths = name.startsWith("package:")
    ? [build.packages.toPath(name) ?? []].flat()
    : folders.map((folder) => resolve(folder, name.replace(/^\//, "")));
  return paths.filter((path) => {
    build.track(path);
    return isFile(path) && /\bmain\s*\(/.test(readFileSync(path, "utf8"));
  });
}

function reportUnknownWorker({ names, location, spawnsOnlyItself }: Spawner, build: Build): void {
  if (spawnsOnlyItself || names.some((name) => COMPILED.test(name))) return;
  const lost = [
    build.transforms.length > 1 && "the transforms",
    Object.keys(build.defines).length > 0 && "the defines",
    build.options.hot && "hot reload",
  ].filter(Boolean);
  // Machine code cannot start a Dart file at all, whichever tool compiled it.
  if (lost.length === 0 || build.precompiled) return;
  build.report({
    code: "worker-unknown",
    severity: "warning",
    message: `dart-build cannot tell which file this Isolate.spawnUri starts. A Dart file would run without ${lost.join(" or ")}.`,
    hint: 'List the project\'s own workers, or none: plugins: [["frontend", { "workers": ["bin/worker.dart"] }]].',
    location,
  });
}
