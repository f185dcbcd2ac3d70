import type { Blob, Digest } from "../../remote/blob.ts";
import type { Message } from "../../remote/messages.ts";

/** A remote cache, in one of Bazel's two protocols. A request that fails throws. */
export interface CacheServer {
  /** What messages call it. */
  readonly name: string;
  getResult(key: string): Promise<Message<"ActionResult"> | undefined>;
  putResult(key: string, result: Message<"ActionResult">): Promise<void>;
  /** Hands at most `digest.sizeBytes` to `take`, piece by piece. False if the server has no such blob. */
  getBlob(digest: Digest, take: (piece: Uint8Array) => unknown): Promise<boolean>;
  putBlobs(blobs: readonly Blob[]): Promise<void>;
  close?(): Promise<void>;
}
