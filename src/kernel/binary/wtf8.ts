/** Dart strings may hold lone surrogates. The format stores each as three bytes, which UTF-8 codecs reject. */

const LONE_SURROGATE = /(\p{Surrogate})/u;

export function decodeWtf8(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString("utf8", start, end);
  if (!text.includes("\ufffd")) return text;
  let result = "";
  let from = start;
  for (let at = start; at + 2 < end; at++) {
    const second = bytes[at + 1] as number;
    if (bytes[at] !== 0xed || second < 0xa0) continue;
    const unit = 0xd000 | ((second & 0x3f) << 6) | ((bytes[at + 2] as number) & 0x3f);
    result += bytes.toString("utf8", from, at) + String.fromCharCode(unit);
    from = at + 3;
  }
  return result + bytes.toString("utf8", from, end);
}

export function encodeWtf8(text: string): Buffer {
  const pieces = text.split(LONE_SURROGATE).map((piece, index) => {
    if (index % 2 === 0) return Buffer.from(piece);
    const unit = piece.charCodeAt(0);
    return Buffer.of(0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f));
  });
  return Buffer.concat(pieces);
}
