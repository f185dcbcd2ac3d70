export type Severity = "error" | "warning" | "info";

/** A place in one of the user's files. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  /** The source line, with a marker under the place. */
  readonly frame?: string;
}

/** A message to the user, from dart-build or from a plugin. */
export interface Diagnostic {
  /** Names the kind of message, in kebab case. It stays the same across releases, so that scripts can match on it. */
  readonly code: string;
  /** `error`, `warning` or `info`. */
  readonly severity: Severity;
  /** What has happened. */
  readonly message: string;
  /** What the user can do about it. */
  readonly hint?: string;
  /** The `file` that the message is about, with its `line` and `column` if they are known. */
  readonly location?: SourceLocation;
  /** The name of the target that the message is about. */
  readonly target?: string;
  /** In a build of several programs, the entry point of the program that the message is about. */
  readonly program?: string;
  /** The plugin that reported the message. */
  readonly plugin?: string;
  /** The hook that was running. */
  readonly hook?: string;
  /** The exception behind the message. */
  readonly cause?: unknown;
}

/** A diagnostic whose severity follows from how it is raised. */
export type Problem = Omit<Diagnostic, "severity">;

/** The build or check failed. */
export class BuildError extends Error {
  readonly diagnostic: Diagnostic;
  /** The command line's exit status. */
  readonly exitCode: number = 1;

  constructor(problem: Problem) {
    super(problem.message, { cause: problem.cause });
    this.name = "BuildError";
    this.diagnostic = { ...problem, severity: "error" };
  }

  get code(): string {
    return this.diagnostic.code;
  }
}

/** The command line or the config is wrong. */
export class UsageError extends BuildError {
  override readonly exitCode: number = 2;
}

/** A program that the build needs is not on this machine. */
export class MissingToolError extends BuildError {
  override readonly exitCode: number = 3;
}

/** By shape, since a plugin may have been built against another copy of dart-build. */
export function isBuildError(error: unknown): error is BuildError {
  return error instanceof Error && "diagnostic" in error && "exitCode" in error;
}
