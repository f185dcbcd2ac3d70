import { createHash } from "node:crypto";

/** Bytes that do not compress, the same in every run. */
export function noise(length: number, seed = "") {
  return createHash("shake256", { outputLength: length }).update(seed).digest();
}

/** Shaped as the VM's: code offsets that rise, and stack maps that are either the next one or a shared one. */
export function offsetTable(rows: number) {
  const [table, random] = [Buffer.alloc(8 * rows), noise(2 * rows, "table")];
  for (let row = 0, code = 0, map = 5000; row < rows; row++) {
    code += 4 + 4 * random[2 * row];
    map += random[2 * row + 1] % 32;
    table.writeUInt32LE(code, 8 * row);
    table.writeUInt32LE(random[2 * row] % 3 ? map : random[2 * row + 1], 8 * row + 4);
  }
  return table;
}
