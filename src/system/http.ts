export type Fetch = (url: URL | string, init: RequestInit) => Promise<Response>;

/** A `fetch` that follows the proxy variables in `env`, which Node's own does not read. */
export async function fetcherFor(env: NodeJS.ProcessEnv): Promise<Fetch> {
  const variable = (name: string): string => (env[name] || env[name.toUpperCase()] || "").trim();
  const [httpProxy, httpsProxy] = [asUrl(variable("http_proxy")), asUrl(variable("https_proxy"))];
  if (!httpProxy && !httpsProxy) return fetch;
  const undici = await import("undici");
  // Proxies commonly allow a tunnel only to port 443, so a plain request is forwarded instead.
  const options = { httpProxy, httpsProxy, noProxy: variable("no_proxy"), proxyTunnel: false };
  const dispatcher = new undici.EnvHttpProxyAgent(options);
  // Node's types for the same standard come from another version of undici.
  return (url, init) =>
    undici.fetch(url, { ...(init as object), dispatcher }) as unknown as Promise<Response>;
}

/** For curl and Dart, `host:port` is enough. The value stays out of the message, since it may hold a password. */
function asUrl(proxy: string): string {
  const url = !proxy || proxy.includes("://") ? proxy : `http://${proxy}`;
  if (url && !URL.canParse(url)) throw new Error("HTTP_PROXY or HTTPS_PROXY is not a URL");
  return url;
}

/** What went wrong with a request. `fetch` wraps the reason in errors that say only that it failed. */
export function reasonOf(error: unknown): string {
  const { cause, message, code } = error as NodeJS.ErrnoException;
  return (cause instanceof Error && reasonOf(cause)) || message || code || "";
}
