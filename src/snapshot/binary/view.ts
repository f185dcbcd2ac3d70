import { BuildError } from "../../system/diagnostics/diagnostic.ts";

const REBUILD = "Build or copy the file again.";

/** Names longer than this are cut, so that a table of unterminated names costs linear time. */
const MAX_NAME = 4096;

/** Enough for any offset in a file that can be read. */
const MAX_ULEB_SIZE = 5;

export function corrupt(what: string, cause?: unknown): BuildError {
  return new BuildError({
    code: "binary-corrupt",
    message: `The file is corrupt: ${what}.`,
    hint: REBUILD,
    cause,
  });
}

export function unsupported(what: string): BuildError {
  return new BuildError({
    code: "binary-unsupported",
    message: `The file is ${what}, which dart-build does not read.`,
    hint: "Pass a library, framework or executable that Dart's AOT compiler made.",
  });
}

/** The same memory as a `Buffer`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

/** A named, little-endian part of a file. A read outside it is a diagnostic that names the part. */
export class View {
  readonly bytes: Buffer;
  readonly wordSize: 4 | 8;
  readonly #name: string;

  constructor(bytes: Uint8Array, name: string, wordSize: 4 | 8 = 8) {
    this.bytes = asBuffer(bytes);
    this.wordSize = wordSize;
    this.#name = name;
  }

  get size(): number {
    return this.bytes.length;
  }

  part(offset: number, size: number, name: string): View {
    if (offset < 0 || size < 0 || offset + size > this.size) {
      throw new BuildError({
        code: "binary-truncated",
        message:
          `The file is truncated or corrupt: ${name} ends at byte ${offset + size}, ` +
          `but ${this.#name} has only ${this.size}.`,
        hint: REBUILD,
      });
    }
    return new View(this.bytes.subarray(offset, offset + size), name, this.wordSize);
  }

  /** The entries of a table that fills this view. */
  *entries(size: number): Generator<View> {
    for (let at = 0; at + size <= this.size; at += size) yield this.part(at, size, this.#name);
  }

  u8(at: number): number {
    return this.bytes.readUInt8(this.#check(at, 1));
  }

  u16(at: number): number {
    return this.bytes.readUInt16LE(this.#check(at, 2));
  }

  u32(at: number): number {
    return this.bytes.readUInt32LE(this.#check(at, 4));
  }

  /** Rounded above 2^53, where no offset or size is valid anyway. */
  u64(at: number): number {
    return this.u32(at) + this.u32(at + 4) * 2 ** 32;
  }

  word(at: number): number {
    return this.wordSize === 8 ? this.u64(at) : this.u32(at);
  }

  signedWord(at: number): number {
    this.#check(at, this.wordSize);
    return this.wordSize === 8 ? Number(this.bytes.readBigInt64LE(at)) : this.bytes.readInt32LE(at);
  }

  /** A ULEB128 number, and where the next field starts. */
  uleb(at: number): { value: number; end: number } {
    for (let value = 0, end = at; end < at + MAX_ULEB_SIZE; end++) {
      value += (this.u8(end) & 0x7f) * 0x80 ** (end - at);
      if (this.u8(end) < 0x80) return { value, end: end + 1 };
    }
    throw corrupt(`a number in ${this.#name} is too large`);
  }

  setWord(at: number, value: number): void {
    this.#check(at, this.wordSize);
    if (this.wordSize === 8) this.bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), at);
    else this.bytes.writeUInt32LE(value >>> 0, at);
  }

  /** Text that ends at a NUL, at `limit` bytes or at the end of the view. */
  text(at: number, limit: number = MAX_NAME): string {
    const field = this.bytes.subarray(this.#check(at, 1), at + limit);
    const end = field.indexOf(0);
    return field.toString("utf8", 0, end < 0 ? field.length : end);
  }

  #check(at: number, size: number): number {
    if (at < 0 || at + size > this.size) throw corrupt(`a field lies outside ${this.#name}`);
    return at;
  }
}
