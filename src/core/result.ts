import type { Json } from "../cache/steps/step.ts";
import { BuildError, type Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { Format } from "../targets/target.ts";
import type { StepReport } from "./events.ts";

export interface TargetResult {
  readonly target: string;
  /** The Dart file with `main`. Every result has it. */
  readonly entry?: string;
  readonly format: Format;
  /** The executable, library or kernel file, or the `App.framework` folder. */
  readonly artifact: string;
  /** The artifact's size. */
  readonly bytes: number;
  /** The folder that holds the artifact and `manifest.json`. */
  readonly directory: string;
  /** The command that runs the artifact, if this machine can. */
  readonly command?: readonly string[];
  /** What plugins added with `build.describe()`. */
  readonly details: Readonly<Record<string, Json>>;
}

export interface CommandReport {
  readonly target: string;
  readonly step: string;
  readonly argv: readonly string[];
}

export interface BuildResult {
  readonly ok: boolean;
  readonly targets: readonly TargetResult[];
  readonly steps: readonly StepReport[];
  readonly diagnostics: readonly Diagnostic[];
  /** The tools that were started or, in a dry run, would be. */
  readonly commands: readonly CommandReport[];
  /** Every file and folder that the build depends on. Some may not exist. */
  readonly inputs: readonly string[];
  readonly ms: number;
  /** Set if the pass ended with the `reload` hook. It then wrote no output. */
  readonly reloaded?: boolean;
  /** Why a pass that was asked to reload built the whole program instead. */
  readonly restartReason?: string;
}

/** What `build()` rejects with: the first error, and all that happened until then. */
export class BuildFailure extends BuildError {
  override readonly exitCode: number;

  constructor(
    error: BuildError,
    readonly result: BuildResult,
  ) {
    super(error.diagnostic);
    this.exitCode = error.exitCode;
  }
}
