/**
 * Where the strings, names, sources and constants of a component are in its bytes. None of this changes or belongs to a program,
 * so the programs of a hot reload share it, and each reload costs only what it looks at.
 */
import { Source } from "../model/source.ts";
import { BackwardReader, ByteReader, checkAscending } from "./bytes.ts";
import { type ComponentHeader, readIndex } from "./container.ts";
import { corrupt } from "./corrupt.ts";

export interface StoredTables {
  readonly strings: StoredStrings;
  readonly names: StoredNames;
  readonly sources: readonly Source[];
  readonly sourcesByUri: ReadonlyMap<string, Source>;
  /** Where each constant starts in the component, then where the last ends. */
  constantBounds(): readonly number[];
}

const known = new WeakMap<ComponentHeader, StoredTables>();

export function storedTablesOf(header: ComponentHeader): StoredTables {
  const tables = known.get(header) ?? read(header);
  known.set(header, tables);
  return tables;
}

function read(header: ComponentHeader): StoredTables {
  const { bytes } = header;
  const [sources, constants, constantIndex, names, payloads, , strings, end] = readIndex(header).sections;
  const all = readSources(new ByteReader(bytes, sources, constants));
  let bounds: readonly number[] | undefined;
  return {
    strings: new StoredStrings(new ByteReader(bytes, strings, end)),
    names: new StoredNames(new ByteReader(bytes, names, payloads)),
    sources: all,
    sourcesByUri: new Map(all.map((source) => [source.fileUri, source])),
    constantBounds() {
      bounds ??= readConstantBounds(bytes, constants, constantIndex, names);
      return bounds;
    },
  };
}

function readConstantBounds(bytes: Buffer, start: number, indexStart: number, indexEnd: number): number[] {
  const header = new ByteReader(bytes, start, indexStart);
  const index = new BackwardReader(bytes, indexEnd, indexStart);
  const count = index.word();
  if (count !== header.uint()) throw corrupt("the constant table and its index differ in length");
  const bounds = [...index.words(count).map((offset) => start + offset), indexStart];
  checkAscending(bounds, header.at, indexStart);
  return bounds;
}

export class StoredStrings {
  readonly count: number;
  /** All the strings, one after another. */
  readonly text: Buffer;
  /** Where each starts in `text`, and then where the last ends. */
  readonly bounds: Uint32Array;
  #byLength: Map<number, number[]> | undefined;

  constructor(reader: ByteReader) {
    this.count = reader.count();
    this.bounds = new Uint32Array(this.count + 1);
    for (let index = 1; index <= this.count; index++) this.bounds[index] = reader.uint();
    checkAscending(this.bounds, 0, reader.end - reader.at);
    this.text = reader.bytes.subarray(reader.at, reader.at + this.start(this.count));
  }

  start(index: number): number {
    return this.bounds[index] as number;
  }

  byteLength(index: number): number {
    return this.start(index + 1) - this.start(index);
  }

  /** Whether the string starts with an underscore. */
  isPrivate(index: number): boolean {
    return this.byteLength(index) > 0 && this.text[this.start(index)] === UNDERSCORE;
  }

  /** The indexes of the strings that take this many bytes. */
  ofLength(byteLength: number): readonly number[] {
    if (!this.#byLength) {
      this.#byLength = new Map();
      for (let index = 0; index < this.count; index++) {
        const length = this.byteLength(index);
        if (!this.#byLength.get(length)?.push(index)) this.#byLength.set(length, [index]);
      }
    }
    return this.#byLength.get(byteLength) ?? [];
  }
}

const UNDERSCORE = "_".charCodeAt(0);

/** Library, class, group, the library of a private name, member; with room to spare. */
const MAX_NAME_DEPTH = 8;

/** The canonical names. Each is a parent and a string. A link is a name's index plus one, and 0 is the root or none. */
export class StoredNames {
  readonly count: number;
  readonly bytes: Buffer;
  /** By index: the link to the parent, which comes earlier. */
  readonly parents: Uint32Array;
  /** By index: the index of the name's last part among the strings. */
  readonly texts: Uint32Array;
  /** By link: each name's children, as a linked list. */
  readonly lastChild: Uint32Array;
  readonly previousSibling: Uint32Array;

  constructor(reader: ByteReader) {
    const count = reader.count();
    const start = reader.at;
    this.count = count;
    this.parents = new Uint32Array(count);
    this.texts = new Uint32Array(count);
    this.lastChild = new Uint32Array(count + 1);
    this.previousSibling = new Uint32Array(count + 1);
    const depths = new Uint8Array(count + 1);
    for (let index = 0; index < count; index++) {
      const parent = reader.uint();
      const depth = (depths[parent] as number) + 1;
      if (parent > index || depth > MAX_NAME_DEPTH) throw corrupt(`name ${index} has no proper parent`);
      depths[index + 1] = depth;
      this.parents[index] = parent;
      this.texts[index] = reader.uint();
      this.previousSibling[index + 1] = this.lastChild[parent] as number;
      this.lastChild[parent] = index + 1;
    }
    this.bytes = reader.bytes.subarray(start, reader.at);
  }
}

export function readSources(reader: ByteReader): Source[] {
  const count = reader.word();
  const index = new BackwardReader(reader.bytes, reader.end, reader.at);
  const starts = index.words(count);
  checkAscending(starts, reader.at, index.at);
  return starts.map((start, at) => new Source(reader.bytes.subarray(start, starts[at + 1] ?? index.at)));
}
