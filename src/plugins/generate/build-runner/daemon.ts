import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createHash } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { isFile } from "../../../system/files/paths.ts";
import type { Environment } from "../../../system/processes/environment.ts";
import type { ToolResult } from "../../../system/processes/tool.ts";
import { fieldsOf } from "./asset-graph.ts";

const PORT_FILE = ".dart_build_daemon_port";

/** The empty name stands for every folder. */
const TARGET = [
  ...["DefaultBuildTarget", "target", "", "blackListPatterns", []],
  ...["reportChangedAssets", false, "buildFilters", ["**", "package:*/**"]],
];

/**
 * A running `build_runner daemon`, which keeps its builders and the analyzer's work in memory. In manual mode it builds only
 * when it is asked to, so its files never change while another build has them locked.
 */
export class Daemon {
  readonly #messages = new EventEmitter();
  #socket: { send(text: string): void; close(): void } | undefined;
  readonly #exited: Promise<void>;
  isRunning = true;

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    child.stderr.resume();
    this.#exited = new Promise<void>((resolve) => {
      for (const event of ["exit", "error"]) child.once(event, () => resolve());
    }).then(() => this.#onEnd());
  }

  /** False if it did not start, as when its options are not a daemon's, or this package has another daemon. */
  async connect(cwd: string, env: Environment, signal: AbortSignal): Promise<boolean> {
    let isReady = false;
    for await (const line of createInterface({ input: this.child.stdout, signal })) {
      isReady = line === "READY TO CONNECT";
      if (isReady || line === "Daemon is already running.") break;
    }
    signal.throwIfAborted();
    this.child.stdout.resume();
    const portFile = portFiles(cwd, env).find(isFile);
    if (!isReady || !portFile) return false;

    const [port, token] = readFileSync(portFile, "utf8").split("\n");
    const { WebSocket, Agent } = await import("undici");
    const query = token ? `?${new URLSearchParams({ token })}` : "";
    const socket = new WebSocket(`ws://localhost:${Number(port)}/${query}`, { dispatcher: new Agent() });
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#messages.emit("message", data);
    const isOpen = await new Promise<boolean>((resolve) => {
      socket.onopen = () => resolve(true);
      socket.onclose = socket.onerror = () => {
        this.#onEnd();
        resolve(false);
      };
    });
    if (isOpen) socket.send(JSON.stringify(["BuildTargetRequest", "target", TARGET]));
    return isOpen;
  }

  /** Undefined if it ended instead, as it does when a builder's code has changed. */
  async build(signal: AbortSignal): Promise<ToolResult | undefined> {
    if (!this.isRunning) return undefined;
    const messages = on(this.#messages, "message", { signal });
    this.#socket?.send(JSON.stringify(["BuildRequest"]));
    const log: unknown[] = [];
    for await (const [text] of messages) {
      if (text === undefined) break;
      const [type, ...rest] = JSON.parse(text);
      const message = fieldsOf(rest);
      if (type === "ShutdownNotification") break;
      if (type === "ServerLog") log.push(message.message, ...[message.error ?? []].flat());
      if (type !== "BuildResults") continue;
      const statuses = (message.results as unknown[][]).map(([, ...result]) => fieldsOf(result).status);
      if (statuses.includes("started")) continue;
      return { exitCode: statuses.includes("failed") ? 1 : 0, stdout: log.join("\n"), stderr: "" };
    }
    return undefined;
  }

  async close(): Promise<void> {
    this.#socket?.close();
    const { pid, exitCode, signalCode } = this.child;
    // It runs its builders in a child of its own.
    if (pid !== undefined && exitCode === null && signalCode === null)
      process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
    await this.#exited;
  }

  #onEnd(): void {
    this.isRunning = false;
    this.#messages.emit("message", undefined);
  }
}

/** Where recent releases write the daemon's address, and where earlier ones do. */
function portFiles(cwd: string, { USER = "", TMPDIR }: Environment): string[] {
  const name = `${createHash("md5").update(cwd, "latin1").digest("base64url")}==`;
  return [
    join(cwd, ".dart_tool", "build_daemon", PORT_FILE),
    join(TMPDIR ?? tmpdir(), USER, name, PORT_FILE),
  ];
}
