import { unsupportedFormat } from "../errors.ts";
import type { Reference } from "../model/reference.ts";
import type { Source } from "../model/source.ts";
import { formats, isNewerFormat, newestFormat } from "../schema/formats.ts";
import { BackwardReader, ByteReader } from "./bytes.ts";
import { type Codec, codecFor } from "./codec.ts";
import { ConstantTable } from "./constant-table.ts";
import { type ComponentHeader, HEADER_SIZE, readIndex, type Sections } from "./container.ts";
import { corrupt } from "./corrupt.ts";
import { MetadataTable } from "./metadata.ts";
import { type StoredTables, storedTablesOf } from "./stored-tables.ts";
import { NameTable, SourceTable, StringTable } from "./tables.ts";

/** Where a library is in its component. */
export interface LibrarySpan {
  readonly reference: Reference;
  /** The index of its file among the sources. */
  readonly source: number;
  readonly start: number;
  readonly end: number;
}

/** One self-contained part of a kernel file: some libraries, and the tables that they index. */
export class Component {
  readonly bytes: Buffer;
  readonly codec: Codec;
  /** Whether its layout is only assumed. Then nothing may interpret a library's bytes but its `LibrarySlot`. */
  readonly isOnTrial: boolean;
  readonly stored: StoredTables;
  readonly strings: StringTable;
  readonly names: NameTable;
  readonly sources: SourceTable;
  readonly main: Reference | undefined;
  /** Where the magic number, the versions and the compiler's messages end. */
  readonly headerEnd: number;
  /** Where each table starts. */
  readonly sections: Sections;
  readonly #libraryBounds: readonly number[];
  #libraries: readonly LibrarySpan[] | undefined;
  #constants: ConstantTable | undefined;
  #metadata: MetadataTable | undefined;

  /**
   * @param tryNewerFormat Reads a format that is newer than the known ones in the newest layout.
   * @param isReadOnly It will never be written, so its nodes need not carry their metadata.
   */
  constructor(
    readonly header: ComponentHeader,
    root: Reference,
    findSource: (fileUri: string) => Source | undefined,
    tryNewerFormat = false,
    readonly isReadOnly = false,
  ) {
    this.isOnTrial = tryNewerFormat && isNewerFormat(header.formatVersion);
    const format = this.isOnTrial ? newestFormat : formats.get(header.formatVersion);
    if (!format) throw unsupportedFormat(header.formatVersion, header.sdkHash);
    const { bytes } = header;
    this.bytes = bytes;
    this.codec = codecFor(format);

    const problems = new ByteReader(bytes, HEADER_SIZE);
    for (let count = problems.count(); count > 0; count--) problems.blob();
    this.headerEnd = problems.at;

    const { sections, main, libraryBounds: bounds } = readIndex(header);
    if ((bounds[0] as number) < this.headerEnd) throw corrupt("a library starts inside its header");
    this.sections = sections;

    this.stored = storedTablesOf(header);
    this.strings = new StringTable(this.stored.strings);
    this.names = new NameTable(this.stored.names, this.strings, root);
    this.sources = new SourceTable(this.stored.sources, findSource);
    this.main = main === 0 ? undefined : this.names.get(main - 1);
    this.#libraryBounds = bounds;
  }

  get libraries(): readonly LibrarySpan[] {
    this.#libraries ??= this.#libraryBounds.slice(1).map((_, index) => this.libraryAt(index));
    return this.#libraries;
  }

  get constants(): ConstantTable {
    this.#constants ??= new ConstantTable(this);
    return this.#constants;
  }

  get metadata(): MetadataTable {
    if (!this.#metadata) {
      const [, , , , payloads, maps, end] = this.sections;
      const index = new BackwardReader(this.bytes, end, maps);
      this.#metadata = new MetadataTable(this.bytes.subarray(payloads, maps), index, this.strings);
    }
    return this.#metadata;
  }

  libraryAt(index: number): LibrarySpan {
    const [start, end] = [this.#libraryBounds[index] as number, this.#libraryBounds[index + 1] as number];
    // It starts with its flags, language version, reference, name and file.
    const reader = new ByteReader(this.bytes, start + 1, end);
    reader.uint();
    reader.uint();
    const reference = this.names.get(reader.uint() - 1);
    if (reference.library !== reference) throw corrupt(`the library at byte ${start} is named ${reference}`);
    reader.uint();
    return { reference, source: reader.uint(), start, end };
  }
}

/** The positions that a library or class ends with. */
export interface Trailer {
  readonly start: number;
  readonly end: number;
  readonly procedures: readonly number[];
  readonly classes: readonly number[];
  /** Where the declarations end. In a library, the list of the sources that it uses starts there. */
  readonly contentEnd: number;
}

export function readTrailer(bytes: Buffer, kind: "Library" | "Class", start: number, end: number): Trailer {
  const reader = new BackwardReader(bytes, end, start);
  const procedures = reader.boundaries();
  const contentEnd = procedures.at(-1) as number;
  const classes = kind === "Library" ? reader.boundaries() : [];
  if (contentEnd !== (kind === "Library" ? reader.word() : reader.at)) {
    throw corrupt(`the index that ends at byte ${end} does not match its declarations`);
  }
  return { start: reader.at, end, procedures, classes, contentEnd };
}
