import { constants } from "node:os";
import { fileURLToPath } from "node:url";
import type { BuildOptions } from "../../config/schema.ts";
import { FileWatcher } from "../../project/watcher.ts";
import { RunningProgram } from "../../toolchain/running-program.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printStatus, showList } from "../render/status.ts";
import { reserveStdout } from "../render/stdout.ts";
import { showCommand, showDuration, showPath } from "../render/text.ts";
import { printProblem, refuseFlutter } from "./build.ts";
import { HotReload } from "./hot-reload.ts";
import { KEY_HELP, readKeys } from "./keys.ts";
import { Rebuild } from "./rebuild.ts";
import { onSignals } from "./signals.ts";
import type { Strategy } from "./strategy.ts";

export interface WatchFlags extends OutputFlags {
  /** Outlive the program, and start it again after the next change. */
  readonly rerun?: boolean;
}

/** Why the session ends: with a status, by a signal that the program should see, or with an error. */
type Ending =
  | { readonly status: number }
  | { readonly signal: NodeJS.Signals; readonly delivered?: boolean }
  | { readonly error: unknown };

/** `run --watch`. When it returns, neither the program nor a compiler is left. */
export function runAndWatch(
  options: BuildOptions,
  args: readonly string[],
  flags: WatchFlags,
): Promise<number> {
  refuseFlutter(options);
  return new WatchSession(options, args, flags).run();
}

class WatchSession {
  readonly #watcher = new FileWatcher(() => this.#enqueue(() => this.#update("change")));
  readonly #strategy: Strategy;
  readonly #ending = new AbortController();
  #program: RunningProgram | undefined;
  #hasStarted = false;
  /** Updates and evaluations take turns. Saves that come meanwhile are all picked up by the next update. */
  #queue: Promise<void> = Promise.resolve();

  constructor(
    given: BuildOptions,
    private readonly args: readonly string[],
    private readonly flags: WatchFlags,
  ) {
    const options = { ...given, signal: this.#ending.signal };
    this.#strategy =
      options.mode === "debug" && options.format === "kernel"
        ? new HotReload(options, flags, this.#watcher, (error) => this.#end({ error }))
        : new Rebuild(options, flags, this.#watcher);
  }

  async run(): Promise<number> {
    const { signal } = this.#ending;
    const stopSignals = onSignals((name, delivered) =>
      name.startsWith("SIGUSR") ? this.#program?.signal(name) : this.#end({ signal: name, delivered }),
    );
    const stopKeys = readKeys({
      reload: () => this.#enqueue(() => this.#update("reload")),
      restart: () => this.#enqueue(() => this.#update("restart")),
      evaluate: (expression) => this.#enqueue(() => this.#evaluate(expression)),
      quit: () => this.#end({ status: 0 }),
      interrupt: () => this.#end({ signal: "SIGINT" }),
    });
    // A plugin's timer may throw where nothing can catch it.
    const fail = (error: unknown): void => this.#end({ error });
    process.on("uncaughtException", fail);
    this.#enqueue(() => this.#update("restart"));
    await new Promise((resolve) => signal.addEventListener("abort", resolve));

    const ending = signal.reason as Ending;
    stopKeys();
    const [status] = await Promise.all([
      this.#stopProgram("signal" in ending ? ending : undefined),
      // Ending the compiler also ends the update that waits for it, but that may have begun another.
      this.#strategy.close(),
      this.#queue.then(() => this.#strategy.close()),
    ]);
    this.#watcher.close();
    stopSignals();
    process.off("uncaughtException", fail);
    if ("error" in ending) throw ending.error;
    return "status" in ending ? ending.status : (status ?? 128 + constants.signals[ending.signal]);
  }

  #end(ending: Ending): void {
    this.#ending.abort(ending);
  }

  #enqueue(task: () => Promise<void>): void {
    this.#queue = this.#queue
      .then(() => (this.#ending.signal.aborted ? undefined : task()))
      .catch((error) => this.#end({ error }));
  }

  async #update(cause: "change" | "reload" | "restart"): Promise<void> {
    const start = performance.now();
    const changed = this.#watcher.takeChanges();
    if (cause === "change" && changed.length === 0) return;
    const outcome = await this.#strategy.update(changed, cause === "restart" || !this.#program);
    if (this.#ending.signal.aborted) return;
    const took = (): string => showDuration(Math.round(performance.now() - start));
    if (outcome.type === "failed")
      printStatus(this.#program ? "The program keeps running its old code." : "Waiting for changes.");
    if (outcome.type === "reloaded") printStatus(describeReload(outcome.libraries, took()));
    if (outcome.type !== "start") return;

    if (outcome.reason) printStatus(outcome.reason);
    await this.#stopProgram();
    if (this.#ending.signal.aborted) return;
    printStatus(this.#hasStarted ? `Restarted in ${took()}.` : `Watching for changes. ${KEY_HELP}`);
    this.#startProgram([...outcome.command, ...this.args]);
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

  async #stopProgram(by?: {
    readonly signal: NodeJS.Signals;
    readonly delivered?: boolean;
  }): Promise<number | undefined> {
    const program = this.#program;
    this.#program = undefined;
    return program?.stop(by?.delivered ? undefined : (by?.signal ?? "SIGTERM"));
  }

  async #evaluate(expression: string): Promise<void> {
    try {
      if (!this.#program) throw new Error("The program is not running.");
      reserveStdout()(`${await this.#strategy.evaluate(expression)}\n`);
    } catch (error) {
      printProblem(
        { code: "evaluation-failed", severity: "error", message: (error as Error).message },
        this.flags,
      );
    }
  }
}

function describeReload(uris: readonly string[], took: string): string {
  if (uris.length === 0) return "Nothing has changed.";
  const names = uris.map((uri) => (uri.startsWith("file:") ? showPath(fileURLToPath(uri)) : uri));
  return `Reloaded ${uris.length} ${uris.length === 1 ? "library" : "libraries"} in ${took}: ${showList(names)}`;
}
