import { digestOf } from "../system/digest.ts";
import { BadContent } from "./faults.ts";
import type { Message } from "./messages.ts";

/** How the API names some bytes: by their SHA-256 and their length. */
export interface Digest {
  readonly hash: string;
  readonly sizeBytes: number;
}

/** Bytes for a server to store. */
export interface Blob {
  readonly digest: Digest;
  /** The bytes, or the path of a file that has them. */
  readonly content: Uint8Array | string;
}

export function blobOf(content: Uint8Array): Blob {
  return { digest: { hash: digestOf(content), sizeBytes: content.length }, content };
}

export function blobOfFile(file: { path: string; digest: string; size: number }): Blob {
  return { digest: { hash: file.digest, sizeBytes: file.size }, content: file.path };
}

/** Checks a digest that a server has sent, before it becomes part of a request. */
export function checkDigest({ hash = "", sizeBytes = 0 }: Message<"Digest"> = {}, maxBytes: number): Digest {
  if (!/^[0-9a-f]{64}$/.test(hash) || sizeBytes < 0)
    throw new BadContent("it sent a digest that is not a SHA-256");
  if (sizeBytes > maxBytes)
    throw new BadContent(`it offered ${sizeBytes} bytes, and the limit is ${maxBytes}`);
  return { hash, sizeBytes };
}
