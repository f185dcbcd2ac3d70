import { Worker } from "node:worker_threads";
import { distPath } from "../../system/installation.ts";

export interface HeartbeatSetting {
  /** The file descriptor of the log. */
  readonly fd: number;
  readonly seconds: number;
}

/** A step's new text, or none once the step has ended. */
export type HeartbeatMessage = readonly [id: number, text: string | undefined];

/**
 * Repeats a line for each running step. A transform or a plugin may block the main thread and its timers for minutes, so
 * the lines come from another thread. That one starts with the first step, and so never in a build that is all cached.
 */
export class Heartbeat {
  #thread: Worker | undefined;

  constructor(private readonly setting: HeartbeatSetting) {}

  /** Each line is `text`, followed by the time since the first call with this `id`. */
  set(id: number, text: string): void {
    this.#thread ??= this.#start();
    this.#send([id, text]);
  }

  stop(id: number): void {
    this.#send([id, undefined]);
  }

  async close(): Promise<void> {
    await this.#thread?.terminate();
  }

  #send(message: HeartbeatMessage): void {
    this.#thread?.postMessage(message);
  }

  #start(): Worker {
    const thread = new Worker(distPath("worker/heartbeat.js"), {
      workerData: this.setting,
      // The user's options for Node, such as modules to preload, are not meant for this thread.
      execArgv: [],
      env: {},
      // The default reserves so much address space that Node aborts under a tight `ulimit -v`.
      resourceLimits: { codeRangeSizeMb: 16 },
    });
    // A build does not fail for want of these lines.
    thread.on("error", () => undefined);
    // A thread that kept Node alive would hide a plugin that never settles.
    thread.unref();
    return thread;
  }
}
