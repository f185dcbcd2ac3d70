import { constants } from "node:os";
import { type BuildResult, type Watcher, watch } from "../../builds.ts";
import { HotReload } from "../../plugins/vm/index.ts";
import { RunningProgram } from "../../system/processes/running-program.ts";
import type { RunPlan } from "./plan.ts";

export interface RunListener {
  /** A pass has ended that the user should hear of. */
  onResult(result: BuildResult, isRunning: boolean): void;
  /** `libraries` are URIs. A pass that was not asked for is only told of if it reloaded some. */
  onReload(libraries: readonly string[], ms: number): void;
  /** `restartMs` is absent for the first start. */
  onStart(command: readonly string[], restartMs: number | undefined): void;
  onExit(status: number): void;
}

export interface WatchedRunSetting extends RunPlan {
  readonly args: readonly string[];
  readonly scratch: string;
  /** Outlive the program, and start it again after the next change. */
  readonly rerun: boolean | undefined;
}

/** Why the run ends: with a status, by a signal that the program should see, or with an error. */
export type Ending =
  | { readonly status: number }
  | { readonly signal: NodeJS.Signals; readonly delivered?: boolean }
  | { readonly error: unknown };

/** `run --watch`: keeps a program running on the latest sources. */
export class WatchedRun {
  readonly #ending = new AbortController();
  readonly #watcher: Watcher;
  readonly #hot: HotReload;
  #program: RunningProgram | undefined;
  #hasStarted = false;
  /** Whether the user asked for the next pass, and for the current one. */
  #isAsking = false;
  #wasAsked = false;

  constructor(
    private readonly setting: WatchedRunSetting,
    private readonly listener: RunListener,
  ) {
    const { options, scratch, vmFlags, isObserved } = setting;
    this.#hot = new HotReload(scratch, vmFlags, isObserved);
    this.#watcher = watch({
      ...options,
      hot: options.mode === "debug" && options.format === "kernel",
      plugins: [this.#hot.plugin],
      canReload: () => this.#program !== undefined,
      onStart: (changed) => {
        this.#wasAsked = this.#isAsking && changed.length === 0;
        this.#isAsking = false;
      },
      onResult: (result, superseded) => this.#take(result, superseded),
    });
  }

  /** Gives the exit status. By then, neither the program nor a compiler is left. */
  async untilEnded(onEnding: () => void): Promise<number> {
    const { signal } = this.#ending;
    // A plugin's timer may throw where nothing can catch it.
    const fail = (error: unknown): void => this.end({ error });
    process.on("uncaughtException", fail);
    this.#watcher.closed.catch(fail);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));

    const ending = signal.reason as Ending;
    onEnding();
    const [status] = await Promise.all([
      this.#stopProgram("signal" in ending ? ending : undefined),
      this.#watcher.close(),
    ]);
    process.off("uncaughtException", fail);
    if ("status" in ending) return ending.status;
    if ("signal" in ending) return status ?? 128 + constants.signals[ending.signal];
    throw ending.error;
  }

  end(ending: Ending): void {
    this.#ending.abort(ending);
  }

  signal(name: NodeJS.Signals, delivered: boolean): void {
    if (name.startsWith("SIGUSR")) this.#program?.signal(name);
    else this.end({ signal: name, delivered });
  }

  rebuild(restart: boolean): void {
    this.#isAsking = true;
    this.#watcher.rebuild({ restart });
  }

  /** Rejects with a message for the user. */
  async evaluate(expression: string): Promise<string> {
    if (!this.#program) throw new Error("The program is not running.");
    return this.#hot.evaluate(expression);
  }

  async #take(result: BuildResult, superseded: boolean): Promise<void> {
    // What was read in the middle of a save is about to be read again.
    if (!result.ok && superseded) return;
    this.listener.onResult(result, this.#program !== undefined);
    const { libraries } = this.#hot;
    if (result.reloaded && (libraries.length > 0 || this.#wasAsked))
      this.listener.onReload(libraries, result.ms);
    if (!result.ok || result.reloaded) return;

    const start = performance.now();
    const command = [...(await this.#hot.launch(result)), ...this.setting.args];
    await this.#stopProgram();
    if (this.#ending.signal.aborted) return;
    const ms = Math.round(result.ms + performance.now() - start);
    this.listener.onStart(command, this.#hasStarted ? ms : undefined);
    this.#startProgram(command);
  }

  #startProgram(command: readonly string[]): void {
    const program = new RunningProgram(command, "ignore");
    this.#program = program;
    this.#hasStarted = true;
    program.ended.then(
      (status) => {
        if (this.#program !== program) return;
        this.#program = undefined;
        this.listener.onExit(status);
        if (!this.setting.rerun) this.end({ status });
      },
      (error) => this.end({ error }),
    );
  }

  async #stopProgram(by?: Extract<Ending, { signal: unknown }>): Promise<number | undefined> {
    const program = this.#program;
    this.#program = undefined;
    return program?.stop(by?.delivered ? undefined : (by?.signal ?? "SIGTERM"));
  }
}
