import { openAsBlob } from "node:fs";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Digest, Blob as StoredBlob } from "../../remote/blob.ts";
import { BadContent } from "../../remote/faults.ts";
import { decode, encode, type Message } from "../../remote/messages.ts";
import { type Fetch, fetcherFor } from "../../system/http.ts";
import type { CacheServer } from "./cache-server.ts";
import { type Credentials, credentialsFrom } from "./credentials.ts";
import { TimeBudget } from "./time-budget.ts";

const CONNECTIONS = 8;
const MAX_RESULT_BYTES = 64 * 1024 * 1024;
const MAX_ERROR_BYTES = 64 * 1024;

/** The statuses with which a busy server asks for another try, as S3 and Google Cloud Storage do. */
const TRANSIENT_STATUSES = new Set([429, 500, 502, 503, 504]);
const RETRY_DELAYS_MS = [100, 400, 1000];

interface Outgoing {
  readonly method: string;
  readonly body?: Blob;
}

/** Bazel's HTTP protocol, which stores bodies by path. Downloads and uploads each have `timeoutSeconds`, in all. */
export class HttpCacheServer implements CacheServer {
  readonly #base: URL;
  readonly #credentials: Credentials;
  readonly #downloads: TimeBudget;
  readonly #uploads: TimeBudget;
  readonly #limit = pLimit(CONNECTIONS);
  readonly #sent = new Map<string, Promise<void>>();
  #fetch: Promise<Fetch> | undefined;

  constructor(
    url: string,
    timeoutSeconds: number,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal: AbortSignal,
  ) {
    this.#base = new URL(url);
    this.#base.pathname = this.#base.pathname.replace(/\/*$/, "/");
    this.#credentials = credentialsFrom(env);
    this.#downloads = new TimeBudget(timeoutSeconds);
    this.#uploads = new TimeBudget(timeoutSeconds);
  }

  /** Leaves out the path, which may be a secret too. */
  get name(): string {
    return this.#base.origin;
  }

  async getResult(key: string): Promise<Message<"ActionResult"> | undefined> {
    const bytes = await this.#get(`ac/${key}`, MAX_RESULT_BYTES, buffer);
    try {
      return bytes && decode("ActionResult", bytes);
    } catch {
      throw new BadContent("an entry is not an ActionResult");
    }
  }

  putResult(key: string, result: Message<"ActionResult">): Promise<void> {
    return this.#put(`ac/${key}`, new Blob([encode("ActionResult", result)]));
  }

  async getBlob({ hash, sizeBytes }: Digest, take: (piece: Uint8Array) => unknown): Promise<boolean> {
    const receive = async (body: AsyncIterable<Uint8Array>): Promise<true> => {
      for await (const piece of body) await take(piece);
      return true;
    };
    return (await this.#get(`cas/${hash}`, sizeBytes, receive)) ?? false;
  }

  /** Does not ask whether the server has them, so that an upload repairs a damaged blob. */
  async putBlobs(blobs: readonly StoredBlob[]): Promise<void> {
    await Promise.all(blobs.map((blob) => this.#putOnce(blob)));
  }

  /** Steps often share a file, and Google Cloud Storage allows one write a second to each name. */
  #putOnce({ digest: { hash }, content }: StoredBlob): Promise<void> {
    const put = async (): Promise<void> =>
      this.#put(`cas/${hash}`, typeof content === "string" ? await openAsBlob(content) : new Blob([content]));
    const sent = this.#sent.get(hash) ?? put();
    this.#sent.set(hash, sent);
    return sent;
  }

  /** Hands a body of at most `maxBytes` to `take`. Undefined if the server has none. */
  #get<T>(
    path: string,
    maxBytes: number,
    take: (body: AsyncIterable<Uint8Array>) => Promise<T>,
  ): Promise<T | undefined> {
    return this.#request(this.#downloads, path, { method: "GET" }, async (response) => {
      if (response.status === 200) return take(atMost(maxBytes, response));
      const code = await bucketErrorCode(response);
      // S3 tells only those who may list the bucket that a key is missing. Wrong keys get other codes.
      const hidden = response.status === 403 && code === "AccessDenied" && this.#credentials.suitS3;
      const missing = response.status === 404 && code !== "NoSuchBucket";
      if (!missing && !hidden) throw refusal(response, code);
    });
  }

  /** Only a `Blob` can be sent again after a redirect. */
  #put(path: string, body: Blob): Promise<void> {
    return this.#request(this.#uploads, path, { method: "PUT", body }, async (response) => {
      if (!response.ok) throw refusal(response, await bucketErrorCode(response));
      await response.body?.cancel();
    });
  }

  #request<T>(
    budget: TimeBudget,
    path: string,
    init: Outgoing,
    handle: (response: Response) => Promise<T>,
  ): Promise<T> {
    const signal = AbortSignal.any([this.signal, budget.signal]);
    const url = new URL(path, this.#base);
    const send = async (): Promise<T> => {
      for (const delay of RETRY_DELAYS_MS) {
        const response = await this.#send(url, init, signal);
        if (!TRANSIENT_STATUSES.has(response.status)) return handle(response);
        await response.body?.cancel();
        // The random part keeps the machines of a team from all coming back at once.
        await sleep(delay * (0.5 + Math.random()), undefined, { signal });
      }
      return handle(await this.#send(url, init, signal));
    };
    return budget.during(() => this.#limit(send));
  }

  async #send(url: URL, init: Outgoing, signal: AbortSignal): Promise<Response> {
    this.#fetch ??= fetcherFor(this.env);
    const fetch = await this.#fetch;
    const authorized = await this.#credentials.authorize(init.method, url);
    const headers = new Headers(authorized.headers);
    // Node 26 would ask for zstd. bazel-remote then sends several frames, of which early releases decode only the first.
    headers.set("accept-encoding", "gzip");
    return fetch(url, { ...init, ...authorized, headers: [...headers], signal });
  }
}

/** Uses up the body. Storage buckets name their errors there, in XML. */
async function bucketErrorCode(response: Response): Promise<string | undefined> {
  if (!response.headers.get("content-type")?.includes("xml")) return void (await response.body?.cancel());
  return /<Code>([A-Za-z]{1,60})<\/Code>/.exec(await text(atMost(MAX_ERROR_BYTES, response)))?.[1];
}

function refusal({ status }: Response, code: string | undefined): Error {
  const reason = code ?? (status === 401 || status === 403 ? "not authorised" : undefined);
  return new Error(`it answered ${status}${reason ? ` (${reason})` : ""}`);
}

async function* atMost(maxBytes: number, { body }: Response): AsyncIterable<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new BadContent("it sent more than was asked for");
    yield chunk;
  }
}
