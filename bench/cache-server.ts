import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** Keeps what it is given in memory, so that the benchmark needs no server installed. */
export async function startCacheServer(): Promise<{ url: string; close(): void }> {
  const bodies = new Map<string | undefined, Buffer>();
  const server = createServer(async (request, response) => {
    if (request.method === "PUT") bodies.set(request.url, await buffer(request));
    const body = bodies.get(request.url);
    response.writeHead(body ? 200 : 404).end(request.method === "GET" ? body : undefined);
  }).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
