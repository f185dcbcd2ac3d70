import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { MissingToolError } from "../diagnostics/diagnostic.ts";
import { tethered } from "./tether.ts";

const GRACE_MS = 3000;

/** A program that writes straight to this process's output, and does not outlive it. */
export class RunningProgram {
  /** Its exit status. As in a shell, that is 128 and the signal's number if a signal ended it. */
  readonly ended: Promise<number>;
  readonly #child: ChildProcess;

  constructor([command = "", ...args]: readonly string[], stdin: "inherit" | "ignore") {
    this.#child = tethered(() => spawn(command, args, { stdio: [stdin, "inherit", "inherit"] }));
    this.ended = new Promise((resolve, reject) => {
      this.#child.on("exit", (status, signal) =>
        resolve(status ?? 128 + constants.signals[signal as NodeJS.Signals]),
      );
      this.#child.on("error", (cause) =>
        reject(
          new MissingToolError({
            code: "program-not-started",
            message: `${command} could not be started: ${cause.message}`,
            hint: "If the temporary folder does not allow programs, choose another with --out.",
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
