import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type * as Grpc from "@grpc/grpc-js";
import { isFile } from "../system/files/paths.ts";
import { distPath } from "../system/installation.ts";
import { timerFor } from "../system/timers.ts";
import { quote, ServerFault } from "./faults.ts";
import { decode, encode, METHODS, type Method, type RequestOf, type ResponseOf } from "./messages.ts";
import type { GrpcServer } from "./settings.ts";

/** It is bundled by itself, because it is large, and every start reads the whole of the main bundle. */
const grpc: typeof Grpc = createRequire(import.meta.url)(distPath("grpc.cjs"));

/** The statuses of a broken connection, a busy server or an impatient gateway. */
const TRANSIENT = [
  "UNAVAILABLE",
  "INTERNAL",
  "UNKNOWN",
  "CANCELLED",
  "ABORTED",
  "RESOURCE_EXHAUSTED",
  "DEADLINE_EXCEEDED",
];
const FIRST_DELAY_MS = 200;
const MAX_DELAY_MS = 2000;

const CHANNEL_OPTIONS: Grpc.ChannelOptions = {
  // A result may hold a tool's whole output.
  "grpc.max_receive_message_length": 32 * 1024 * 1024,
  // HTTP/2 otherwise waits for a round trip after each 64 KB.
  "grpc-node.flow_control_window": 16 * 1024 * 1024,
  // A new channel must not get the connection of one that fell silent.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.initial_reconnect_backoff_ms": FIRST_DELAY_MS,
  "grpc.max_reconnect_backoff_ms": MAX_DELAY_MS,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  "grpc.service_config_disable_resolution": 1,
};

/** A gRPC channel to one server. A call that fails throws a `ServerFault`, or else the reason of its signal. */
export class Connection {
  readonly #connect: () => Grpc.Client;
  #client: Grpc.Client;
  /** Each ends a call that is under way, as one that the server did not answer. */
  readonly #calls = new Set<() => void>();
  readonly #metadata: Grpc.Metadata = new grpc.Metadata();
  #hasAnswered = false;

  constructor(readonly server: GrpcServer) {
    const { protocol, hostname, port } = new URL(server.url);
    const isSecure = protocol === "grpcs:";
    const credentials = isSecure ? tlsCredentials(server.tls) : grpc.credentials.createInsecure();
    const address = `dns:${hostname}:${port || (isSecure ? 443 : 80)}`;
    this.#connect = () => new grpc.Client(address, credentials, CHANNEL_OPTIONS);
    this.#client = this.#connect();
    for (const [name, value] of Object.entries(server.headers ?? {}))
      if (value) this.#metadata.set(name, value);
  }

