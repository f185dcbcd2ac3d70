import type { BuildEvent, StepReport } from "../../core/events.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printDiagnostic, printProblem } from "./diagnostic.ts";
import { type Colors, colorsFor, showCommand, showDuration } from "./text.ts";

export interface Reporter {
  onEvent(event: BuildEvent): void;
  finish(): Promise<void>;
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
      finish: async () => undefined,
    };
  const { CI, TERM } = process.env;
  // Some containers give a terminal no width, and then nothing can be laid out.
  const live = process.stderr.columns > 0 && !CI && TERM !== "dumb" && !flags.verbose && !flags.dryRun;
  return live ? (await import("./live.ts")).liveReporter() : lineReporter(flags);
}

export function isQuiet({ quiet, verbose, explain, dryRun }: ReportFlags): boolean {
  return quiet === true && !verbose && !explain && !dryRun;
}

export function describeStep(
  { target, program, name, ms, from, reason }: StepReport,
  colors: Colors,
): string {
  const how =
    from === undefined
      ? showDuration(ms)
      : from === "local"
        ? "cached"
        : `from the remote cache, ${showDuration(ms)}`;
  return `${colors.dim(program ? `${program} ${target}` : target)} ${name} ${colors.dim(`(${how})`)}${reason ? `: ${reason}` : ""}`;
}

export function lineReporter({ verbose, json, dryRun }: ReportFlags): Reporter {
  const colors = colorsFor(process.stderr);
  return {
    onEvent(event) {
      if (event.type === "diagnostic") printDiagnostic(event.diagnostic, verbose);
      if (event.type === "step-end" && !event.failed && !dryRun)
        process.stderr.write(`${describeStep(event.step, colors)}\n`);
      if (event.type !== "command") return;
      // In a dry run, the commands are the result.
      if (dryRun && !json) process.stdout.write(`${showCommand(event.argv)}\n`);
      else if (verbose) process.stderr.write(`${colors.dim(`$ ${showCommand(event.argv)}`)}\n`);
    },
    finish: async () => undefined,
  };
}
