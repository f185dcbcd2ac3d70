import pLimit from "p-limit";
import { Allowance } from "./allowance.ts";

const CONNECTIONS = 8;

/** The server answered, but with something else than what was asked for. */
export class BadContent extends Error {}

/** An HTTP server that stores bodies by path. Downloads and uploads each have `timeoutSeconds`, in all. */
export class Server {
  readonly #base: URL;
  readonly #headers: Record<string, string>;
  readonly #downloads: Allowance;
  readonly #uploads: Allowance;
  readonly #limit = pLimit(CONNECTIONS);

  constructor(
    url: string,
    timeoutSeconds: number,
    env: NodeJS.ProcessEnv,
    private readonly signal: AbortSignal,
  ) {
    this.#base = new URL(url);
    this.#base.pathname = this.#base.pathname.replace(/\/*$/, "/");
    this.#headers = authorization(env);
    this.#downloads = new Allowance(timeoutSeconds);
    this.#uploads = new Allowance(timeoutSeconds);
  }

  /** Leaves out the path, which may be a secret too. */
  get name(): string {
    return this.#base.origin;
  }

  /** Hands a body of at most `maxBytes` to `take`. Undefined if the server has none. */
  get<T>(
    path: string,
    maxBytes: number,
    take: (body: AsyncIterable<Uint8Array>) => Promise<T>,
  ): Promise<T | undefined> {
    return this.#request(this.#downloads, path, {}, async (response) => {
      if (response.status === 200) return take(atMost(maxBytes, response));
      await response.body?.cancel();
      if (response.status !== 404) throw refusal(response);
    });
  }

  /** Only a `Blob` can be sent again after a redirect. */
  put(path: string, body: Blob): Promise<void> {
    return this.#request(this.#uploads, path, { method: "PUT", body }, async (response) => {
      await response.body?.cancel();
      if (!response.ok) throw refusal(response);
    });
  }

  /** `fetch` follows redirects, and drops the authorization header on one that leaves the origin. */
  #request<T>(
    allowance: Allowance,
    path: string,
    init: RequestInit,
    handle: (response: Response) => Promise<T>,
  ): Promise<T> {
    const signal = AbortSignal.any([this.signal, allowance.signal]);
    const send = async (): Promise<T> =>
      handle(await fetch(new URL(path, this.#base), { ...init, headers: this.#headers, signal }));
    return allowance.during(() => this.#limit(send));
  }
}

function authorization(env: NodeJS.ProcessEnv): Record<string, string> {
  const token = env.DART_BUILD_REMOTE_CACHE_TOKEN?.trim();
  const { DART_BUILD_REMOTE_CACHE_USER: user, DART_BUILD_REMOTE_CACHE_PASSWORD: password = "" } = env;
  // `fetch` would quote a header that it cannot send in its error, so none gets that far.
  if (token) return { authorization: `Bearer ${token.replace(/[^!-~]/g, "")}` };
  return user ? { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` } : {};
}

function refusal({ status }: Response): Error {
  return new Error(`it answered ${status}${status === 401 || status === 403 ? " (not authorised)" : ""}`);
}

async function* atMost(maxBytes: number, { body }: Response): AsyncIterable<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new BadContent("it sent more than was asked for");
    yield chunk;
  }
}
