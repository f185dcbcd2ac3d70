import type { BuildEvent, StepReport } from "../../contract/events.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printDiagnostic } from "./diagnostic.ts";
import { type Colors, colorsFor, showCommand, showDuration } from "./text.ts";

export interface Reporter {
  onEvent(event: BuildEvent): void;
  finish(): Promise<void>;
}

/** Live progress on a terminal, and plain lines anywhere else. */
export async function createReporter(flags: OutputFlags & { readonly dryRun?: boolean }): Promise<Reporter> {
  const { CI, TERM } = process.env;
  // Some containers give a terminal no width, and then nothing can be laid out.
  const live = process.stderr.columns > 0 && !CI && TERM !== "dumb" && !flags.verbose && !flags.dryRun;
  return live ? (await import("./live.ts")).liveReporter() : lineReporter(flags);
}

export function describeStep({ target, name, ms, from, reason }: StepReport, colors: Colors): string {
  const how =
    from === undefined
      ? showDuration(ms)
      : from === "local"
        ? "cached"
        : `from the remote cache, ${showDuration(ms)}`;
  return `${colors.dim(target)} ${name} ${colors.dim(`(${how})`)}${reason ? `: ${reason}` : ""}`;
}

function lineReporter({ verbose, json, dryRun }: OutputFlags & { readonly dryRun?: boolean }): Reporter {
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
