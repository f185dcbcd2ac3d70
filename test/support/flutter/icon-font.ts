// An sfnt file with a single table, a format 12 `cmap`. It says which icons a font has and draws none.

const CMAP = 28;
const GROUPS = CMAP + 28;

export function iconFont(codePoints: Iterable<number>) {
  const sorted = [...new Set(codePoints)].sort((a, b) => a - b);
  const font = Buffer.alloc(GROUPS + 12 * sorted.length);
  font.writeUInt32BE(0x10000, 0);
  font.writeUInt16BE(1, 4);
  font.write("cmap", 12);
  font.writeUInt32BE(CMAP, 20);
  font.writeUInt32BE(font.length - CMAP, 24);
  // One subtable, for Windows and all of Unicode.
  font.set([0, 0, 0, 1, 0, 3, 0, 10, 0, 0, 0, 12, 0, 12], CMAP);
  font.writeUInt32BE(font.length - CMAP - 12, CMAP + 16);
  font.writeUInt32BE(sorted.length, GROUPS - 4);
  sorted.forEach((codePoint, index) => {
    const group = GROUPS + 12 * index;
    font.writeUInt32BE(codePoint, group);
    font.writeUInt32BE(codePoint, group + 4);
    font.writeUInt32BE(index + 1, group + 8);
  });
  return font;
}

/** The code points of a font made by `iconFont`, or undefined for any other file. */
export function codePointsOf(font: Buffer) {
  if (font.length < GROUPS || font.toString("latin1", 12, 16) !== "cmap") return undefined;
  return Array.from({ length: font.readUInt32BE(GROUPS - 4) }, (_, i) => font.readUInt32BE(GROUPS + 12 * i));
}
