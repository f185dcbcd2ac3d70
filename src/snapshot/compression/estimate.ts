import { promisify } from "node:util";
import { deflateRaw } from "node:zlib";
import type { SnapshotFile } from "../snapshot.ts";
import { type CompressionKind, writePayload } from "./payload.ts";

/** The size of `small` over that of `fast`, on the libraries of docs/compression.md. To encode would take seconds. */
const SMALL_OVER_FAST = 0.78;

/** For each MB of data, on one core of a server. docs/performance.md has the measurements. */
const STARTUP_MS = { fast: 7, small: 23 };

export interface CompressionEstimate {
  /** The data blobs of every snapshot in the file. Once compressed, they are memory that cannot be evicted. */
  readonly inflatedSize: number;
  /** As they are stored or, if they are not compressed, as `fast` would store them. */
  readonly deflatedSize: number;
  /** What they take in a zip when they are not compressed. */
  readonly zippedSize: number;
  readonly choices: readonly {
    readonly kind: CompressionKind;
    readonly size: number;
    readonly startupMs: number;
  }[];
}

/** About how long the loader takes on a server. A phone takes longer. */
export function estimateStartupMs(inflatedSize: number, kind: CompressionKind = "fast"): number {
  return Math.ceil((inflatedSize / 1e6) * STARTUP_MS[kind]);
}

/** What the data compresses to, or already has. Needs no linker, so it leaves out the loader and page padding. */
export async function estimateCompression(file: SnapshotFile): Promise<CompressionEstimate> {
  const sizes = { fast: 0, small: 0 };
  let [inflatedSize, deflatedSize, zippedSize, largest] = [0, 0, 0, 0];
  for (const { blobs, compression } of file.snapshots) {
    const data = Buffer.concat(blobs.filter((blob) => blob.kind === "data").map((blob) => blob.bytes));
    const stored = (kind: CompressionKind): number | undefined =>
      compression?.kind === kind ? compression.deflatedSize : undefined;
    const zipped = promisify(deflateRaw)(data);
    const fast = stored("fast") ?? (await writePayload(data)).length;
    sizes.fast += fast;
    sizes.small += stored("small") ?? Math.round(fast * SMALL_OVER_FAST);
    inflatedSize += data.length;
    deflatedSize += compression?.deflatedSize ?? fast;
    zippedSize += (await zipped).length;
    largest = Math.max(largest, data.length);
  }
  const choices = (["fast", "small"] as const).map((kind) => ({
    kind,
    size: sizes[kind],
    startupMs: estimateStartupMs(largest, kind),
  }));
  return { inflatedSize, deflatedSize, zippedSize, choices };
}
