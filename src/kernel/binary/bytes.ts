import { corrupt } from "./corrupt.ts";

/** Reads the format's numbers from `at`, and never past `end`. */
export class ByteReader {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
    readonly end = bytes.length,
  ) {}

  byte(): number {
    if (this.at >= this.end) throw this.#overrun();
    return this.bytes[this.at++] as number;
  }

  /** One, two or four bytes, as the top bits of the first say. */
  uint(): number {
    const first = this.byte();
    if (first < 0x80) return first;
    if (first < 0xc0) return ((first & 0x3f) << 8) | this.byte();
    return ((first & 0x3f) << 24) | (this.byte() << 16) | (this.byte() << 8) | this.byte();
  }

  word(): number {
    return this.bytes.readUInt32BE(this.skip(4));
  }

  double(): number {
    return this.bytes.readDoubleLE(this.skip(8));
  }

  /** The length of a list. Each item takes a byte at least, which bounds what a damaged file can claim. */
  count(): number {
    const count = this.uint();
    if (count > this.end - this.at) throw this.#overrun();
    return count;
  }

  blob(): Buffer {
    return this.bytes.subarray(this.skip(this.uint()), this.at);
  }

  /** Returns where it was. */
  skip(length: number): number {
    if (length > this.end - this.at) throw this.#overrun();
    this.at += length;
    return this.at - length;
  }

  #overrun(): Error {
    return corrupt(`a record at byte ${this.at} runs past the end of its section`);
  }
}

/** Reads 32-bit words from `at` down towards `floor`: every index of the format ends with its length. */
export class BackwardReader {
  constructor(
    readonly bytes: Buffer,
    public at: number,
    readonly floor: number,
  ) {}

  word(): number {
    return this.words(1)[0] as number;
  }

  /** In the order of the file. */
  words(count: number): number[] {
    if (count * 4 > this.at - this.floor) throw corrupt(`the index that ends at byte ${this.at} is too long`);
    this.at -= count * 4;
    const words: number[] = [];
    for (let index = 0; index < count; index++) words.push(this.bytes.readUInt32BE(this.at + index * 4));
    return words;
  }

  /** The starts of a run of items and the end of the last, then their count. */
  boundaries(): number[] {
    const boundaries = this.words(this.word() + 1);
    checkAscending(boundaries, this.floor, this.at);
    return boundaries;
  }
}

export function checkAscending(positions: Iterable<number>, floor: number, ceiling: number): void {
  let previous = floor;
  for (const position of positions) {
    if (position < previous || position > ceiling)
      throw corrupt(`an index points to byte ${position}, out of order`);
    previous = position;
  }
}

export const MAX_UINT = 2 ** 30 - 1;

/** A growing buffer whose first byte will be at `origin` in its component. */
export class ByteWriter {
  #bytes: Buffer;
  #length = 0;

  constructor(
    readonly origin = 0,
    capacity = 1024,
  ) {
    this.#bytes = Buffer.allocUnsafe(capacity);
  }

  get at(): number {
    return this.origin + this.#length;
  }

  byte(value: number): void {
    if (this.#length === this.#bytes.length) this.#grow(1);
    this.#bytes[this.#length++] = value;
  }

  uint(value: number): void {
    if (value < 0x80) {
      this.byte(value);
    } else if (value < 0x4000) {
      this.byte(0x80 | (value >> 8));
      this.byte(value);
    } else {
      this.word(0xc0000000 | value);
    }
  }

  word(value: number): void {
    this.byte(value >> 24);
    this.byte(value >> 16);
    this.byte(value >> 8);
    this.byte(value);
  }

  words(values: readonly number[]): void {
    for (const value of values) this.word(value);
  }

  boundaries(positions: readonly number[]): void {
    this.words(positions);
    this.word(positions.length - 1);
  }

  double(value: number): void {
    const at = this.#reserve(8);
    this.#bytes.writeDoubleLE(value, at);
  }

  raw(bytes: Uint8Array): void {
    const at = this.#reserve(bytes.length);
    this.#bytes.set(bytes, at);
  }

  blob(bytes: Uint8Array): void {
    this.uint(bytes.length);
    this.raw(bytes);
  }

  zeros(count: number): void {
    const at = this.#reserve(count);
    this.#bytes.fill(0, at, this.#length);
  }

  /** Pads so that `following` more bytes end on a multiple of eight. */
  align(following = 0): void {
    this.zeros(-(this.at + following) & 7);
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  #reserve(count: number): number {
    if (this.#length + count > this.#bytes.length) this.#grow(count);
    this.#length += count;
    return this.#length - count;
  }

  #grow(count: number): void {
    const larger = Buffer.allocUnsafe(2 * (this.#length + count));
    larger.set(this.finish());
    this.#bytes = larger;
  }
}
