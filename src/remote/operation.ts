import { setTimeout as sleep } from "node:timers/promises";
import { MAX_TIMER_MS, timerFor } from "../system/timers.ts";
import type { Connection } from "./connection.ts";
import { BadContent, ServerFault } from "./faults.ts";
import { decode, type Message, type MessageName } from "./messages.ts";
import type { RemoteProgress } from "./settings.ts";

type State = "submitted" | "queued" | "running";

/** By `ExecutionStage`: unknown, checking the cache, queued, executing and completed. */
const STATES: readonly State[] = ["submitted", "submitted", "queued", "running", "running"];

/** How long an interrupted build waits for the server to take note. */
const CANCEL_MS = 2000;

export interface Waiting {
  readonly queueTimeoutSeconds: number;
  readonly runTimeoutSeconds: number;
  readonly signal: AbortSignal;
  onProgress(progress: RemoteProgress): void;
}

/** Has the server run an action whose blobs it has, and follows that to its end. If the wait ends first, it cancels the action. */
export async function execute(
  connection: Connection,
  request: Message<"ExecuteRequest">,
  waiting: Waiting,
): Promise<Message<"ExecuteResponse">> {
  const ended = new AbortController();
  const signal = AbortSignal.any([waiting.signal, ended.signal]);
  const limits = timeLimits(waiting, connection.server.timeoutSeconds, (why) =>
    ended.abort(new ServerFault(why)),
  );
  // A stream that is open while the server answers is healthy, although some servers send nothing on it.
  let onAnswer: (() => void) | undefined;
  keepAsking(connection, signal, () => onAnswer?.()).catch((error) => ended.abort(error));

  let latest: Message<"Operation"> = {};
  try {
    await connection.retry(signal, async (advanced) => {
      const take = (operation: Message<"Operation">): void => {
        advanced();
        latest = operation;
        if (operation.done) return;
        const { stage = 0 } = unpack("ExecuteOperationMetadata", operation.metadata);
        const state = STATES[stage] ?? "submitted";
        limits.enter(state);
        waiting.onProgress({ state });
      };
      const { name } = latest;
      const options = { signal, mayIdle: true };
      onAnswer = advanced;
      try {
        await (name
          ? connection.receive("WaitExecution", { name }, take, options)
          : connection.receive("Execute", request, take, options));
      } finally {
        onAnswer = undefined;
      }
      if (!latest.done) throw new ServerFault("it stopped reporting on the action", "UNAVAILABLE");
    });
    return latest.error ? { status: latest.error } : unpack("ExecuteResponse", latest.response);
  } catch (error) {
    const { name, done } = latest;
    // A server that misses this ends the action at its timeout.
    if (name && !done)
      await connection.ask("CancelOperation", { name }, AbortSignal.timeout(CANCEL_MS)).catch(() => {});
    throw error;
  } finally {
    limits.clear();
    ended.abort();
  }
}

/** One limit for each stay in the queue, and one for the whole, since a server need not say that an action is queued. */
function timeLimits(
  { queueTimeoutSeconds, runTimeoutSeconds }: Waiting,
  graceSeconds: number,
  expire: (why: string) => void,
): { enter(state: State): void; clear(): void } {
  const seconds = queueTimeoutSeconds + runTimeoutSeconds + graceSeconds;
  const whole = timerFor(seconds, () => expire(`it gave no result in ${seconds} s`));
  let queue: NodeJS.Timeout | undefined;
  const leaveQueue = (): void => {
    clearTimeout(queue);
    queue = undefined;
  };
  return {
    enter(state) {
      if (state !== "queued") return leaveQueue();
      const why = `no worker took the action in ${queueTimeoutSeconds} s`;
      queue ??= timerFor(queueTimeoutSeconds, () => expire(why));
    },
    clear() {
      clearTimeout(whole);
      leaveQueue();
    },
  };
}

/**
 * Rejects when the server stops answering. A running action's stream is silent, and so is a dead server's. gRPC's
 * own pings would tell them apart, but servers hang up on a client that sends one more often than every five minutes.
 */
async function keepAsking(connection: Connection, signal: AbortSignal, onAnswer: () => void): Promise<never> {
  const { instance: instanceName, timeoutSeconds } = connection.server;
  for (;;) {
    await sleep(Math.min(timeoutSeconds * 1000, MAX_TIMER_MS), undefined, { signal });
    await connection.ask("GetCapabilities", { instanceName }, signal);
    onAnswer();
  }
}

function unpack<Name extends MessageName>(name: Name, any: Message<"Any"> | undefined): Message<Name> {
  try {
    return decode(name, any?.value ?? new Uint8Array());
  } catch {
    throw new BadContent(`it sent something else than an ${name}`);
  }
}
