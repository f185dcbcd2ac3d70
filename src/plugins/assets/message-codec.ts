/** The values that an asset manifest holds. Every number is a double. */
export type Message = string | number | Message[] | Map<string, Message>;

const DOUBLE = 6;
const STRING = 7;
const LIST = 12;
const MAP = 13;

/** Writes Flutter's StandardMessageCodec, in the byte order of every device that Flutter runs on. */
export function encodeMessage(message: Message): Uint8Array {
  const chunks: Uint8Array[] = [];
  let length = 0;
  const put = (bytes: Uint8Array): void => {
    chunks.push(bytes);
    length += bytes.length;
  };
  const write = (value: Message): void => {
    if (typeof value === "number") {
      // Padding puts the double at a multiple of 8 from the start of the message.
      const bytes = Buffer.alloc(8 - (length % 8) + 8);
      bytes[0] = DOUBLE;
      bytes.writeDoubleLE(value, bytes.length - 8);
      put(bytes);
    } else if (typeof value === "string") {
      const bytes = Buffer.from(value);
      put(header(STRING, bytes.length));
      put(bytes);
    } else if (Array.isArray(value)) {
      put(header(LIST, value.length));
      value.forEach(write);
    } else {
      put(header(MAP, value.size));
      for (const pair of value) pair.forEach(write);
    }
  };
  write(message);
  return Buffer.concat(chunks, length);
}

function header(tag: number, size: number): Uint8Array {
  if (size < 254) return Uint8Array.of(tag, size);
  if (size <= 0xffff) return Uint8Array.of(tag, 254, size, size >> 8);
  return Uint8Array.of(tag, 255, size, size >> 8, size >> 16, size >> 24);
}
