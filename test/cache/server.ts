import { buffer } from "node:stream/consumers";
import { seal } from "../../src/cache/sealed.ts";
import { decode, encode } from "../../src/remote/messages.ts";
import { serve } from "../support/http.ts";
import { sha256 } from "../support/programs.ts";

export const decodeActionResult = (bytes: Uint8Array) => decode("ActionResult", bytes).outputFiles;
export const encodeActionResult = (outputFiles) => encode("ActionResult", { outputFiles });

/** A remote cache on loopback, whose bodies are in `stored`. */
export async function cacheServer(stored = new Map<string, Buffer>()) {
  const { url } = await serve(async (request, response) => {
    if (request.method === "PUT") stored.set(request.url, await buffer(request));
    response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
  });
  return { url, stored };
}

/** Lets `edit` change each entry in place, and seals it again. Gives the number of entries that changed. */
export function editEntries(stored: Map<string, Buffer>, edit: (entry) => unknown) {
  let changed = 0;
  for (const [address, result] of [...stored].filter(([address]) => address.startsWith("/ac/"))) {
    const [own] = decodeActionResult(result);
    const [, json] = stored.get(`/cas/${own.digest.hash}`).toString().split("\n");
    const entry = JSON.parse(json);
    edit(entry);
    if (JSON.stringify(entry) === json) continue;
    const body = Buffer.from(seal(address.slice("/ac/".length), entry));
    const digest = { hash: sha256(body), sizeBytes: body.length };
    stored.set(`/cas/${digest.hash}`, body);
    stored.set(address, Buffer.from(encodeActionResult([{ ...own, digest }])));
    changed++;
  }
  return changed;
}
