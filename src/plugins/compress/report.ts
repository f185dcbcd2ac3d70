import { promisify } from "node:util";
import { deflateRaw } from "node:zlib";
import prettyBytes from "pretty-bytes";
import type { CompressionKind, SnapshotFile } from "../../snapshot/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

/** Of the library alone, also when it is in a framework. */
export interface LibrarySize {
  readonly bytes: number;
  /** Deflated as in a zip archive, which is about what a download costs. */
  readonly zippedBytes: number;
}

export interface CompressResult {
  /** Unless it is `compressed`, the output is a copy of the input. */
  readonly status: "compressed" | "already-compressed" | "not-smaller";
  /** The output is a Mach-O file that has no signature. */
  readonly mustSign: boolean;
  readonly before: LibrarySize;
  readonly after: LibrarySize;
  /** The inflated data, which the system can no longer drop and read again. For a universal file, the largest. */
  readonly unevictableBytes: number;
  /** The kind that the output has, if it is compressed. */
  readonly compression?: CompressionKind;
  /** An estimate of what decoding adds to start-up, on one core of a server. */
  readonly startupMs?: number;
  /** All of the above, as a sentence or two. */
  readonly summary: string;
  readonly diagnostics: readonly Diagnostic[];
}

export type CompressFacts = Omit<CompressResult, "summary" | "diagnostics">;

const PIECE_SIZE = 1 << 20;
const WINDOW_SIZE = 1 << 15;

/** Deflates in pieces, on every core. Each is given the window before it, so together they are as one stream. */
export async function sizeOf(bytes: Uint8Array): Promise<LibrarySize> {
  const sizes: Promise<number>[] = [];
  for (let at = 0; at < bytes.length; at += PIECE_SIZE) {
    const options = at > 0 ? { dictionary: bytes.subarray(at - WINDOW_SIZE, at) } : {};
    sizes.push(
      promisify(deflateRaw)(bytes.subarray(at, at + PIECE_SIZE), options).then(({ length }) => length),
    );
  }
  return {
    bytes: bytes.length,
    zippedBytes: (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0),
  };
}

export function signatureSize({ snapshots }: SnapshotFile): number {
  const sections = snapshots.flatMap(({ binary }) => binary.sections);
  return sections.reduce((sum, { kind, fileSize }) => sum + (kind === "signature" ? fileSize : 0), 0);
}

/** Losing a signature that must be made again is no saving. */
export function unsignedSize(file: SnapshotFile): number {
  return file.bytes.length - signatureSize(file);
}

export function summarize(
  { status, before, after, mustSign, unevictableBytes, startupMs }: CompressFacts,
  signature: number,
): string {
  if (status === "not-smaller") return `Left the library as it was, at ${prettyBytes(after.bytes)}.`;
  const costs =
    `Its ${prettyBytes(unevictableBytes)} of data will stay in memory, which the system cannot evict.\n` +
    `Decoding it adds about ${startupMs} ms to start-up on a server's CPU, and more on a phone.`;
  if (status === "already-compressed") {
    return `The library is already compressed, at ${prettyBytes(after.bytes)}.\n${costs}`;
  }
  const change = (from: number, to: number): string =>
    `${prettyBytes(from)} to ${prettyBytes(to)} (${to > from ? "+" : ""}${((100 * (to - from)) / from).toFixed(1)}%)`;
  return [
    `Compressed the library from ${change(before.bytes, after.bytes)}.`,
    ...(mustSign && signature > 0 ? [`${prettyBytes(signature)} of the saving is its old signature.`] : []),
    `Zipped, as for a download, it goes from ${change(before.zippedBytes, after.zippedBytes)}.`,
    costs,
  ].join("\n");
}

export function notSmaller(input: SnapshotFile, relinked: SnapshotFile): Diagnostic {
  return {
    code: "compress-not-smaller",
    severity: "warning",
    message:
      `Compressing would add ${prettyBytes(unsignedSize(relinked) - unsignedSize(input))} to the library, ` +
      "so it was left as it was.",
    hint: "Turn compression off for this build.",
  };
}
