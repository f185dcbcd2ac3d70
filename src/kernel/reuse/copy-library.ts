/**
 * Puts an unedited library into a component of its own. Most libraries are unedited, and copying their bytes and table
 * entries is several times faster than decoding them and encoding them again. The result is the same.
 */
import type { ByteWriter } from "../binary/bytes.ts";
import type { Component, LibrarySpan } from "../binary/component.ts";
import { Encoder } from "../binary/encoder.ts";
import { type LibraryBytes, LibrarySlot } from "../binary/library-slot.ts";
import type { StoredTables } from "../binary/stored-tables.ts";
import { writeComponent } from "../binary/write-component.ts";
import { tooDeep } from "../errors.ts";
import { formats } from "../schema/formats.ts";
import { type Format, storedSchema } from "../schema/layout.ts";
import { MAX_DEPTH } from "../schema/schema.ts";
import { type Copier, copierSource, type Renumbering } from "./copier-source.ts";

const copiers = new WeakMap<Component, LibraryCopier>();

/** @param blank A component without libraries, which gives the result its header and its sources. */
export function copyLibrary(from: Component, span: LibrarySpan, blank: Component): Buffer {
  const copier = copiers.get(from) ?? new LibraryCopier(from);
  copiers.set(from, copier);
  return copier.copy(span, blank);
}

type CopierFactory = (component: Component, renumbering: Renumbering) => Copier;
const factories = new Map<number, CopierFactory>();

function factoryFor(version: number): CopierFactory {
  const source = (): string => copierSource(storedSchema(formats.get(version) as Format));
  const factory =
    factories.get(version) ?? (new Function("component", "renumbering", source()) as CopierFactory);
  factories.set(version, factory);
  return factory;
}

/** The entries of an old table that a new one has, in their new order. */
class Selection {
  readonly entries: number[] = [];
  /** By old index: the new index, or -1. */
  readonly #indexes: Int32Array;

  constructor(length: number) {
    this.#indexes = new Int32Array(length).fill(-1);
  }

  find(old: number): number {
    return this.#indexes[old] as number;
  }

  add(old: number): number {
    this.#indexes[old] = this.entries.length;
    return this.entries.push(old) - 1;
  }

  clear(): void {
    for (const old of this.entries) this.#indexes[old] = -1;
    this.entries.length = 0;
  }
}

/** Copies the libraries of one component, one at a time. */
class LibraryCopier implements Renumbering {
  readonly #tables: StoredTables;
  readonly #constantStarts: readonly number[];
  readonly #copier: Copier;
  readonly #strings: Selection;
  readonly #names: Selection;
  readonly #constants: Selection;
  #constantBytes: Buffer[] = [];
  #target!: Component;
  #depth = 0;

  constructor(from: Component) {
    this.#tables = from.stored;
    this.#constantStarts = from.constants.starts;
    this.#copier = factoryFor(from.header.formatVersion)(from, this);
    this.#strings = new Selection(from.strings.stored);
    this.#names = new Selection(from.names.stored);
    this.#constants = new Selection(this.#constantStarts.length);
  }

  copy(span: LibrarySpan, blank: Component): Buffer {
    for (const selection of [this.#strings, this.#names, this.#constants]) selection.clear();
    this.#constantBytes = [];
    this.#target = blank;
    const slot = new CopiedSlot(blank, span, this.#copier);
    const { bytes, headerEnd, main, metadata, sources } = blank;
    const tables = {
      constants: { entries: () => this.#constantBytes },
      names: {
        indexOf: blank.names.indexOf.bind(blank.names),
        write: (out: ByteWriter) => this.#writeNames(out),
      },
      strings: { write: (out: ByteWriter) => this.#writeStrings(out) },
    };
    return writeComponent(
      { bytes, headerEnd, main, metadata, sources, ...tables },
      [slot],
      new Set([slot]),
      false,
    );
  }

  /** Readers take the first string to be empty, so the others start at 1. */
  string(old: number): number {
    if (this.#tables.strings.byteLength(old) === 0) return 0;
    const known = this.#strings.find(old);
    return 1 + (known < 0 ? this.#strings.add(old) : known);
  }

  isPrivate(old: number): boolean {
    return this.#tables.strings.isPrivate(old);
  }

  name(old: number): number {
    const known = this.#names.find(old);
    if (known >= 0) return known;
    const parent = this.#tables.names.parents[old] as number;
    if (parent > 0) this.name(parent - 1);
    this.string(this.#tables.names.texts[old] as number);
    return this.#names.add(old);
  }

  /** The constants that it holds are added first, since a reader needs them first. */
  constant(old: number): number {
    const known = this.#constants.find(old);
    if (known >= 0) return known;
    if (++this.#depth > MAX_DEPTH / 2) throw tooDeep(undefined);
    const encoder = new Encoder(this.#target, { origin: 0, capacity: 32 });
    this.#copier.constant(this.#constantStarts[old] as number, encoder);
    this.#depth--;
    this.#constantBytes.push(encoder.finish());
    return this.#constants.add(old);
  }

  #writeNames(out: ByteWriter): void {
    const { parents, texts } = this.#tables.names;
    out.uint(this.#names.entries.length);
    for (const old of this.#names.entries) {
      const parent = parents[old] as number;
      out.uint(parent === 0 ? 0 : this.name(parent - 1) + 1);
      out.uint(this.string(texts[old] as number));
    }
  }

  #writeStrings(out: ByteWriter): void {
    const { strings } = this.#tables;
    const { entries } = this.#strings;
    let end = 0;
    out.uint(entries.length + 1);
    out.uint(end);
    for (const old of entries) {
      end += strings.byteLength(old);
      out.uint(end);
    }
    for (const old of entries)
      for (let at = strings.start(old); at < strings.start(old + 1); at++)
        out.byte(strings.text[at] as number);
  }
}

class CopiedSlot extends LibrarySlot {
  constructor(
    own: Component,
    override readonly span: LibrarySpan,
    readonly copier: Copier,
  ) {
    super(own, span);
  }

  override encode(origin: number): LibraryBytes {
    const { start, end } = this.span;
    const encoder = new Encoder(this.component, { origin, capacity: end - start });
    this.copier.library(start, encoder);
    const [bytes, split] = [encoder.finish(), encoder.trailerStart - origin];
    return { content: bytes.subarray(0, split), trailer: bytes.subarray(split), metadata: [] };
  }
}
