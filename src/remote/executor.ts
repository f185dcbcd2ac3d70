import { closeSync, mkdtempSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolResult } from "../system/processes/tool.ts";
import { type Action, encodeAction } from "./action.ts";
import { checkDigest } from "./blob.ts";
import { Connection, faultOf } from "./connection.ts";
import { BadContent, ServerFault } from "./faults.ts";
import type { Message } from "./messages.ts";
import { execute } from "./operation.ts";
import type { ExecutorSettings, RemoteProgress } from "./settings.ts";
import { Storage } from "./storage.ts";

const SHA256 = 1;
const ATTEMPTS = 3;
/** Servers differ in which of these they give for an evicted blob, a lost worker or a forgotten action. */
const LOST_WORK = ["NOT_FOUND", "FAILED_PRECONDITION"];
/** Node reads no larger file at once, and no tool of a build makes one. */
const MAX_FILE_BYTES = 2 ** 31;
const MAX_LOG_BYTES = 32 * 1024 * 1024;

/** The server has accepted an action, and has then failed to run it. */
class LostAction extends ServerFault {}

/** The part of a run that is on this machine. */
export interface Destination {
  /** The folder that stands for the action's `cwd`. The outputs are put there. */
  readonly dir: string;
  onProgress(progress: RemoteProgress): void;
}

/** Runs actions on a server's workers. */
export class Executor {
  readonly #connection: Connection;
  readonly #storage: Storage;
  #checked: Promise<void> | undefined;

  constructor(
    private readonly settings: ExecutorSettings,
    private readonly signal: AbortSignal,
  ) {
    this.#connection = new Connection(settings);
    this.#storage = new Storage(this.#connection);
  }

  /** Throws a `ServerFault` if there is no result, and then has changed no file. A tool that fails is a result. */
  async run(action: Action, destination: Destination): Promise<ToolResult> {
    this.#checked ??= this.#checkCapabilities();
    await this.#checked;
    for (let attempt = 1; ; attempt++) {
      try {
        // What went wrong may be a result that the server has cached.
        return await this.#attempt(action, destination, attempt > 1 || action.doNotCache);
      } catch (error) {
        if (attempt === ATTEMPTS || !isWorthRepeating(error)) throw error;
      }
    }
  }

  close(): void {
    this.#connection.close();
  }

  async #checkCapabilities(): Promise<void> {
    const request = { instanceName: this.settings.instance };
    const { executionCapabilities = {} } = await this.#connection.ask(
      "GetCapabilities",
      request,
      this.signal,
    );
    const { execEnabled, digestFunction, digestFunctions = [] } = executionCapabilities;
    if (!execEnabled) throw new ServerFault("it is only a cache, and runs no actions");
    if (![digestFunction, ...digestFunctions].includes(SHA256))
      throw new ServerFault("it does not use SHA-256");
  }

  async #attempt(action: Action, destination: Destination, skipCacheLookup?: boolean): Promise<ToolResult> {
    const { signal, settings } = this;
    const { onProgress } = destination;
    const runTimeoutSeconds = action.timeoutSeconds ?? settings.runTimeoutSeconds;
    const { digest, blobs } = encodeAction({ ...action, timeoutSeconds: runTimeoutSeconds });
    await this.#storage.upload(blobs, signal, (bytes, totalBytes) =>
      onProgress({ state: "uploading", bytes, totalBytes }),
    );
    const { result, cachedResult, status } = await execute(
      this.#connection,
      { instanceName: settings.instance, actionDigest: digest, skipCacheLookup },
      { ...settings, runTimeoutSeconds, signal, onProgress },
    );
    // A failed status comes with an exit code of 0.
    if (status?.code) {
      const fault = faultOf(status);
      if (fault.status !== "DEADLINE_EXCEEDED") throw new LostAction(fault.message);
      if (action.timeoutSeconds) return { stdout: "", stderr: "", exitCode: -1, timedOut: true };
      throw new ServerFault(`the action ran for more than ${runTimeoutSeconds} s`);
    }
    if (!result) throw new BadContent("it sent no result");
    const { exitCode = 0 } = result;
    // Servers cache failures by default, although the worker may have been repaired since.
    if (exitCode !== 0 && cachedResult && !skipCacheLookup) return this.#attempt(action, destination, true);
    const stdout = await this.#readLog(result.stdoutRaw, result.stdoutDigest);
    const stderr = await this.#readLog(result.stderrRaw, result.stderrDigest);
    if (exitCode === 0) await this.#fetchOutputs(action.outputs ?? [], result, destination);
    return { stdout, stderr, exitCode };
  }

  async #readLog(inline: Uint8Array | undefined, digest: Message<"Digest"> | undefined): Promise<string> {
    const pieces = inline?.length ? [inline] : [];
    if (pieces.length === 0 && digest?.sizeBytes)
      await this.#storage.download(
        checkDigest(digest, MAX_LOG_BYTES),
        (piece) => pieces.push(piece),
        this.signal,
      );
    // As with a tool that runs here, the last line break is left out.
    return Buffer.concat(pieces)
      .toString()
      .replace(/\r?\n$/, "");
  }

  /** Takes only the files that were asked for, so that the server chooses no path. */
  async #fetchOutputs(
    paths: readonly string[],
    { outputFiles = [] }: Message<"ActionResult">,
    { dir, onProgress }: Destination,
  ): Promise<void> {
    const outputs = paths.map((path) => {
      const file = outputFiles.find((each) => each.path === path);
      if (!file) throw new BadContent(`the tool ended well, but the result has no file ${path}`);
      return {
        path,
        digest: checkDigest(file.digest, MAX_FILE_BYTES),
        mode: file.isExecutable ? 0o755 : 0o644,
      };
    });
    const totalBytes = outputs.reduce((sum, { digest }) => sum + digest.sizeBytes, 0);
    let bytes = 0;
    const staging = mkdtempSync(join(dir, ".download-"));
    try {
      for (const [index, { digest, mode }] of outputs.entries()) {
        const fd = openSync(join(staging, `${index}`), "wx", mode);
        const take = (piece: Uint8Array): void => {
          writeFileSync(fd, piece);
          bytes += piece.length;
          onProgress({ state: "downloading", bytes, totalBytes });
        };
        await this.#storage.download(digest, take, this.signal).finally(() => closeSync(fd));
      }
      for (const [index, { path }] of outputs.entries())
        renameSync(join(staging, `${index}`), join(dir, path));
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }
}

/** Each attempt starts by sending what the server lacks, so one remedy serves for all of these. */
function isWorthRepeating(error: unknown): boolean {
  if (error instanceof LostAction || error instanceof BadContent) return true;
  return error instanceof ServerFault && LOST_WORK.includes(error.status ?? "");
}
