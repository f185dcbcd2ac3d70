import { crc32 } from "node:zlib";
import { compress, decompress } from "lzma1";
import { asBuffer } from "../binary/view.ts";
import { findTable, fromSteps, ROW_SIZE, toSteps } from "./offset-table.ts";

/**
 * The stream of the kind `small`: three little-endian 32-bit numbers (the data's CRC-32, and the offset and the rows
 * of its offset table), then raw LZMA with lc=3, lp=0 and pb=2. resources/compress/small.h reads the same layout.
 */
const HEADER_SIZE = 12;

/** The library's streams start with one byte for lc, lp and pb, four for the window and eight for the size. */
const LZMA_HEADER_SIZE = 13;
const LZMA_PROPERTIES = 0x5d;
/** A window of 8 MB. The higher levels take more memory, and gain nothing on snapshots. */
const LEVEL = 7;
/** LZMA cannot do better even on zeros. */
const MAX_RATIO = 8192;

/** The encoder is plain JavaScript, so the bytes are the same on every machine. It takes seconds for each MB. */
export function encodeSmall(data: Uint8Array): Uint8Array {
  const copy = Buffer.from(data);
  const { offset, rows } = findTable(copy);
  toSteps(copy, { offset, rows });
  const header = Buffer.alloc(HEADER_SIZE);
  for (const [index, value] of [crc32(data), offset, rows].entries()) header.writeUInt32LE(value, 4 * index);
  return Buffer.concat([header, compress(copy, LEVEL).subarray(LZMA_HEADER_SIZE)]);
}

let last: { readonly stream: Buffer; readonly data: Uint8Array } | undefined;

/** Throws if the stream is damaged. The last result is kept, since one build reads its library back several times. */
export function decodeSmall(stream: Uint8Array, size: number): Uint8Array {
  if (last?.data.length !== size || !last.stream.equals(stream))
    last = { stream: Buffer.from(stream), data: decode(asBuffer(stream), size) };
  return Buffer.from(last.data);
}

function decode(stream: Buffer, size: number): Uint8Array {
  if (stream.length < HEADER_SIZE || size > stream.length * MAX_RATIO) throw new Error("it is cut short");
  const [offset, rows] = [stream.readUInt32LE(4), stream.readUInt32LE(8)];
  if (offset % 4 !== 0 || offset + rows * ROW_SIZE > size) throw new Error("its table lies outside it");
  const header = Buffer.alloc(LZMA_HEADER_SIZE);
  header.writeUInt8(LZMA_PROPERTIES);
  header.writeUInt32LE(size, 1);
  header.writeUInt32LE(size, 5);
  const data = asBuffer(decompress(Buffer.concat([header, stream.subarray(HEADER_SIZE)])));
  if (data.length !== size) throw new Error(`it gives ${data.length} bytes, not ${size}`);
  fromSteps(data, { offset, rows });
  if (crc32(data) !== stream.readUInt32LE(0)) throw new Error("its checksum is wrong");
  return data;
}
