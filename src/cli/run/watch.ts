import { fileURLToPath } from "node:url";
import { BuildFailure, type BuildResult } from "../../builds.ts";
import { WatchedRun, type WatchedRunSetting } from "../../commands/run/watch.ts";
import type { BuildEvent } from "../../core/events.ts";
import { onSignals } from "../../system/processes/signals.ts";
import { printProblem } from "../render/diagnostic.ts";
import { isQuiet, lineReporter, type ReportFlags } from "../render/reporter.ts";
import { printStatus, showList } from "../render/status.ts";
import { reserveStdout } from "../render/stdout.ts";
import { showCommand, showDuration, showPath } from "../render/text.ts";
import { KEY_HELP, readKeys } from "./keys.ts";

/** `run --watch`, with its keys and its messages. */
export async function runAndWatch(setting: WatchedRunSetting, flags: ReportFlags): Promise<number> {
  const quiet = isQuiet({ ...flags, quiet: true });
  const printProblems = ({ diagnostics }: BuildResult): void => {
    if (quiet) for (const diagnostic of diagnostics) printProblem(diagnostic);
  };
  const options = { ...setting.options, onEvent: quiet ? slowStepListener() : lineReporter(flags).onEvent };
  const run = new WatchedRun(
    { ...setting, options },
    {
      onResult(result, isRunning) {
        printProblems(result);
        if (!result.ok)
          printStatus(isRunning ? "The program keeps running its old code." : "Waiting for changes.");
        else if (result.restartReason && !result.reloaded) printStatus(result.restartReason);
      },
      onReload: printReload,
      onStart(command, ms) {
        printStatus(
          ms === undefined ? `Watching for changes. ${KEY_HELP}` : `Restarted in ${showDuration(ms)}.`,
        );
        if (flags.verbose) printStatus(`$ ${showCommand(command)}`);
      },
      onExit(status) {
        const next = setting.rerun
          ? "Waiting for changes."
          : "With --rerun, it would run again after a change.";
        printStatus(`The program ended with status ${status}. ${next}`);
      },
    },
  );
  const stopSignals = onSignals((name, delivered) => run.signal(name, delivered));
  const stopKeys = readKeys({
    reload: () => run.rebuild(false),
    restart: () => run.rebuild(true),
    evaluate: (expression) =>
      run.evaluate(expression).then(
        (value) => reserveStdout()(`${value}\n`),
        ({ message }: Error) => printProblem({ code: "evaluation-failed", severity: "error", message }),
      ),
    quit: () => run.end({ status: 0 }),
    interrupt: () => run.end({ signal: "SIGINT" }),
  });
  try {
    return await run.untilEnded(stopKeys);
  } catch (error) {
    if (error instanceof BuildFailure) printProblems(error.result);
    throw error;
  } finally {
    stopSignals();
  }
}

const SLOW_STEP_MS = 2000;

/** Names a step that keeps the user waiting, such as a generator. */
function slowStepListener(): (event: BuildEvent) => void {
  const timers = new Map<number, NodeJS.Timeout>();
  return (event) => {
    if (event.type === "step-start")
      timers.set(event.id, setTimeout(printStatus, SLOW_STEP_MS, `Still running: ${event.name}`).unref());
    if (event.type === "step-end") clearTimeout(timers.get(event.id));
  };
}

function printReload(libraries: readonly string[], ms: number): void {
  const names = libraries.map((uri) => (uri.startsWith("file:") ? showPath(fileURLToPath(uri)) : uri));
  const count = `${names.length} ${names.length === 1 ? "library" : "libraries"}`;
  printStatus(
    names.length > 0
      ? `Reloaded ${count} in ${showDuration(ms)}: ${showList(names)}`
      : "Nothing has changed.",
  );
}
