/**
 * A component's tables. Entries are decoded when first used, and are only ever added at the end:
 * an index never changes, so the bytes of untouched libraries and of metadata stay valid.
 */

import type { Reference } from "../model/reference.ts";
import { Source } from "../model/source.ts";
import { BackwardReader, ByteReader, type ByteWriter, checkAscending } from "./bytes.ts";
import { corrupt } from "./corrupt.ts";
import { decodeWtf8, encodeWtf8 } from "./wtf8.ts";

export abstract class Table<Entry, Key = Entry> {
  readonly #entries: (Entry | undefined)[];
  /** Of the entries that have been decoded or added. */
  readonly #indexes = new Map<Key, number>();

  /** @param stored How many entries the file has. */
  constructor(
    readonly what: string,
    readonly stored: number,
  ) {
    this.#entries = new Array(stored);
  }

  protected abstract decode(index: number): Entry;
  protected abstract keyOf(entry: Entry): Key;
  protected abstract create(key: Key): Entry;
  /** Decodes the stored entries that could have this key. A small edit should not cost the whole table. */
  protected abstract loadCandidates(key: Key): void;

  get length(): number {
    return this.#entries.length;
  }

  get(index: number): Entry {
    return this.#entries[index] ?? this.#load(index);
  }

  all(): Entry[] {
    return Array.from({ length: this.length }, (_, index) => this.get(index));
  }

  find(key: Key): number | undefined {
    const known = this.#indexes.get(key);
    if (known !== undefined) return known;
    this.loadCandidates(key);
    return this.#indexes.get(key);
  }

  /** Adds the entry if it is new. */
  indexOf(key: Key): number {
    return this.find(key) ?? this.add(this.create(key));
  }

  /** @param entry Must be new. */
  add(entry: Entry): number {
    const index = this.#entries.push(entry) - 1;
    this.#indexes.set(this.keyOf(entry), index);
    return index;
  }

  protected added(): Entry[] {
    return this.#entries.slice(this.stored) as Entry[];
  }

  #load(index: number): Entry {
    if (index >= this.stored || index < 0)
      throw corrupt(`it uses ${this.what} ${index}, but has only ${this.stored}`);
    const entry = this.decode(index);
    this.#entries[index] = entry;
    this.#indexes.set(this.keyOf(entry), index);
    return entry;
  }
}

export class StringTable extends Table<string> {
  readonly #ends: number[] = [];
  readonly #text: Buffer;
  #byLength: Map<number, number[]> | undefined;

