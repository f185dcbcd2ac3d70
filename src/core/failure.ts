import { currentScope } from "../cache/steps/scope.ts";
import { restoreStack } from "../config/user-code/stack-traces.ts";
import { BuildError, type Diagnostic, isBuildError } from "../system/diagnostics/diagnostic.ts";
import { fileSystemProblem } from "../system/files/faults.ts";
import { isBuiltIn, type LoadedPlugin } from "./plugin.ts";

export class InterruptedError extends BuildError {
  override readonly exitCode: number = 130;

  constructor() {
    super({
      code: "interrupted",
      message: "The build was interrupted.",
      hint: "The previous output is as it was.",
    });
  }
}

/** Adds the running plugin and hook to a diagnostic that does not name its own. */
export function stamp(diagnostic: Diagnostic): Diagnostic {
  const { plugin, hook } = currentScope();
  return diagnostic.plugin || !plugin ? diagnostic : { ...diagnostic, plugin: plugin.plugin.name, hook };
}

export function withDiagnostic(error: BuildError, diagnostic: Diagnostic): BuildError {
  return Object.assign(error, { diagnostic });
}

/** Turns whatever was thrown into a coded error that says who threw it. */
export function toBuildError(cause: unknown): BuildError {
  restoreStack(cause);
  const error = isBuildError(cause) ? cause : explain(cause);
  return error.exitCode === 130 ? error : withDiagnostic(error, stamp(error.diagnostic));
}

function explain(cause: unknown): BuildError {
  const message = cause instanceof Error ? cause.message : String(cause);
  const { plugin, hook } = currentScope();
  const problem = fileSystemProblem(cause);
  if (problem && !isPluginsMistake(cause, plugin)) return new BuildError(problem);
  const stackHint = "Run again with --verbose to see the stack.";
  if (!plugin)
    return new BuildError({
      code: "internal-error",
      message,
      hint: `This is a bug in dart-build. ${stackHint}`,
      cause,
    });
  return new BuildError({
    code: "plugin-failed",
    message: `Plugin "${plugin.plugin.name}" failed in ${hook}: ${message}`,
    hint: stackHint,
    cause,
  });
}

/** When a user's plugin opens a folder or a missing file, it has most likely got the path wrong. */
function isPluginsMistake(cause: unknown, loaded: LoadedPlugin | undefined): boolean {
  const { code = "" } = cause as NodeJS.ErrnoException;
  return loaded !== undefined && !isBuiltIn(loaded.plugin) && ["ENOENT", "EISDIR"].includes(code);
}
