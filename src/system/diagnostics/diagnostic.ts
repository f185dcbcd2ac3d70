export type Severity = "error" | "warning" | "info";

/** A place in one of the user's files. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  /** The source line, with a marker under the place. */
  readonly frame?: string;
}

/** Everything that dart-build or a plugin tells the user has this one shape. */
export interface Diagnostic {
  /** Stable and in kebab case, so that scripts can match on it. */
  readonly code: string;
  readonly severity: Severity;
  readonly message: string;
  /** What to do about it. */
  readonly hint?: string;
  readonly location?: SourceLocation;
  readonly target?: string;
  /** In a build of several programs, the entry point of the one that it is about. */
  readonly program?: string;
  readonly plugin?: string;
  readonly hook?: string;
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
