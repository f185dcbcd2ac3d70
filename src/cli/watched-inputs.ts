import { basename, join, sep } from "node:path";
import { CONFIG_FILES } from "../config/load.ts";
import type { BuildOptions } from "../config/schema.ts";
import { BuildFailure, type BuildResult } from "../core/result.ts";
import type { FileWatcher } from "../project/watcher.ts";

/** What `pub get` and the plugins generate as a build starts. The build has seen that, so it needs no other. */
export function isGenerated(path: string): boolean {
  return path.includes(`${sep}.dart_tool${sep}`) || basename(path) === "pubspec.lock";
}

/** Where a config would be found if one were added. */
export function possibleConfigs({ config, cwd = process.cwd() }: BuildOptions): string[] {
  return config === undefined ? CONFIG_FILES.map((name) => join(cwd, name)) : [];
}

/** Builds again and again, and keeps a watcher on all that the builds read. */
export class WatchedBuild {
  #inputs: readonly string[] = [];

  constructor(
    private readonly options: BuildOptions,
    private readonly watcher: FileWatcher,
    private readonly run: () => Promise<BuildResult>,
  ) {}

  /** Undefined if it failed. That is only thrown if no edit could help, or the user interrupted. */
  async build(): Promise<BuildResult | undefined> {
    const startedAt = Date.now();
    const result = await this.run().catch((error) => {
      const hopeless =
        !(error instanceof BuildFailure) || error.result.inputs.length + this.#inputs.length === 0;
      if (hopeless || error.exitCode === 130) throw error;
      return error.result;
    });
    // A build that failed early has not come across all its inputs.
    this.#inputs = result.ok ? result.inputs : [...new Set([...this.#inputs, ...result.inputs])];
    this.watcher.watch([...this.#inputs, ...possibleConfigs(this.options)], startedAt);
    this.watcher.excuse(isGenerated);
    return result.ok ? result : undefined;
  }
}
