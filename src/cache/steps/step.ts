import type { StandardSchema } from "../../system/diagnostics/standard-schema.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { ToolCall, ToolResult } from "../../system/processes/tool.ts";

export type Json =
  null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/** A unit of work whose result is cached. The result is plain data, with files from `step.output()`. */
export interface Step<T> {
  /** The name that the progress and the report show. It is part of the step's key. */
  readonly name: string;
  /**
   * Everything that the result depends on. A value is plain data, or a `HashedFile`, which counts by its contents.
   * `--explain` reports a change by its name here. Targets whose inputs are equal share one run.
   */
  readonly inputs?: Readonly<Record<string, unknown>>;
  /**
   * The environment variables that the step's tools read. A digest of each joins the key. The tools get no others,
   * except those that a machine needs to run programs, such as `PATH`. A step with `cache: false` and no `passEnv`
   * passes on every variable.
   */
  readonly passEnv?: readonly string[] | undefined;
  /**
   * With `false`, the step runs every time. With `"previous"` it also runs every time, but its result is kept on
   * this machine for `step.previous()`.
   */
  readonly cache?: boolean | "previous";
  /** Leaves the step out of the progress and the report. It suits quick work, such as asking a tool for its version. */
  readonly quiet?: boolean;
  /**
   * Says that `run` works in a dry run, where tools print nothing and output files are empty. Without it, a dry run
   * skips the rest of the tap that started the step.
   */
  readonly supportsDryRun?: boolean;
  /**
   * `step.previous()` gives the step's earlier result, normally only if the `inputs` are the same. The inputs that are named here may
   * differ. In return, the files that the earlier run tracked must be unchanged, and the new run tracks them too.
   */
  readonly evolving?: readonly string[];
  /**
   * The names of the `inputs` that tell similar steps apart, such as the entry point. Until the step has a result
   * of its own, `step.previous()` gives the result of a step that differs only in these inputs.
   */
  readonly siblingsBy?: readonly string[];
  /** Lets `step.previous()` give the result that was last uploaded to the remote cache, if this machine has none. */
  readonly seeds?: boolean;
  /**
   * A Standard Schema that a result must fit to be uploaded to the remote cache, or downloaded from it. Without a
   * schema, a result stays on the machine that made it if one of its strings is a path of that machine. Files from
   * `step.output()` are shared in any case.
   */
  readonly schema?: StandardSchema;
  /**
   * Lets the step's tools run on a worker of the remote executor. It lists the names of the `inputs` whose files go there,
   * along with the scratch folder. A tool's program must be one of those files, and its call must list its `outputs`.
   */
  readonly remote?: readonly string[];
  /** Does the work, unless a cache has the result. */
  run(step: StepContext): T | Promise<T>;
}

/** The argument of a step's `run`, which is called `step` by custom. */
export interface StepContext {
  /** An empty scratch folder. */
  readonly dir: string;
  /**
   * Whether this is a dry run, in which commands are printed and not run. It is true only in a step with
   * `supportsDryRun`.
   */
  readonly dryRun: boolean;
  /** Fires when the build is interrupted, or has failed elsewhere. */
  readonly signal: AbortSignal;
  /** The path of `name` in the scratch folder. Its parent folders exist. */
  path(name: string): string;
  /** Runs a tool, by default in the scratch folder, after `toolArgs` has seen its arguments. */
  exec(call: ToolCall): Promise<ToolResult>;
  /** Turns a finished file in the scratch folder into a value that the step's result can hold. */
  output(name: string): HashedFile;
  /** Copies a file into the scratch folder, where it may be changed, and gives the copy's path. */
  stage(file: HashedFile, name: string): string;
  /**
   * Adds files to the step's key after a tool has read them. If one of them changed while the step ran, the result
   * is not stored.
   */
  discovered(paths: Iterable<string>): void;
  /** @internal Keeps this run's result out of the cache. `reason` follows "because" in `--explain`. */
  doNotStore(reason: string): void;
  /**
   * Gives an incremental tool its starting point: this step's latest result in this checkout with the same `inputs`
   * and tool arguments, if the cache still has it. The new result must be the same with or without it.
   */
  previous<T>(): Promise<T | undefined>;
  /** @internal Whether `previous()` gives a seed from the remote cache, which may be damaged. */
  isSeeded(): Promise<boolean>;
  /**
   * Lists the paths that the run behind `previous()` tracked or discovered, split by whether they have changed
   * since.
   */
  sincePrevious(): Promise<{ readonly changed: readonly string[]; readonly unchanged: readonly string[] }>;
}

/** Thrown through a tap whose step does not support a dry run. */
export const SKIPPED_IN_DRY_RUN: Error = new Error("This step does not run in a dry run.");
