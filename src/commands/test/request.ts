import type { BuildOptions } from "../../builds.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

/** How many of a package's suites were found, and how many of them need not run. */
export interface TestPlan {
  readonly root: string;
  readonly suites: number;
  readonly skipped: number;
}

export interface TestRequest {
  /** Files and folders, from the current folder. Without any, all tests of the package or workspace. */
  readonly paths: readonly string[];
  readonly runnerArgs: readonly string[];
  readonly affected?: boolean;
  readonly coverage?: boolean;
  readonly options: BuildOptions;
  /** A package's runner is about to start, unless every suite is skipped. */
  onPlan(plan: TestPlan): void;
  onDiagnostic(diagnostic: Diagnostic): void;
}
