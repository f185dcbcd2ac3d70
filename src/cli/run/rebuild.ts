import type { BuildOptions } from "../../config/schema.ts";
import type { FileWatcher } from "../../project/watcher.ts";
import type { OutputFlags } from "../build-flags.ts";
import { WatchedBuild } from "../watched-inputs.ts";
import { commandOf, quietBuild } from "./build.ts";
import type { Outcome, Strategy } from "./strategy.ts";

/** Snapshots cannot be reloaded, so each change is a build and a restart. */
export class Rebuild implements Strategy {
  readonly #builds: WatchedBuild;

  constructor(options: BuildOptions, flags: OutputFlags, watcher: FileWatcher) {
    this.#builds = new WatchedBuild(options, watcher, () => quietBuild(options, flags));
  }

  async update(): Promise<Outcome> {
    const result = await this.#builds.build();
    return result ? { type: "start", command: commandOf(result) } : { type: "failed" };
  }

  async evaluate(): Promise<string> {
    throw new Error("Expressions can only be evaluated in a debug run with the format kernel.");
  }

  async close(): Promise<void> {}
}
