import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import spawn from "cross-spawn";
import { MissingToolError } from "../diagnostics/diagnostic.ts";
import { checkBatchArguments } from "./batch-file.ts";
import { mergeVariables } from "./environment.ts";
import { tethered } from "./tether.ts";

const GRACE_MS = 3000;

export type OutputListener = (stream: "stdout" | "stderr", chunk: Buffer) => void;

export interface StartOptions {
  /** Added to this process's variables. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly cwd?: string | undefined;
  /** Takes the program's output, which then does not go to this process's. */
  readonly onOutput?: OutputListener | undefined;
}

/** A program that writes straight to this process's output, and does not outlive it. It may be a `.bat` file. */
export class RunningProgram {
  /** Its exit status. As in a shell, that is 128 and the signal's number if a signal ended it. */
  readonly ended: Promise<number>;
  readonly #child: ChildProcess;

  constructor(
    [command = "", ...args]: readonly string[],
    stdin: "inherit" | "ignore",
    { env, cwd, onOutput }: StartOptions = {},
  ) {
    checkBatchArguments(command, args);
    const output = onOutput ? "pipe" : "inherit";
    this.#child = tethered(() =>
      spawn(command, args, { stdio: [stdin, output, output], env: mergeVariables(process.env, env), cwd }),
    );
    for (const name of ["stdout", "stderr"] as const) {
      const stream = this.#child[name]?.on("data", (chunk: Buffer) => onOutput?.(name, chunk));
      // A process that the program has left behind may hold the pipe open.
      if (stream) this.#child.once("exit", () => setTimeout(() => stream.destroy(), GRACE_MS).unref());
    }
    this.ended = new Promise((resolve, reject) => {
      this.#child.on("close", (status, signal) =>
        resolve(status ?? 128 + constants.signals[signal as NodeJS.Signals]),
      );
      this.#child.on("error", (cause) =>
        reject(
          new MissingToolError({
            code: "program-not-started",
            message: `${command} could not be started: ${cause.message}`,
            hint: "Check that it exists and may be run. If the temporary folder does not allow programs, choose another with --out.",
            cause,
          }),
        ),
      );
    });
  }

  signal(name: NodeJS.Signals): void {
    this.#child.kill(name);
  }

  /** Asks it to end, unless it has been asked already, and soon insists. */
  async stop(signal: NodeJS.Signals | undefined): Promise<number> {
    if (signal) this.signal(signal);
    const timer = setTimeout(() => this.signal("SIGKILL"), GRACE_MS);
    return this.ended.finally(() => clearTimeout(timer));
  }
}
