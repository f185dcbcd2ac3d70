import type { BuildOptions } from "../../builds.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { OutputListener } from "../../system/processes/running-program.ts";

/** How many of a package's suites were found, and how many of them need not run. */
export interface TestPlan {
  readonly root: string;
  readonly suites: number;
  readonly skipped: number;
}

export interface PackageResult extends TestPlan {
  readonly exitCode: number;
  readonly passed: number;
  /** The suites that are known to have failed, from `root`. */
  readonly failed: readonly string[];
  /** What the runner wrote under `--coverage`, in LCOV's format. */
  readonly coverage: string;
}

/** Is told what one package's run has to say. */
export interface TestListener {
  /** The package's runner is about to start, unless every suite is skipped. */
  onPlan(plan: TestPlan): void;
  onDiagnostic(diagnostic: Diagnostic): void;
  /** Without this, the runner has the terminal to itself. */
  readonly onOutput?: OutputListener | undefined;
}

export interface TestRequest {
  /** Files and folders, from the current folder. Without any, all tests of the package or workspace. */
  readonly paths: readonly string[];
  readonly runnerArgs: readonly string[];
  readonly affected?: boolean;
  readonly coverage?: boolean;
  readonly options: BuildOptions;
  /** The flags that a person must repeat to run a test again, as they would type them. */
  readonly rerunFlags: string;
  readonly listener: Required<TestListener>;
  /** Every package's tests have ended. */
  onResults(results: readonly PackageResult[]): void;
}
