/** The three ways to drive the graph, with the built-in plugins. The command line and the hosts use nothing else. */

import type { LoadedConfig } from "./config/load.ts";
import { resolveSettings, type Settings } from "./config/resolve.ts";
import type { BuildOptions } from "./config/schema.ts";
import { type Builder, buildOnce, ProjectBuilder } from "./core/builder.ts";
import { type Outline, outlineBuild } from "./core/outline.ts";
import type { BuildResult } from "./core/result.ts";
import { SeveralPrograms } from "./core/setup.ts";
import { type Watcher, type WatchOptions, watchProject } from "./core/watch.ts";
import { registry } from "./plugins/registry.ts";

export type { BuildOptions, PluginEntry } from "./config/schema.ts";
export type { Builder, BuildRequest } from "./core/builder.ts";
export type { BuildEvent, StepReport } from "./core/events.ts";
export { BuildFailure, type BuildResult, type CommandReport, type TargetResult } from "./core/result.ts";
export type { Watcher, WatchOptions } from "./core/watch.ts";

/** Builds a project, as `dart-build release` does. Rejects with a `BuildFailure`. Prints nothing. */
export async function build(options: BuildOptions = {}): Promise<BuildResult> {
  const several = async (entries?: readonly string[], loaded?: LoadedConfig): Promise<BuildResult> =>
    (await import("./core/programs/build.ts")).buildPrograms({ ...options, entries }, registry, loaded);
  if (options.all) return several();
  if (options.entries?.length) return several(options.entries);
  return buildOnce(options, registry).catch((error) =>
    error instanceof SeveralPrograms ? several(error.entries, error.loaded) : Promise.reject(error),
  );
}

/** For many passes over one project. Nothing is loaded until the first. Close it when done. */
export function createBuilder(options: BuildOptions = {}): Builder {
  return new ProjectBuilder(options, registry);
}

/** Builds, and builds again after each change of an input, as `--watch` does. */
export function watch(options: WatchOptions = {}): Watcher {
  return watchProject(options, registry);
}

/** Loads the config and applies its plugins, but builds nothing and needs no packages. */
export function outline(options: BuildOptions): Promise<Outline> {
  return outlineBuild(options, registry);
}

/** Loads the config, and merges it with the environment and `options`. For a command that needs no plugins. */
export function loadSettings(options: BuildOptions): Promise<Settings> {
  return resolveSettings(options, registry.configKeys);
}