  /** One request, and its response. */
  ask<M extends Method>(method: M, request: RequestOf<M>, signal: AbortSignal): Promise<ResponseOf<M>> {
    return this.retry(signal, () =>
      this.#watch(signal, (track) => {
        return new Promise((resolve, reject) => {
          const settle = settler<ResponseOf<M>>(resolve, reject);
          track(this.#client.makeUnaryRequest(...describe(method), request, this.#metadata, settle));
        });
      }),
    );
  }

  /** One request, whose responses go to `take`. With `mayIdle`, the server may take any time between them. */
  receive<M extends Method>(
    method: M,
    request: RequestOf<M>,
    take: (response: ResponseOf<M>) => unknown,
    { signal, mayIdle }: { signal: AbortSignal; mayIdle?: boolean },
  ): Promise<void> {
    return this.#watch(signal, async (track, timer) => {
      if (mayIdle) clearTimeout(timer);
      const call = this.#client.makeServerStreamRequest(...describe(method), request, this.#metadata);
      // Cancelling a call raises an error on it, even after the loop has stopped listening.
      track(call.on("error", () => {}));
      for await (const response of call) {
        if (!mayIdle) timer.refresh();
        await take(response);
      }
    });
  }

  /** A stream of requests, which the server may end early. */
  send<M extends Method>(
    method: M,
    requests: AsyncIterable<RequestOf<M>>,
    signal: AbortSignal,
  ): Promise<void> {
    return this.#watch(signal, async (track, timer) => {
      let call!: Grpc.ClientWritableStream<RequestOf<M>>;
      const ended = new Promise((resolve, reject) => {
        call = this.#client.makeClientStreamRequest(
          ...describe(method),
          this.#metadata,
          settler(resolve, reject),
        );
      }).then(() => true);
      // It may fail while the next request is being read.
      ended.catch(() => {});
      track(call);
      for await (const request of requests) {
        const written = new Promise<false>((resolve) => call.write(request, () => resolve(false)));
        if (await Promise.race([ended, written])) return;
        timer.refresh();
      }
      call.end();
      await ended;
    });
  }

  /**
   * Repeats `attempt` after a transient fault, until it has failed for `timeoutSeconds` without calling `advanced`. A
   * server that has never answered gets only a second try, so that a wrong URL fails at once.
   */
  async retry<T>(signal: AbortSignal, attempt: (advanced: () => void) => Promise<T>): Promise<T> {
    let failures = 0;
    let failingSince = 0;
    const advanced = (): void => {
      failures = 0;
    };
    for (;;) {
      try {
        return await attempt(advanced);
      } catch (error) {
        if (!(error instanceof ServerFault && TRANSIENT.includes(error.status ?? ""))) throw error;
        if (failures === 0) failingSince = performance.now();
        const patienceMs = this.#hasAnswered ? this.server.timeoutSeconds * 1000 : 0;
        if (failures > 0 && performance.now() - failingSince > patienceMs) throw error;
      }
      // The random part keeps the machines of a team from all coming back at once.
      const delay = Math.min(FIRST_DELAY_MS * 2 ** failures++, MAX_DELAY_MS) * (1 + Math.random() / 2);
      await sleep(delay, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  close(): void {
    this.#client.close();
  }

  /** A connection can die without a word, as when a laptop changes networks. Each of its calls is then tried on a new one. */
  #reconnect(): void {
    for (const giveUp of this.#calls) giveUp();
    this.#client.close();
    this.#client = this.#connect();
  }

  /** Cancels the call that `run` tracks when `signal` fires, when the timer runs out, and when `run` ends. */
  async #watch<T>(
    signal: AbortSignal,
    run: (track: (call: Grpc.Call) => void, timer: NodeJS.Timeout) => Promise<T>,
  ): Promise<T> {
    signal.throwIfAborted();
    const { timeoutSeconds } = this.server;
    let tracked: Grpc.Call | undefined;
    let wasSilent = false;
    const cancel = (): void => tracked?.cancel();
    const giveUp = (): void => {
      wasSilent = true;
      cancel();
    };
    const timer = timerFor(timeoutSeconds, () => (this.#hasAnswered ? this.#reconnect() : giveUp()));
    this.#calls.add(giveUp);
    signal.addEventListener("abort", cancel);
    try {
      const result = await run((call) => (tracked = call), timer);
      this.#hasAnswered = true;
      return result;
    } catch (error) {
      signal.throwIfAborted();
      const status = this.#hasAnswered ? "UNAVAILABLE" : undefined;
      if (wasSilent) throw new ServerFault(`it did not answer for ${timeoutSeconds} s`, status);
      const { code, details } = error as Partial<Grpc.ServiceError>;
      throw typeof code === "number" ? faultOf({ code, message: details }) : error;
    } finally {
      clearTimeout(timer);
      this.#calls.delete(giveUp);
      signal.removeEventListener("abort", cancel);
      cancel();
    }
  }
}

/** The fault for the status of a call or of an action. */
export function faultOf({ code = 0, message = "" }: { code?: number; message?: string }): ServerFault {
  const status = grpc.status[code] ?? `status ${code}`;
  return new ServerFault(message ? `${status} (${quote(message)})` : status, status);
}

function describe<M extends Method>(
  method: M,
): [
  path: string,
  serialize: (request: RequestOf<M>) => Buffer,
  deserialize: (bytes: Buffer) => ResponseOf<M>,
] {
  const [service, request, response] = METHODS[method];
  return [
    `/${service}/${method}`,
    (message) => encode(request, message),
    (bytes) => decode(response, bytes) as ResponseOf<M>,
  ];
}

function settler<T>(resolve: (value: T) => void, reject: (error: unknown) => void): Grpc.requestCallback<T> {
  return (error, response) => (error ? reject(error) : resolve(response as T));
}

function tlsCredentials(tls: GrpcServer["tls"] = {}): Grpc.ChannelCredentials {
  const [ca, key, certificate] = (["ca", "key", "certificate"] as const).map((name) => {
    const path = tls[name];
    // The setting is not quoted, since it may hold the key itself.
    if (path && !isFile(path)) throw new ServerFault(`"${name}" under "tls" is not the path of a file`);
    return path ? readFileSync(path) : null;
  });
  try {
    return grpc.credentials.createSsl(ca, key, certificate);
  } catch (error) {
    throw new ServerFault(`its TLS files cannot be used (${quote((error as Error).message)})`);
  }
}
