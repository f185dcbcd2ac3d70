import type { RemoteProgress } from "../remote/settings.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";

export interface StepReport {
  readonly name: string;
  readonly target: string;
  /** In a build of several programs, the entry point of the one that it is for. */
  readonly program?: string;
  readonly cached: boolean;
  readonly ms: number;
  /** Which cache had the result. */
  readonly from?: "local" | "remote";
  /** Whether one of its tools ran on a worker of the remote executor. */
  readonly onWorker?: boolean;
  /** With `explain`, why the step ran. */
  readonly reason?: string;
}

/** The core prints nothing: it tells a listener. Secrets in an event are masked. `id` pairs a step's start with its end. */
export type BuildEvent =
  | {
      readonly type: "step-start";
      readonly id: number;
      readonly name: string;
      readonly target: string;
      readonly program?: string;
      /** Set if the local cache has the result, so that the end follows at once. */
      readonly cached?: boolean;
    }
  | { readonly type: "step-progress"; readonly id: number; readonly progress: RemoteProgress }
  | { readonly type: "step-end"; readonly id: number; readonly step: StepReport; readonly failed: boolean }
  | {
      readonly type: "command";
      readonly target: string;
      readonly step: string;
      readonly argv: readonly string[];
    }
  | { readonly type: "diagnostic"; readonly diagnostic: Diagnostic };
