import type { Output } from "../contract/artifacts.ts";
import type { BuildEvent, StepReport } from "../contract/events.ts";
import type { Json } from "../contract/step.ts";
import { BuildError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Format } from "../targets/target.ts";
import { scriptArgument } from "../toolchain/process.ts";

export interface TargetResult {
  readonly target: string;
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

export function describeOutput(
  { target, directory, artifact, bundle }: Output,
  { format, details }: Pick<TargetResult, "format" | "details">,
): TargetResult {
  const main = bundle.artifacts[target];
  const sizes = bundle.entries.map((entry) =>
    "file" in entry && (entry.path === main || entry.path.startsWith(`${main}/`)) ? entry.file.size : 0,
  );
  const { launcher } = bundle;
  const command = launcher && [...launcher, launcher.length > 0 ? scriptArgument(artifact) : artifact];
  return { target, format, artifact, bytes: sizes.reduce((a, b) => a + b, 0), directory, command, details };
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

/** What a pass comes to. */
export type Outcome = Pick<BuildResult, "targets" | "reloaded" | "restartReason">;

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

/** Gathers a build's events into its result, and passes them on to the listener. */
export class Journal {
  readonly inputs = new Set<string>();
  readonly diagnostics: Diagnostic[] = [];
  readonly #steps: StepReport[] = [];
  readonly #commands: CommandReport[] = [];
  readonly #seen = new Set<string>();
  readonly #start = performance.now();

  constructor(private readonly listener: ((event: BuildEvent) => void) | undefined) {}

  emit(event: BuildEvent): void {
    if (event.type === "step-end" && !event.failed) this.#steps.push(event.step);
    if (event.type === "command")
      this.#commands.push({ target: event.target, step: event.step, argv: event.argv });
    this.listener?.(event);
  }

  /** Several targets often have the same thing to say; it is said once. */
  report(diagnostic: Diagnostic): void {
    const { code, message, location } = diagnostic;
    const identity = JSON.stringify([code, message, location?.file, location?.line, location?.column]);
    if (this.#seen.has(identity)) return;
    this.#seen.add(identity);
    this.diagnostics.push(diagnostic);
    this.emit({ type: "diagnostic", diagnostic });
  }

  failure(error: BuildError): BuildFailure {
    this.report(error.diagnostic);
    return new BuildFailure(error, this.result(false, { targets: [] }));
  }

  result(ok: boolean, outcome: Outcome): BuildResult {
    return {
      ok,
      ...outcome,
      steps: this.#steps,
      diagnostics: this.diagnostics,
      commands: this.#commands,
      inputs: [...this.inputs].sort(),
      ms: Math.round(performance.now() - this.#start),
    };
  }
}
