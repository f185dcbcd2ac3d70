import type { StandardSchema } from "../../system/diagnostics/standard-schema.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { ToolCall, ToolResult } from "../../system/processes/tool.ts";

export type Json =
  null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/** A unit of work whose result is cached. The result is plain data, with files from `step.output()`. */
export interface Step<T> {
  /** What the progress and the report call it. It is part of the key. */
  readonly name: string;
  /**
   * All that the result depends on: plain data, and files from artifacts or `build.file()`, which count by
   * their contents. `--explain` uses the names. Targets whose inputs are equal share one run.
   */
  readonly inputs?: Readonly<Record<string, unknown>>;
  /**
   * The environment variables that its tools read. They join the key, as digests. Beyond these, the tools get only the
   * variables that a machine needs to run programs, such as `PATH`. With `cache: false` and no list, they get all.
   */
  readonly passEnv?: readonly string[] | undefined;
  /** False runs it every time. So does `"previous"`, but the result is kept on this machine for `step.previous()`. */
  readonly cache?: boolean | "previous";
  /** Leaves it out of the progress and the report. It suits a quick step, such as asking a tool for its version. */
  readonly quiet?: boolean;
  /** Whether `run` copes with a dry run, where tools print nothing and outputs are empty. If not, its tap is skipped. */
  readonly supportsDryRun?: boolean;
  /**
   * Names of `inputs` that may differ for `step.previous()`. It then gives a result only if the files that that run
   * tracked are unchanged, and they count as tracked by this run too.
   */
  readonly evolving?: readonly string[];
  /** Names of inputs that tell this step from its siblings. Until it has a result of its own, `previous()` gives a sibling's. */
  readonly siblingsBy?: readonly string[];
  /** Lets `previous()` fall back on the result that was last uploaded to the remote cache. */
  readonly seeds?: boolean;
  /**
   * What a result must fit to pass through the remote cache. Without it, a result that names a path stays on the
   * machine that made it.
   */
  readonly schema?: StandardSchema;
  /** Does the work, unless a cache has the result. */
  run(step: StepContext): T | Promise<T>;
}

export interface StepContext {
  /** An empty scratch folder. */
  readonly dir: string;
  /** Whether tools are only printed. It is set only for a step with `supportsDryRun`. */
  readonly dryRun: boolean;
  /** Fires when the build is interrupted, or has failed elsewhere. */
  readonly signal: AbortSignal;
  /** The path of `name` in the scratch folder. Its parent folders exist. */
  path(name: string): string;
  /** Runs a tool, by default in the scratch folder, after `toolArgs` has seen its arguments. */
  exec(call: ToolCall): Promise<ToolResult>;
  /** A finished file of the scratch folder, to put in the result. */
  output(name: string): HashedFile;
  /** Copies a file into the scratch folder, where it may be changed, and gives the copy's path. */
  stage(file: HashedFile, name: string): string;
  /** Adds files that a tool turned out to read to the key. If one changed while the step ran, nothing is stored. */
  discovered(paths: Iterable<string>): void;
  /** @internal Keeps this run's result out of the cache. `reason` follows "because" in `--explain`. */
  doNotStore(reason: string): void;
  /**
   * The latest result of this step with the same `inputs` and tool arguments in this checkout, if the cache still has it: a
   * starting point for an incremental tool. It must not change the result.
   */
  previous<T>(): Promise<T | undefined>;
  /** The paths that the run behind `previous()` tracked or discovered, by whether they have changed since. */
  sincePrevious(): Promise<{ readonly changed: readonly string[]; readonly unchanged: readonly string[] }>;
}

/** Thrown through a tap whose step does not support a dry run. */
export const SKIPPED_IN_DRY_RUN: Error = new Error("This step does not run in a dry run.");
