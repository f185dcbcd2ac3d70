import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type CompressionKind, writePayload } from "../../snapshot/index.ts";
import { resourcePath } from "../../system/installation.ts";

/** LZMA's encoder takes seconds and never yields, so it gets a thread. Other targets and Ctrl-C need this one. */
export async function payloadOf(
  data: Uint8Array,
  kind: CompressionKind,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  if (kind === "fast") return writePayload(data);
  // The bundler makes this file from worker/main.ts. The data is copied, or the whole library would be sent with it.
  const worker = new Worker(resourcePath("../dist/worker/compress.js"), {
    workerData: new Uint8Array(data),
    execArgv: [],
  });
  try {
    const [payload] = await once(worker, "message", { signal });
    return payload;
  } finally {
    await worker.terminate();
  }
}
