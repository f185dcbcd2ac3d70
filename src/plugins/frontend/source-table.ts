import { splitComponents } from "../../kernel/index.ts";

/** A source file's text as a kernel file holds it. `bytes` is a view of the kernel, not a copy. */
export interface EmbeddedSource {
  readonly uri: string;
  readonly bytes: Buffer;
}

/** More words than the index of any format has before its libraries' offsets. */
const MAX_INDEX_WORDS = 16;

/**
 * The sources in a kernel file. It decodes nothing else, so it also reads formats that the kernel library does not
 * know. If a future one moves the table, it finds none, and every compile starts afresh.
 */
export function embeddedSources(kernel: Uint8Array): EmbeddedSource[] {
  return splitComponents(kernel).flatMap(({ bytes }) =>
    entryOffsets(bytes).map((offset) => {
      const uri = blobAt(bytes, offset);
      return { uri: uri.bytes.toString(), bytes: blobAt(bytes, uri.end).bytes };
    }),
  );
}

/** The index gives where each section starts. The table is the one with a count, its entries, and their offsets. */
function entryOffsets(component: Buffer): number[] {
  const word = (at: number): number =>
    at >= 0 && at + 4 <= component.length ? component.readUInt32BE(at) : -1;
  const indexEnd = component.length - 8 - 4 * (word(component.length - 8) + 1);
  for (let at = indexEnd - 4 * MAX_INDEX_WORDS; at < indexEnd; at += 4) {
    const [start, end] = [word(at), word(at + 4)];
    const count = word(start);
    const offsets = end - 4 * count;
    if (count > 0 && start < offsets && word(offsets) === start + 4)
      return Array.from({ length: count }, (_, index) => word(offsets + 4 * index));
  }
  return [];
}

/** A length of one, two or four bytes, and then that many bytes. */
function blobAt(component: Buffer, at: number): { bytes: Buffer; end: number } {
  const first = component.readUInt8(at);
  const width = first < 0x80 ? 1 : first < 0xc0 ? 2 : 4;
  const length = width === 1 ? first : component.readUIntBE(at, width) % 2 ** (8 * width - 2);
  const end = at + width + length;
  return { bytes: component.subarray(at + width, end), end };
}
