import type { SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { ByteReader, ByteWriter } from "../binary/bytes.ts";
import { decodeWtf8, encodeWtf8 } from "../binary/wtf8.ts";

export interface Location extends SourceLocation {
  /** The URI of the file. */
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** One Dart file, as a component records it. */
export class Source {
  readonly fileUri: string;
  /** Its text in UTF-8. Empty if the compiler was told to leave it out, or another component has it. */
  readonly bytes: Uint8Array;
  readonly #linesAt: number;
  #text: string | undefined;
  #tail: { lineStarts: number[]; importUri: string; end: number } | undefined;

  /** @internal */
  constructor(
    /** @internal */
    readonly entry: Buffer,
  ) {
    const reader = new ByteReader(entry);
    this.fileUri = decodeWtf8(reader.blob());
    this.bytes = reader.blob();
    this.#linesAt = reader.at;
  }

  /** @internal An entry that any component can hold: one without the names of the constructors that ran. */
  static copyOf(source: Source | undefined, fileUri: string): Source {
    const out = new ByteWriter();
    if (source) {
      out.raw(source.entry.subarray(0, source.#readTail().end));
    } else {
      out.blob(encodeWtf8(fileUri));
      out.zeros(2);
      // gen_snapshot aborts on code whose source has no import URI.
      out.blob(encodeWtf8(fileUri));
    }
    out.uint(0);
    return new Source(out.finish());
  }

  /** @internal The entry for another component, whose table has the names of the constructors that ran elsewhere. */
  renumbered(indexOf: (index: number) => number): Source {
    const { end } = this.#readTail();
    const reader = new ByteReader(this.entry, end);
    const indexes = Array.from({ length: reader.count() }, () => indexOf(reader.uint() - 1) + 1);
    if (indexes.length === 0) return this;
    const out = new ByteWriter(0, this.entry.length + 4 * indexes.length);
    out.raw(this.entry.subarray(0, end));
    for (const value of [indexes.length, ...indexes]) out.uint(value);
    return new Source(out.finish());
  }

  /** Offsets in nodes index this string. */
  get text(): string {
    this.#text ??= new TextDecoder().decode(this.bytes);
    return this.#text;
  }

  get importUri(): string {
    return this.#readTail().importUri;
  }

  get lineStarts(): readonly number[] {
    return this.#readTail().lineStarts;
  }

  location(offset: number): Location | undefined {
    const starts = this.lineStarts;
    if (offset < 0 || starts.length === 0) return undefined;
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file: this.fileUri, line: low + 1, column: offset - (starts[low] as number) + 1 };
  }

  #readTail(): { lineStarts: number[]; importUri: string; end: number } {
    if (!this.#tail) {
      const reader = new ByteReader(this.entry, this.#linesAt);
      const lineStarts: number[] = [];
      for (let count = reader.count(); count > 0; count--)
        lineStarts.push((lineStarts.at(-1) ?? 0) + reader.uint());
      this.#tail = { lineStarts, importUri: decodeWtf8(reader.blob()), end: reader.at };
    }
    return this.#tail;
  }
}
