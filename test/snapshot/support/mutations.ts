import fc from "fast-check";
import { findBlobs, readBinaries } from "../../../src/snapshot/index.ts";

/** The places that a reader interprets. A change anywhere else would only test that it is ignored. */
function structures(bytes: Buffer) {
  const ranges: [number, number][] = [[0, 64]];
  for (const binary of readBinaries(bytes)) {
    const base = binary.bytes.byteOffset - bytes.byteOffset;
    for (const { offset, fileSize, kind, name } of binary.sections) {
      const whole = kind === "headers" || kind === "unwind";
      if (fileSize > 0) ranges.push([base + offset, whole ? fileSize : Math.min(fileSize, 128)]);
      if (name === "symbol table") ranges.push([base + offset + fileSize - 64, 64]);
      // Weighted: most fields are here.
      if (name === "load commands" || name === "section table") ranges.push(...Array(8).fill(ranges.at(-1)));
    }
    for (const { offset } of findBlobs(binary)?.blobs ?? []) if (offset) ranges.push([base + offset, 128]);
  }
  return ranges;
}

const edgeValues = fc.constantFrom(
  0,
  1,
  8,
  0x40,
  0xffff,
  0x10000,
  0x7fffffff,
  0x80000000,
  0xfffffff0,
  0xffffffff,
);

/** Copies of a real binary with a few words of its headers and tables changed, and sometimes cut short. */
export function mutationsOf(original: Buffer, { cuts = true } = {}) {
  const edit = fc.constantFrom(...structures(original)).chain(([start, size]) =>
    fc.record({
      at: fc.noBias(fc.nat(Math.max(0, (size >> 2) - 1))).map((word) => start + 4 * word),
      value: fc.oneof(edgeValues, fc.nat(original.length), fc.nat(255)),
    }),
  );
  const length = cuts ? fc.option(fc.nat(original.length), { freq: 2 }) : fc.constant(null);
  const changes = fc.record({ edits: fc.array(edit, { minLength: 1, maxLength: 3 }), length });
  const apply = ({ edits, length }: { edits: { at: number; value: number }[]; length: number | null }) => {
    const bytes = Buffer.from(original);
    for (const { at, value } of edits) if (at + 4 <= bytes.length) bytes.writeUInt32LE(value, at);
    return bytes.subarray(0, length ?? bytes.length);
  };
  return { changes, apply };
}
