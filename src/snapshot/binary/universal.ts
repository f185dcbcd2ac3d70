import { limited } from "./binary.ts";
import { isMachO } from "./macho.ts";
import { alignUp, asBuffer, corrupt, View } from "./view.ts";

const FAT_MAGIC = 0xcafebabe;
const FAT_MAGIC_64 = 0xcafebabf;

/** 16 KB, the largest page of any Apple platform. */
const SLICE_ALIGNMENT_LOG2 = 14;

/** A Java class has the same magic number, then its version, which is at least 45. */
export function isUniversal(bytes: Uint8Array): boolean {
  if (bytes.length < 8) return false;
  const file = asBuffer(bytes);
  return [FAT_MAGIC, FAT_MAGIC_64].includes(file.readUInt32BE(0)) && file.readUInt32BE(4) < 45;
}

/** The Mach-O files inside a universal ("fat") one. */
export function splitUniversal(bytes: Uint8Array): Uint8Array[] {
  const file = new View(bytes, "the file");
  const wide = file.bytes.readUInt32BE(0) === FAT_MAGIC_64;
  const count = limited(file.bytes.readUInt32BE(4), "slices");
  if (count === 0) throw corrupt("it is a universal file with no slices");
  const entrySize = wide ? 32 : 20;
  return [...file.part(8, count * entrySize, "the list of slices").entries(entrySize)].map(
    ({ bytes: entry }) => {
      const offset = wide ? Number(entry.readBigUInt64BE(8)) : entry.readUInt32BE(8);
      const size = wide ? Number(entry.readBigUInt64BE(16)) : entry.readUInt32BE(12);
      const slice = file.part(offset, size, "a slice").bytes;
      if (!isMachO(slice)) throw corrupt(`the slice at byte ${offset} is not a Mach-O file`);
      return slice;
    },
  );
}

/** What `lipo -create` does: Mach-O files, one for each CPU, as one universal file. */
export function joinUniversal(slices: readonly Uint8Array[]): Uint8Array {
  const header = Buffer.alloc(8 + 20 * slices.length);
  header.writeUInt32BE(FAT_MAGIC, 0);
  header.writeUInt32BE(slices.length, 4);
  const parts: Uint8Array[] = [header];
  let end = header.length;
  for (const [index, slice] of slices.entries()) {
    const thin = new View(slice, "a slice");
    const offset = alignUp(end, 2 ** SLICE_ALIGNMENT_LOG2);
    for (const [field, value] of [
      thin.u32(4),
      thin.u32(8),
      offset,
      thin.size,
      SLICE_ALIGNMENT_LOG2,
    ].entries()) {
      header.writeUInt32BE(value, 8 + 20 * index + 4 * field);
    }
    parts.push(new Uint8Array(offset - end), slice);
    end = offset + thin.size;
  }
  return Buffer.concat(parts);
}
