import { corruptBinary, type View } from "../../../snapshot/index.ts";
import { cannotRelink } from "./refusals.ts";

// Unwind tables point at code by distance. These functions correct a table, in place, for a move.

const PC_RELATIVE = { WORD: 0x10, INT32: 0x1b };
const STANDARD_INDEX_ENCODINGS = 0x3b031b01;
const REGULAR_PAGE = 2;

/** `.eh_frame`, whose code is now `by` bytes further ahead of it. */
export function moveEhFrame(frames: View, by: number): void {
  const encodings = new Map<number, number>();
  for (let at = 0; at + 4 <= frames.size && frames.u32(at) !== 0; at += 4 + frames.u32(at)) {
    const record = frames.part(at + 4, frames.u32(at), "an unwind record");
    if (record.u32(0) === 0) {
      encodings.set(at, addressEncoding(record));
      continue;
    }
    const encoding = encodings.get(at + 4 - record.u32(0));
    if (encoding === undefined) throw corruptBinary("an unwind record has no common entry");
    if (encoding === PC_RELATIVE.INT32) add32(record, 4, by);
    else record.setWord(4, record.signedWord(4) + by);
  }
}

/** `.eh_frame_hdr`, whose code and whose `.eh_frame` are now further ahead of it by these amounts. */
export function moveEhFrameIndex(index: View, codeBy: number, framesBy: number): void {
  if (index.u32(0) !== STANDARD_INDEX_ENCODINGS)
    throw cannotRelink("its unwind index has an unusual encoding");
  add32(index, 4, framesBy);
  for (const entry of index.part(12, index.u32(8) * 8, "the unwind index").entries(8)) {
    add32(entry, 0, codeBy);
    add32(entry, 4, framesBy);
  }
}

/** `.ARM.exidx`, whose code is now `by` bytes further ahead of it. Its distances have 31 bits. */
export function moveArmIndex(index: View, by: number): void {
  for (const entry of index.entries(8)) entry.bytes.writeUInt32LE((entry.u32(0) + by) & 0x7fffffff);
}

/** `__unwind_info`, whose code is now `by` bytes further from the Mach-O header. */
export function moveCompactUnwind(info: View, by: number): void {
  let pagesEnd = 0;
  for (const range of info.part(info.u32(20), info.u32(24) * 12, "the unwind index").entries(12)) {
    add32(range, 0, by);
    // The other kind of page counts from the start of its range.
    const page = range.u32(4);
    if (page === 0 || info.u32(page) !== REGULAR_PAGE) continue;
    if (page < pagesEnd) throw corruptBinary("its unwind pages overlap");
    const [start, size] = [page + info.u16(page + 4), info.u16(page + 6) * 8];
    for (const entry of info.part(start, size, "an unwind page").entries(8)) add32(entry, 0, by);
    pagesEnd = start + size;
  }
}

function addressEncoding(common: View): number {
  let at = 8;
  // Past the two alignment factors, the return register and a length, each in LEB128.
  for (let fields = 4; fields > 0; at++) if (common.u8(at) < 0x80) fields--;
  const encoding = common.u8(at);
  if (common.text(5) !== "zR" || !Object.values(PC_RELATIVE).includes(encoding)) {
    throw cannotRelink("its unwind information has an unusual encoding");
  }
  return encoding;
}

function add32(view: View, at: number, amount: number): void {
  view.bytes.writeUInt32LE((view.u32(at) + amount) >>> 0, at);
}
