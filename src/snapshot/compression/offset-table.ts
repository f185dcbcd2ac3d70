/**
 * The VM's data has a table with a row for each function: the offset of its code, and that of its stack map. Both
 * tend to rise, which LZMA cannot see, so they are stored as steps. This takes about 2% off the stream.
 * resources/compress/small.h undoes it too.
 */
export interface Table {
  readonly offset: number;
  readonly rows: number;
}

export const ROW_SIZE = 8;
/** A function is shorter than this. */
const MAX_STEP = 1 << 20;
/** Marks a stack map's offset as a step from the highest in the last `LOOK_BACK` rows. Any other is shared, and stays. */
const IS_STEP = 2 ** 31;
const LOOK_BACK = 16;

/** The longest run of rows that rise. It is found by its shape, so any data survives the change. */
export function findTable(data: Buffer): Table {
  let best = { offset: 0, rows: 0 };
  for (const first of [0, 4]) {
    for (let offset = first, at = first + ROW_SIZE; at + ROW_SIZE <= data.length; at += ROW_SIZE) {
      const step = data.readUInt32LE(at) - data.readUInt32LE(at - ROW_SIZE);
      const rows = (at - offset) / ROW_SIZE + 1;
      if (step <= 0 || step >= MAX_STEP || data.readUInt32LE(at + 4) >= IS_STEP) offset = at;
      else if (rows > best.rows) best = { offset, rows };
    }
  }
  return best;
}

/** The first row stays as it is. */
export function toSteps(data: Buffer, { offset, rows }: Table): void {
  for (let at = offset + (rows - 1) * ROW_SIZE; at > offset; at -= ROW_SIZE) {
    data.writeUInt32LE(data.readUInt32LE(at) - data.readUInt32LE(at - ROW_SIZE), at);
    const step = data.readUInt32LE(at + 4) - highestBefore(data, offset, at);
    if (step > 0) data.writeUInt32LE(IS_STEP + step, at + 4);
  }
}

export function fromSteps(data: Buffer, { offset, rows }: Table): void {
  for (let at = offset + ROW_SIZE; at < offset + rows * ROW_SIZE; at += ROW_SIZE) {
    data.writeUInt32LE((data.readUInt32LE(at) + data.readUInt32LE(at - ROW_SIZE)) >>> 0, at);
    const step = data.readUInt32LE(at + 4) - IS_STEP;
    if (step >= 0) data.writeUInt32LE((highestBefore(data, offset, at) + step) >>> 0, at + 4);
  }
}

function highestBefore(data: Buffer, start: number, row: number): number {
  let highest = 0;
  for (let at = Math.max(start, row - LOOK_BACK * ROW_SIZE); at < row; at += ROW_SIZE)
    highest = Math.max(highest, data.readUInt32LE(at + 4));
  return highest;
}
