import { BuildError, type Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { maskCommand, maskDiagnostic } from "../system/secrets.ts";
import type { BuildEvent, StepReport } from "./events.ts";
import { BuildFailure, type BuildResult, type CommandReport } from "./result.ts";

/** The part of a result that the pass itself gives. */
export type PassResult = Pick<BuildResult, "targets" | "reloaded" | "restartReason">;

/** Gathers a build's events into its result, and passes them on to the listener. Neither ever sees a secret. */
export class EventLog {
  readonly inputs = new Set<string>();
  readonly diagnostics: Diagnostic[] = [];
  readonly #steps: StepReport[] = [];
  readonly #commands: CommandReport[] = [];
  readonly #seen = new Set<string>();
  readonly #start = performance.now();

  constructor(private readonly listener: ((event: BuildEvent) => void) | undefined) {}

  emit(given: BuildEvent): void {
    const event = given.type === "command" ? { ...given, argv: maskCommand(given.argv) } : given;
    if (event.type === "step-end" && !event.failed) this.#steps.push(event.step);
    if (event.type === "command")
      this.#commands.push({ target: event.target, step: event.step, argv: event.argv });
    this.listener?.(event);
  }

  /** Drops duplicate diagnostics across targets and programs. Errors are kept once for each program. */
  report(given: Diagnostic): void {
    const diagnostic = maskDiagnostic(given);
    const { code, message, location, severity, program } = diagnostic;
    const identity = JSON.stringify([
      severity === "error" && program,
      code,
      message,
      location?.file,
      location?.line,
      location?.column,
    ]);
    if (this.#seen.has(identity)) return;
    this.#seen.add(identity);
    this.diagnostics.push(diagnostic);
    this.emit({ type: "diagnostic", diagnostic });
  }

  failure(error: BuildError): BuildFailure {
    this.report(error.diagnostic);
    const masked = Object.assign(new BuildError(maskDiagnostic(error.diagnostic)), {
      exitCode: error.exitCode,
    });
    return new BuildFailure(masked, this.result(false, { targets: [] }));
  }

  result(ok: boolean, outcome: PassResult): BuildResult {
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
