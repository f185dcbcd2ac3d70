import { constants } from "node:os";
import { fileURLToPath } from "node:url";
import { BuildFailure, type BuildOptions, type BuildResult, type Watcher, watch } from "../../builds.ts";
import { HotReload } from "../../plugins/vm/index.ts";
import { RunningProgram } from "../../toolchain/running-program.ts";
import { printProblem } from "../render/diagnostic.ts";
import { isQuiet, lineReporter, type ReportFlags } from "../render/reporter.ts";
import { printStatus, showList } from "../render/status.ts";
import { reserveStdout } from "../render/stdout.ts";
import { showCommand, showDuration, showPath } from "../render/text.ts";
import { KEY_HELP, readKeys } from "./keys.ts";
import { onSignals } from "./signals.ts";

export interface WatchFlags extends ReportFlags {
  /** Outlive the program, and start it again after the next change. */
  readonly rerun?: boolean;
}

/** Why the run ends: with a status, by a signal that the program should see, or with an error. */
type Ending =
  | { readonly status: number }
  | { readonly signal: NodeJS.Signals; readonly delivered?: boolean }
  | { readonly error: unknown };

/** `run --watch`. When it returns, neither the program nor a compiler is left. */
export function runAndWatch(
  options: BuildOptions,
  args: readonly string[],
  flags: WatchFlags,
  scratch: string,
): Promise<number> {
  return new WatchedRun(options, args, flags, scratch).untilEnded();
}

class WatchedRun {
  readonly #ending = new AbortController();
  readonly #watcher: Watcher;
  readonly #hot: HotReload;
  readonly #quiet: boolean;
  #program: RunningProgram | undefined;
  #hasStarted = false;
  #wasAsked = false;
  /** Keys take turns, so that what they print comes in their order. */
  #keys: Promise<void> = Promise.resolve();

  constructor(
    options: BuildOptions,
    private readonly args: readonly string[],
    private readonly flags: WatchFlags,
    scratch: string,
  ) {
    this.#hot = new HotReload(scratch);
    this.#quiet = isQuiet({ ...flags, quiet: true });
    this.#watcher = watch({
      ...options,
      hot: options.mode === "debug" && options.format === "kernel",
      plugins: [this.#hot.plugin],
      canReload: () => this.#program !== undefined,
      onEvent: this.#quiet ? undefined : lineReporter(flags).onEvent,
      onStart: (changed) => {
        this.#wasAsked = changed.length === 0;
      },
      onResult: (result, superseded) => this.#take(result, superseded),
    });
  }

  async untilEnded(): Promise<number> {
    const { signal } = this.#ending;
    const stopSignals = onSignals((name, delivered) =>
      name.startsWith("SIGUSR") ? this.#program?.signal(name) : this.#end({ signal: name, delivered }),
    );
    const inTurn = (action: () => void | Promise<void>): void => {
      this.#keys = this.#keys.then(action);
    };
    const stopKeys = readKeys({
      reload: () => inTurn(() => this.#watcher.rebuild()),
      restart: () => inTurn(() => this.#watcher.rebuild({ restart: true })),
      evaluate: (expression) => inTurn(() => this.#evaluate(expression)),
      quit: () => this.#end({ status: 0 }),
      interrupt: () => this.#end({ signal: "SIGINT" }),
    });
    // A plugin's timer may throw where nothing can catch it.
    const fail = (error: unknown): void => this.#end({ error });
    process.on("uncaughtException", fail);
    this.#watcher.closed.catch(fail);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));

    const ending = signal.reason as Ending;
    stopKeys();
    const [status] = await Promise.all([
      this.#stopProgram("signal" in ending ? ending : undefined),
      this.#watcher.close(),
    ]);
    stopSignals();
    process.off("uncaughtException", fail);
    if ("status" in ending) return ending.status;
    if ("signal" in ending) return status ?? 128 + constants.signals[ending.signal];
    if (ending.error instanceof BuildFailure) this.#printProblems(ending.error.result);
    throw ending.error;
  }

  #end(ending: Ending): void {
    this.#ending.abort(ending);
  }

  #printProblems({ diagnostics }: BuildResult): void {
    if (this.#quiet) for (const diagnostic of diagnostics) printProblem(diagnostic);
  }

  async #take(result: BuildResult, superseded: boolean): Promise<void> {
    // What was read in the middle of a save is about to be read again.
    if (!result.ok && superseded) return;
    this.#printProblems(result);
    if (!result.ok)
      return printStatus(this.#program ? "The program keeps running its old code." : "Waiting for changes.");
    if (result.reloaded) return this.#printReload(result);

    const start = performance.now();
    if (result.restartReason) printStatus(result.restartReason);
    const command = await this.#hot.launch(result);
    await this.#stopProgram();
    if (this.#ending.signal.aborted) return;
    const took = showDuration(Math.round(result.ms + performance.now() - start));
    printStatus(this.#hasStarted ? `Restarted in ${took}.` : `Watching for changes. ${KEY_HELP}`);
    this.#startProgram([...command, ...this.args]);
  }

  #printReload({ ms }: BuildResult): void {
    const names = this.#hot.libraries.map((uri) =>
      uri.startsWith("file:") ? showPath(fileURLToPath(uri)) : uri,
    );
    const count = `${names.length} ${names.length === 1 ? "library" : "libraries"}`;
    if (names.length > 0) printStatus(`Reloaded ${count} in ${showDuration(ms)}: ${showList(names)}`);
    else if (this.#wasAsked) printStatus("Nothing has changed.");
  }

  #startProgram(command: readonly string[]): void {
    if (this.flags.verbose) printStatus(`$ ${showCommand(command)}`);
    const program = new RunningProgram(command, "ignore");
    this.#program = program;
    this.#hasStarted = true;
    program.ended.then(
      (status) => {
        if (this.#program !== program) return;
        this.#program = undefined;
        const next = this.flags.rerun
          ? "Waiting for changes."
          : "With --rerun, it would run again after a change.";
        printStatus(`The program ended with status ${status}. ${next}`);
        if (!this.flags.rerun) this.#end({ status });
      },
      (error) => this.#end({ error }),
    );
  }

  async #stopProgram(by?: Extract<Ending, { signal: unknown }>): Promise<number | undefined> {
    const program = this.#program;
    this.#program = undefined;
    return program?.stop(by?.delivered ? undefined : (by?.signal ?? "SIGTERM"));
  }

  async #evaluate(expression: string): Promise<void> {
    try {
      if (!this.#program) throw new Error("The program is not running.");
      reserveStdout()(`${await this.#hot.evaluate(expression)}\n`);
    } catch (error) {
      printProblem({ code: "evaluation-failed", severity: "error", message: (error as Error).message });
    }
  }
}
