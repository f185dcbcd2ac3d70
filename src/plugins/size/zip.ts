import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createDeflateRaw } from "node:zlib";
import pLimit from "p-limit";

const CHUNK = 1 << 20;

/** Each file deflated by itself, or stored if that is smaller, as in a zip archive. About what a download costs. */
export async function zippedSize(paths: readonly string[], signal?: AbortSignal): Promise<number> {
  // As many as Node has threads for zlib.
  const sizes = await pLimit(4).map(paths, async (path) => {
    const file = createReadStream(path, { highWaterMark: CHUNK });
    let deflated = 0;
    const count = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      for await (const chunk of chunks) deflated += chunk.length;
    };
    await pipeline(file, createDeflateRaw({ chunkSize: CHUNK >> 2 }), count, { signal });
    return Math.min(deflated, file.bytesRead);
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}
