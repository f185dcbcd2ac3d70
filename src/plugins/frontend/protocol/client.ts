import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import type { Build } from "../../../core/build.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { type Reply, readReply } from "./replies.ts";

const KEPT_STDERR = 4000;

/** A resident `frontend_server`. It answers one instruction at a time, and ends when this process does. */
export class FrontendServer {
  /** Resolves when the process is gone, with the error to report if that was not asked for. */
  readonly ended: Promise<BuildError>;
  isRunning = true;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;

  constructor(build: Build, args: readonly string[], cwd: string) {
    const tool = build.sdks.dart.frontendServer;
    // The flags that put off collecting the old generation suit a single compile, not a day of them.
    const launchArgs = (tool.launchArgs ?? []).filter((arg) => !arg.startsWith("--old_gen"));
    this.#child = build.spawn({ ...tool, launchArgs, args, cwd });
    const { stdin, stdout, stderr } = this.#child;
    this.#lines = createInterface({ input: stdout, crlfDelay: Number.POSITIVE_INFINITY })[
      Symbol.asyncIterator
    ]();
    let complaints = "";
    stderr.setEncoding("utf8").on("data", (text: string) => {
      complaints = (complaints + text).slice(0, KEPT_STDERR);
    });
    // A write fails once the process is gone, and `ended` says why.
    stdin.on("error", () => undefined);
    this.ended = new Promise((resolve) => {
      this.#child.on("error", (error) => resolve(died(`could not be started: ${error.message}`)));
      this.#child.on("close", (status, signal) =>
        resolve(died(`${signal ? `was ended by ${signal}` : `ended with status ${status}`}.\n${complaints}`)),
      );
    });
    void this.ended.then(() => {
      this.isRunning = false;
    });
  }

  send(...lines: readonly string[]): void {
    this.#child.stdin.write(`${lines.join("\n")}\n`);
  }

  async request(lines: readonly string[], isCompile: boolean): Promise<Reply> {
    this.send(lines.join("\n"));
    const reply = await readReply(this.#lines, isCompile);
    if (reply.complete) return reply;
    const { diagnostic } = await this.ended;
    throw new BuildError({
      ...diagnostic,
      message: [diagnostic.message, ...reply.messages.slice(0, 20)].join("\n"),
    });
  }

  compile(entry: string): Promise<Reply> {
    return this.request([`compile ${entry}`], true);
  }

  /** Gives what changed since the last `accept` or, after a `reset`, the whole program. */
  recompile(entry: string, changedUris: readonly string[]): Promise<Reply> {
    const key = randomUUID();
    return this.request([`recompile ${entry} ${key}`, ...changedUris, key], true);
  }

  /** The process has nothing to save, so it is killed. */
  async close(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.ended;
  }
}

function died(how: string): BuildError {
  return new BuildError({
    code: "compiler-died",
    message: `The compiler ${how}`.trimEnd(),
    hint: "It was started again, and ended again. Check its arguments and the machine's free memory.",
  });
}
