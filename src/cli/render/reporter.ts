import type { BuildEvent } from "../../core/events.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printDiagnostic, printProblem } from "./diagnostic.ts";
import { flushOutput } from "./stdout.ts";
import { StepLog } from "./steps.ts";
import { colorsFor, showCommand } from "./text.ts";

export interface Reporter {
  onEvent(event: BuildEvent): void;
  /** Resolves once all of the build's lines have left the process. */
  finish(): Promise<unknown>;
}

export interface ReportFlags extends OutputFlags {
  readonly dryRun?: boolean;
  readonly explain?: boolean;
}

/** Live progress on a terminal, and plain lines anywhere else. */
export async function createReporter(flags: ReportFlags): Promise<Reporter> {
  if (isQuiet(flags))
    return {
      onEvent: (event) => event.type === "diagnostic" && printProblem(event.diagnostic),
      finish: flushOutput,
    };
  const { CI, TERM } = process.env;
  // Some containers give a terminal no width, and then nothing can be laid out.
  const live = process.stderr.columns > 0 && !CI && TERM !== "dumb" && !flags.verbose && !flags.dryRun;
  return live ? (await import("./live.ts")).liveReporter() : lineReporter(flags);
}

export function isQuiet({ quiet, verbose, explain, dryRun }: ReportFlags): boolean {
  return quiet === true && !verbose && !explain && !dryRun;
}

/** Plain lines, for a log. */
export function lineReporter({ verbose, json, dryRun }: ReportFlags): Reporter {
  const colors = colorsFor(process.stderr);
  const steps = dryRun ? undefined : new StepLog(process.stderr);
  return {
    onEvent(event) {
      steps?.onEvent(event);
      if (event.type === "diagnostic") printDiagnostic(event.diagnostic, verbose);
      if (event.type !== "command") return;
      // In a dry run, the commands are the result.
      if (dryRun && !json) process.stdout.write(`${showCommand(event.argv)}\n`);
      else if (verbose) process.stderr.write(`${colors.dim(`$ ${showCommand(event.argv)}`)}\n`);
    },
    async finish() {
      await steps?.close();
      return flushOutput();
    },
  };
}
