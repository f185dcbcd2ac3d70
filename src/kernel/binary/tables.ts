/**
 * A component's tables. Entries are decoded when first used, and are only ever added at the end:
 * an index never changes, so the bytes of untouched libraries and of metadata stay valid.
 */

import type { Reference } from "../model/reference.ts";
import { Source } from "../model/source.ts";
import type { ByteWriter } from "./bytes.ts";
import { corrupt } from "./corrupt.ts";
import type { StoredNames, StoredStrings } from "./stored-tables.ts";
import { decodeWtf8, encodeWtf8 } from "./wtf8.ts";

const PAGE_BITS = 8;
const PAGE_SIZE = 1 << PAGE_BITS;

export abstract class Table<Entry, Key = Entry> {
  /** In pages that are made on demand, since a hot reload uses a few entries of a very long table. */
  readonly #pages: (Entry | undefined)[][];
  readonly #added: Entry[] = [];
  /** Of the entries that have been decoded or added. */
  readonly #indexes = new Map<Key, number>();

  /** @param stored How many entries the file has. */
  constructor(
    readonly what: string,
    readonly stored: number,
  ) {
    this.#pages = new Array(Math.ceil(stored / PAGE_SIZE));
  }

  protected abstract decode(index: number): Entry;
  protected abstract keyOf(entry: Entry): Key;
  protected abstract create(key: Key): Entry;
  /** Decodes the stored entries that could have this key. A small edit should not cost the whole table. */
  protected abstract loadCandidates(key: Key): void;

  get length(): number {
    return this.stored + this.#added.length;
  }

  get(index: number): Entry {
    const known =
      index < this.stored
        ? this.#pages[index >> PAGE_BITS]?.[index & (PAGE_SIZE - 1)]
        : this.#added[index - this.stored];
    return known ?? this.#load(index);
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
    const index = this.stored + this.#added.push(entry) - 1;
    this.#indexes.set(this.keyOf(entry), index);
    return index;
  }

  protected added(): Entry[] {
    return [...this.#added];
  }

  #load(index: number): Entry {
    if (index >= this.stored || index < 0)
      throw corrupt(`it uses ${this.what} ${index}, but has only ${this.stored}`);
    const entry = this.decode(index);
    const page = this.#pages[index >> PAGE_BITS] ?? new Array(PAGE_SIZE);
    this.#pages[index >> PAGE_BITS] = page;
    page[index & (PAGE_SIZE - 1)] = entry;
    this.#indexes.set(this.keyOf(entry), index);
    return entry;
  }
}

export class StringTable extends Table<string> {
  readonly #stored: StoredStrings;
  readonly #loadedLengths = new Set<number>();

  constructor(stored: StoredStrings) {
    super("string", stored.count);
    this.#stored = stored;
  }

  protected decode(index: number): string {
    return decodeWtf8(this.#stored.text, this.#stored.start(index), this.#stored.start(index + 1));
  }

  protected keyOf = (text: string): string => text;
  protected create = (text: string): string => text;

  protected loadCandidates(text: string): void {
    // A lone surrogate takes three bytes, like the character that Node would put in its place.
    const length = Buffer.byteLength(text);
    if (this.#loadedLengths.has(length)) return;
    for (const index of this.#stored.ofLength(length)) this.get(index);
    this.#loadedLengths.add(length);
  }

  write(out: ByteWriter): void {
    const added = this.added().map(encodeWtf8);
    let end = this.#stored.text.length;
    out.uint(this.length);
    for (const stored of this.#stored.bounds.subarray(1)) out.uint(stored);
    for (const text of added) {
      end += text.length;
      out.uint(end);
    }
    out.raw(this.#stored.text);
    for (const text of added) out.raw(text);
  }
}

/** The canonical names. */
export class NameTable extends Table<Reference> {
  readonly #stored: StoredNames;
  /** The indexes of the names whose children have been decoded. The root's is -1. */
  readonly #loadedParents = new Set<number>();

  constructor(
    stored: StoredNames,
    readonly strings: StringTable,
    readonly root: Reference,
  ) {
    super("name", stored.count);
    this.#stored = stored;
  }

  protected decode(index: number): Reference {
    const parent = this.#stored.parents[index] as number;
    return (parent === 0 ? this.root : this.get(parent - 1)).child(
      this.strings.get(this.#stored.texts[index] as number),
    );
  }

  protected keyOf = (reference: Reference): Reference => reference;

  protected loadCandidates({ parent }: Reference): void {
    const index = parent?.parent ? this.find(parent) : -1;
    if (index === undefined || index >= this.stored || this.#loadedParents.has(index)) return;
    const { lastChild, previousSibling } = this.#stored;
    for (let link = lastChild[index + 1]; link; link = previousSibling[link]) this.get(link - 1);
    this.#loadedParents.add(index);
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
      const parent = this.#stored.parents[index] as number;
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
    out.raw(this.#stored.bytes);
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
  readonly #stored: readonly Source[];

  /** @param elsewhere Finds the source of code that a transform brings in from another component. */
  constructor(
    stored: readonly Source[],
    readonly elsewhere: (fileUri: string) => Source | undefined,
  ) {
    super("source", stored.length);
    this.#stored = stored;
  }

  protected decode(index: number): Source {
    return this.#stored[index] as Source;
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
    const starts: number[] = [];
    for (const source of this.all()) {
      starts.push(out.at);
      out.raw(source.entry);
    }
    out.words(starts);
  }
}
