import { BuildError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { currentScope } from "./scope.ts";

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

/** By shape, since a plugin may have been built against another copy of dart-build. */
export function isBuildError(error: unknown): error is BuildError {
  return error instanceof Error && "diagnostic" in error && "exitCode" in error;
}

/** Adds the running plugin and hook to a diagnostic that does not name its own. */
export function stamp(diagnostic: Diagnostic): Diagnostic {
  const { plugin, hook } = currentScope();
  return diagnostic.plugin || !plugin ? diagnostic : { ...diagnostic, plugin: plugin.plugin.name, hook };
}

export function withDiagnostic(error: BuildError, diagnostic: Diagnostic): BuildError {
  return Object.assign(error, { diagnostic });
}

const FILE_SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: 'Free some disk space. "dart-build cache prune" may help.',
  EDQUOT: 'Free some disk space. "dart-build cache prune" may help.',
  EACCES: "Check the permissions of that path.",
  EPERM: "Check the permissions of that path, and that no program has it open.",
  EROFS: "Choose a folder that can be written to.",
  ENOTDIR: "A part of that path is a file where a folder is needed.",
  EEXIST: "A part of that path is a file where a folder is needed.",
};

/** Turns whatever was thrown into a coded error that says who threw it. */
export function toBuildError(cause: unknown): BuildError {
  const error = isBuildError(cause) ? cause : explain(cause);
  return error.exitCode === 130 ? error : withDiagnostic(error, stamp(error.diagnostic));
}

function explain(cause: unknown): BuildError {
  const message = cause instanceof Error ? cause.message : String(cause);
  const hint = FILE_SYSTEM_HINTS[(cause as NodeJS.ErrnoException | undefined)?.code ?? ""];
  if (hint) return new BuildError({ code: "file-system-error", message, hint, cause });
  const { plugin, hook } = currentScope();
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
