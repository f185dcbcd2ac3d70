import * as grpc from "@grpc/grpc-js";
import { decode, encode, METHODS, type Method } from "../../../src/remote/messages.ts";

/** One call through the proxy. A test may change what passes, by editing the decoded messages. */
export interface Call {
  method: Method;
  headers: Record<string, unknown>;
  requests: Record<string, never>[];
  /** How many calls of this method came before it. */
  index: number;
  /** Ends the call with this status. */
  fail(code: keyof typeof grpc.status, details?: string): void;
  /** Passes nothing more on, and leaves the call open. */
  hang(): void;
}

export interface Meddler {
  request?(call: Call, request): void;
  /** Gives a response to send in place of the server's. */
  response?(call: Call, response): unknown;
}

const raw = (bytes: Buffer) => bytes;

/** Stands between dart-build and a real server, notes each call, and lets a test break it. */
export async function startProxy(
  port: number,
  meddler: Meddler = {},
  credentials = grpc.ServerCredentials.createInsecure(),
) {
  const upstream = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure());
  const server = new grpc.Server();
  const calls: Call[] = [];
  for (const [method, [service, requestType, responseType]] of Object.entries(METHODS)) {
    const path = `/${service}/${method}`;
    // On the wire, every kind of call is a pair of streams.
    const relay = (near: grpc.ServerDuplexStream<Buffer, Buffer>) => {
      const far = upstream.makeBidiStreamRequest(path, raw, raw);
      let isOver = false;
      const end = (status: Partial<grpc.StatusObject>) => {
        if (!isOver) status.code ? near.emit("error", status) : near.end();
        isOver = true;
        far.cancel();
      };
      const call: Call = {
        method: method as Method,
        headers: near.metadata.getMap(),
        requests: [],
        index: calls.filter((each) => each.method === method).length,
        fail: (code, details = "") => end({ code: grpc.status[code], details }),
        hang() {
          isOver = true;
        },
      };
      calls.push(call);
      near.on("data", (bytes) => {
        const request = decode(requestType, bytes) as never;
        call.requests.push(request);
        if (!isOver) meddler.request?.(call, request);
        if (!isOver) far.write(bytes);
      });
      near.on("end", () => isOver || far.end()).on("cancelled", () => far.cancel());
      far.on("data", (bytes) => {
        const changed = !isOver && meddler.response?.(call, decode(responseType, bytes));
        if (!isOver) near.write(changed ? encode(responseType, changed) : bytes);
      });
      far
        .on("error", ({ code, details }: grpc.ServiceError) => end({ code, details }))
        .on("end", () => end({}));
    };
    server.register(path, relay, raw, raw, "bidi");
  }
  const own = await new Promise<number>((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
  );
  return {
    port: own,
    url: `grpc://127.0.0.1:${own}`,
    callsOf: (method: Method) => calls.filter((call) => call.method === method),
    calls,
    /** The blobs that were uploaded. */
    get uploads() {
      const writes = calls.filter(({ method }) => method === "Write");
      return writes.map(({ requests }) => Buffer.concat(requests.map(({ data }) => data)));
    },
    close() {
      server.forceShutdown();
      upstream.close();
    },
  };
}
