import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import pLimit from "p-limit";
import type { Blob, Digest } from "./blob.ts";
import type { Connection } from "./connection.ts";
import { BadContent } from "./faults.ts";
import type { Message } from "./messages.ts";

const STREAMS = 8;
/** Servers refuse a message of 4 MiB. */
const CHUNK_BYTES = 256 * 1024;
const DIGESTS_PER_REQUEST = 10_000;

/** The uploads that this process has under way. The programs of one command all need the same tools. */
const uploading = new Map<string, Promise<void>>();

/** A server's content-addressable storage. */
export class Storage {
  readonly #limit = pLimit(STREAMS);

  constructor(private readonly connection: Connection) {}

  /** Sends those of `blobs` that the server lacks. */
  async upload(
    blobs: readonly Blob[],
    signal: AbortSignal,
    onProgress?: (bytes: number, totalBytes: number) => void,
  ): Promise<void> {
    const missing = await this.#findMissing(blobs, signal);
    const totalBytes = missing.reduce((sum, { digest }) => sum + digest.sizeBytes, 0);
    let bytes = 0;
    await Promise.all(
      missing.map(async (blob) => {
        let counted = 0;
        const reach = (offset: number): void => {
          bytes += offset - counted;
          counted = offset;
          onProgress?.(bytes, totalBytes);
        };
        await this.#writeOnce(blob, signal, reach);
        reach(blob.digest.sizeBytes);
      }),
    );
  }

  /** Hands a blob to `take` piece by piece, and then throws if the pieces do not match the digest. */
  download(digest: Digest, take: (piece: Uint8Array) => unknown, signal: AbortSignal): Promise<void> {
    const { connection } = this;
    const resourceName = this.#resource("blobs", digest.hash, digest.sizeBytes);
    const hash = createHash("sha256");
    let readOffset = 0;
    return this.#limit(async () => {
      await connection.retry(signal, async (advanced) => {
        const receive = async ({ data }: Message<"ReadResponse">): Promise<void> => {
          if (!data?.length) return;
          readOffset += data.length;
          if (readOffset > digest.sizeBytes) throw new BadContent("it sent more than was asked for");
          hash.update(data);
          advanced();
          await take(data);
        };
        if (readOffset < digest.sizeBytes)
          await connection.receive("Read", { resourceName, readOffset }, receive, { signal });
      });
      if (hash.digest("hex") !== digest.hash) throw new BadContent("a file does not match its digest");
    });
  }

  async #findMissing(blobs: readonly Blob[], signal: AbortSignal): Promise<Blob[]> {
    // Every server has the empty blob.
    const filled = blobs.filter(({ digest }) => digest.sizeBytes > 0);
    const distinct = [...new Map(filled.map((blob) => [blob.digest.hash, blob])).values()];
    const instanceName = this.connection.server.instance;
    const missing = new Set<string | undefined>();
    for (let start = 0; start < distinct.length; start += DIGESTS_PER_REQUEST) {
      const blobDigests = distinct.slice(start, start + DIGESTS_PER_REQUEST).map(({ digest }) => digest);
      const response = await this.connection.ask("FindMissingBlobs", { instanceName, blobDigests }, signal);
      for (const { hash } of response.missingBlobDigests ?? []) missing.add(hash);
    }
    return distinct.filter(({ digest }) => missing.has(digest.hash));
  }

  #writeOnce(blob: Blob, signal: AbortSignal, reach: (offset: number) => void): Promise<void> {
    let furthest = 0;
    // Few servers can go on with a broken upload, so it starts again.
    const attempt = (advanced: () => void): Promise<void> => {
      const requests = this.#requests(blob, (offset) => {
        if (offset > furthest) advanced();
        furthest = Math.max(furthest, offset);
        reach(offset);
      });
      return this.connection.send("Write", requests, signal);
    };
    const write = (): Promise<void> => this.#limit(() => this.connection.retry(signal, attempt));
    const key = `${this.connection.server.url} ${this.#resource(blob.digest.hash)}`;
    const another = uploading.get(key);
    // The build that started it may be cancelled.
    if (another) return another.catch(write);
    const own = write().finally(() => uploading.delete(key));
    uploading.set(key, own);
    return own;
  }

  async *#requests(
    { digest, content }: Blob,
    reach: (offset: number) => void,
  ): AsyncIterable<Message<"WriteRequest">> {
    const resourceName = this.#resource("uploads", randomUUID(), "blobs", digest.hash, digest.sizeBytes);
    let writeOffset = 0;
    for await (const data of piecesOf(content)) {
      reach(writeOffset);
      yield { resourceName, writeOffset, data, finishWrite: writeOffset + data.length >= digest.sizeBytes };
      writeOffset += data.length;
    }
  }

  #resource(...parts: (string | number)[]): string {
    return [this.connection.server.instance || [], parts].flat().join("/");
  }
}

async function* piecesOf(content: Blob["content"]): AsyncIterable<Uint8Array> {
  if (typeof content === "string") yield* createReadStream(content, { highWaterMark: CHUNK_BYTES });
  else for (let at = 0; at < content.length; at += CHUNK_BYTES) yield content.subarray(at, at + CHUNK_BYTES);
}