  constructor(reader: ByteReader) {
    super("string", reader.count());
    for (let index = 0; index < this.stored; index++) this.#ends.push(reader.uint());
    this.#text = reader.bytes.subarray(reader.at, reader.end);
    checkAscending(this.#ends, 0, this.#text.length);
  }

  protected decode(index: number): string {
    return decodeWtf8(this.#text, this.#ends[index - 1] ?? 0, this.#ends[index] as number);
  }

  protected keyOf = (text: string): string => text;
  protected create = (text: string): string => text;

  protected loadCandidates(text: string): void {
    if (!this.#byLength) {
      this.#byLength = new Map();
      for (let index = 0; index < this.stored; index++) {
        const length = (this.#ends[index] as number) - (index > 0 ? (this.#ends[index - 1] as number) : 0);
        if (!this.#byLength.get(length)?.push(index)) this.#byLength.set(length, [index]);
      }
    }
    // A lone surrogate takes three bytes, like the character that Node would put in its place.
    const length = Buffer.byteLength(text);
    for (const index of this.#byLength.get(length) ?? []) this.get(index);
    this.#byLength.delete(length);
  }

  write(out: ByteWriter): void {
    const added = this.added().map(encodeWtf8);
    const storedEnd = this.#ends.at(-1) ?? 0;
    let end = storedEnd;
    out.uint(this.length);
    for (const stored of this.#ends) out.uint(stored);
    for (const text of added) {
      end += text.length;
      out.uint(end);
    }
    out.raw(this.#text.subarray(0, storedEnd));
    for (const text of added) out.raw(text);
  }
}

/** Library, class, group, the library of a private name, member; with room to spare. */
const MAX_NAME_DEPTH = 8;

/** The canonical names. Each is a parent and a string. */
export class NameTable extends Table<Reference> {
  readonly #parents: Uint32Array;
  readonly #texts: Uint32Array;
  /** Each name's children as a linked list. Like a parent, a link is an index plus one, and 0 is the root or the end. */
  readonly #lastChild: Uint32Array;
  readonly #previousSibling: Uint32Array;
  readonly #bytes: Buffer;

  constructor(
    reader: ByteReader,
    readonly strings: StringTable,
    readonly root: Reference,
  ) {
    super("name", reader.count());
    const start = reader.at;
    this.#parents = new Uint32Array(this.stored);
    this.#texts = new Uint32Array(this.stored);
    this.#lastChild = new Uint32Array(this.stored + 1);
    this.#previousSibling = new Uint32Array(this.stored + 1);
    const depths = new Uint8Array(this.stored + 1);
    for (let index = 0; index < this.stored; index++) {
      const parent = reader.uint();
      const depth = (depths[parent] as number) + 1;
      if (parent > index || depth > MAX_NAME_DEPTH) throw corrupt(`name ${index} has no proper parent`);
      depths[index + 1] = depth;
      this.#parents[index] = parent;
      this.#texts[index] = reader.uint();
      this.#previousSibling[index + 1] = this.#lastChild[parent] as number;
      this.#lastChild[parent] = index + 1;
    }
    this.#bytes = reader.bytes.subarray(start, reader.at);
  }

  protected decode(index: number): Reference {
    const parent = this.#parents[index] as number;
    return (parent === 0 ? this.root : this.get(parent - 1)).child(
      this.strings.get(this.#texts[index] as number),
    );
  }

  protected keyOf = (reference: Reference): Reference => reference;

  protected loadCandidates({ parent }: Reference): void {
    const index = parent?.parent ? this.find(parent) : -1;
    if (index === undefined || index >= this.stored) return;
    for (let link = this.#lastChild[index + 1]; link; link = this.#previousSibling[link]) this.get(link - 1);
    this.#lastChild[index + 1] = 0;
  }

  protected create(reference: Reference): Reference {
    this.#parentIndex(reference);
    this.strings.indexOf(reference.name);
    return reference;
  }

  /** The stored names of some libraries. Those of the others, which are most, stay undecoded. */
  inLibraries(isWanted: (library: Reference) => boolean): Reference[] {
    const found: Reference[] = [];
    // A parent comes before its children.
    const wanted = new Uint8Array(this.stored + 1);
    for (let index = 0; index < this.stored; index++) {
      const parent = this.#parents[index] as number;
      if (parent === 0 ? !isWanted(this.get(index)) : !wanted[parent]) continue;
      wanted[index + 1] = 1;
      found.push(this.get(index));
    }
    return found;
  }

  /** Takes the references of another program too. */
  override indexOf(reference: Reference): number {
    return this.find(reference) ?? super.indexOf(reference.within(this.root));
  }

  write(out: ByteWriter): void {
    out.uint(this.length);
    out.raw(this.#bytes);
    for (const reference of this.added()) {
      out.uint(this.#parentIndex(reference));
      out.uint(this.strings.indexOf(reference.name));
    }
  }

  #parentIndex({ parent }: Reference): number {
    return parent?.parent ? this.indexOf(parent) + 1 : 0;
  }
}

/** Looked up by file URI. */
export class SourceTable extends Table<Source, string> {
  readonly #bytes: Buffer;
  readonly #starts: number[];
  readonly #first: number;
  readonly #end: number;

  /** @param elsewhere Finds the source of code that a transform brings in from another component. */
  constructor(
    reader: ByteReader,
    readonly elsewhere: (fileUri: string) => Source | undefined,
  ) {
    const count = reader.word();
    const index = new BackwardReader(reader.bytes, reader.end, reader.at);
    const starts = index.words(count);
    checkAscending(starts, reader.at, index.at);
    super("source", count);
    this.#bytes = reader.bytes;
    this.#starts = starts;
    this.#first = reader.at;
    this.#end = index.at;
  }

  protected decode(index: number): Source {
    const reader = new ByteReader(this.#bytes, this.#starts[index], this.#starts[index + 1] ?? this.#end);
    return new Source(reader.bytes.subarray(reader.at, reader.end));
  }

  protected keyOf = (source: Source): string => source.fileUri;

  protected loadCandidates(): void {
    for (let index = 0; index < this.stored; index++) this.get(index);
  }

  protected create(fileUri: string): Source {
    return Source.copyOf(this.elsewhere(fileUri), fileUri);
  }

  write(out: ByteWriter): void {
    out.word(this.length);
    const starts = this.#starts.map((start) => start - this.#first + out.at);
    out.raw(this.#bytes.subarray(this.#first, this.#end));
    for (const source of this.added()) {
      starts.push(out.at);
      out.raw(source.entry);
    }
    out.words(starts);
  }
}
