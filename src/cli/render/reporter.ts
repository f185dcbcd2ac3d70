import type { BuildEvent, StepReport } from "../../core/events.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printDiagnostic, printProblem } from "./diagnostic.ts";
import { flushOutput } from "./stdout.ts";
import { type Colors, colorsFor, showCommand, showDuration } from "./text.ts";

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

export function nameStep(
  { target, program, name }: Pick<StepReport, "target" | "program" | "name">,
  colors: Colors,
): string {
  return `${colors.dim(program ? `${program} ${target}` : target)} ${name}`;
}

export function describeStep(step: StepReport, colors: Colors): string {
  const { ms, from, reason } = step;
  const how =
    from === undefined
      ? showDuration(ms)
      : from === "local"
        ? "cached"
        : `from the remote cache, ${showDuration(ms)}`;
  return `${nameStep(step, colors)} ${colors.dim(`(${how})`)}${reason ? `: ${reason}` : ""}`;
}

/** Some CI systems end a job whose log has been silent for a few minutes. */
const HEARTBEAT_SECONDS = 30;

/** Names each step when it starts, now and then while it runs, and when it ends. A local cache hit gets one line. */
export function lineReporter({ verbose, json, dryRun }: ReportFlags): Reporter {
  const colors = colorsFor(process.stderr);
  const print = (line: string): void => void process.stderr.write(`${line}\n`);
  const heartbeats = new Map<number, NodeJS.Timeout>();
  return {
    onEvent(event) {
      if (event.type === "diagnostic") printDiagnostic(event.diagnostic, verbose);
      if (event.type === "step-start" && !event.cached && !dryRun) {
        const [name, start] = [nameStep(event, colors), performance.now()];
        print(`${name} ${colors.dim("started")}`);
        const beat = (): void =>
          print(
            `${name} ${colors.dim(`still running after ${Math.round((performance.now() - start) / 1000)} s`)}`,
          );
        // A timer that kept Node alive would hide a plugin that never settles.
        heartbeats.set(event.id, setInterval(beat, HEARTBEAT_SECONDS * 1000).unref());
      }
      if (event.type === "step-end") {
        clearInterval(heartbeats.get(event.id));
        if (!event.failed && !dryRun) print(describeStep(event.step, colors));
      }
      if (event.type !== "command") return;
      // In a dry run, the commands are the result.
      if (dryRun && !json) process.stdout.write(`${showCommand(event.argv)}\n`);
      else if (verbose) print(colors.dim(`$ ${showCommand(event.argv)}`));
    },
    finish() {
      for (const timer of heartbeats.values()) clearInterval(timer);
      return flushOutput();
    },
  };
}
