import { setImmediate } from "node:timers/promises";
import { inflateSync } from "node:zlib";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type Binary, contentsOf, type Section } from "../binary/binary.ts";
import { corrupt } from "../binary/view.ts";
import { decodeSmall, encodeSmall } from "./small.ts";

/**
 * The compressed format. One section holds `MAGIC`, then three little-endian 32-bit numbers (the version,
 * the size inflated and the size deflated), then a stream: zlib's in version 1, and that of small.ts in version 2.
 * It inflates to the memory that starts at the lowest data symbol. resources/compress/loader.c reads the same layout.
 */
const MAGIC = "DBZS";
const VERSIONS = { fast: 1, small: 2 } as const;
const HEADER_SIZE = 16;

const SLICE_SIZE = 1 << 17;

export const PAYLOAD_SECTIONS = { elf: ".dart_deflated", macho: "__TEXT,__dart_deflated" } as const;

/** Some thirty times the data of the largest apps. */
export const MAX_DATA_SIZE = 2 ** 30;

/** `fast` is deflate. `small` is LZMA, which keeps its gain in a zip and takes longer to decode. */
export type CompressionKind = keyof typeof VERSIONS;

/** How a library's data is stored when it is compressed. */
export interface Compression {
  readonly version: number;
  /** Always given by the reader. Without it, `fast` is meant. */
  readonly kind?: CompressionKind;
  readonly inflatedSize: number;
  readonly deflatedSize: number;
}

export function payloadSection(binary: Binary): Section | undefined {
  return binary.sections.find(({ name }) => name === PAYLOAD_SECTIONS.elf || name === PAYLOAD_SECTIONS.macho);
}

export async function writePayload(data: Uint8Array, kind: CompressionKind = "fast"): Promise<Uint8Array> {
  const stream = kind === "small" ? encodeSmall(data) : await deflate(data);
  const header = Buffer.alloc(HEADER_SIZE, MAGIC);
  header.writeUInt32LE(VERSIONS[kind], 4);
  header.writeUInt32LE(data.length, 8);
  header.writeUInt32LE(stream.length, 12);
  return Buffer.concat([header, stream]);
}

async function deflate(data: Uint8Array): Promise<Uint8Array> {
  // pako's output is the same everywhere; that of Node's zlib depends on its version and the CPU.
  const { Deflate } = await import("pako");
  // Snapshot data changes character often, so short blocks (a low memLevel) gain more than longer searches do.
  const deflater = new Deflate({ level: 5, memLevel: 6, legacyHash: true });
  for (let at = 0; at < data.length; at += SLICE_SIZE) {
    deflater.push(data.subarray(at, at + SLICE_SIZE), false);
    // A large app takes seconds, in which other targets' tools, the progress and the output lock need turns.
    await setImmediate();
  }
  deflater.push(new Uint8Array(), true);
  return deflater.result;
}

/** The data of a compressed library, checked as its loader checks it. */
export function readPayload(binary: Binary): { compression: Compression; data: Uint8Array } | undefined {
  const section = payloadSection(binary);
  if (!section) return undefined;
  const payload = contentsOf(binary, section);
  if (payload.text(0, MAGIC.length) !== MAGIC) throw corrupt("its compressed data has no header");
  const [version, inflatedSize, deflatedSize] = [payload.u32(4), payload.u32(8), payload.u32(12)];
  const kind = version === VERSIONS.fast ? "fast" : version === VERSIONS.small ? "small" : undefined;
  if (!kind) {
    throw new BuildError({
      code: "compression-version",
      message: `The data is compressed in format ${version}, and this dart-build reads formats ${Object.values(VERSIONS).join(" and ")}.`,
      hint: "Update dart-build, or start from the uncompressed library.",
    });
  }
  if (inflatedSize === 0 || inflatedSize > MAX_DATA_SIZE) {
    throw corrupt(`its compressed data claims a size of ${inflatedSize} bytes`);
  }
  const data = inflate(
    payload.part(HEADER_SIZE, deflatedSize, "the compressed data").bytes,
    inflatedSize,
    kind,
  );
  return { compression: { version, kind, inflatedSize, deflatedSize }, data };
}

function inflate(stream: Uint8Array, size: number, kind: CompressionKind): Uint8Array {
  let data: Uint8Array;
  try {
    // Memory is taken as the stream fills it, so a false size costs nothing.
    data =
      kind === "small"
        ? decodeSmall(stream, size)
        : inflateSync(stream, { maxOutputLength: size, chunkSize: 1 << 18 });
  } catch (cause) {
    throw corrupt(`its compressed data does not inflate (${(cause as Error).message})`, cause);
  }
  if (data.length !== size)
    throw corrupt(`its compressed data inflates to ${data.length} bytes, not ${size}`);
  return data;
}
