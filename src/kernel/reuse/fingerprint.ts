import { hash } from "node:crypto";
import type { Component } from "../binary/component.ts";
import type { LibrarySlot } from "../binary/library-slot.ts";
import { sourceIn } from "../model/contents.ts";
import type { Program } from "../model/program.ts";
import { formats } from "../schema/formats.ts";
import { type Format, storedSchema } from "../schema/layout.ts";
import { type Scanner, scannerSource, type TableHashes } from "./scanner-source.ts";

/** What a stored library is, whichever file it is in. */
export interface Fingerprint {
  /** Of its declarations, without bodies and offsets. */
  readonly outline: string;
  /** Of the rest, and of its source text. */
  readonly detail: string;
  /** The URIs of the libraries that its outline names. */
  readonly outlineUses: readonly string[];
  /** Those that any of it names. An import alone does not count. */
  readonly uses: readonly string[];
}

/** The fingerprints of a program's editable libraries. Each is taken when it is first asked for. */
export class Fingerprints {
  readonly #libraries: ReadonlyMap<string, LibrarySlot>;
  readonly #components: readonly Component[];
  readonly #printers = new Map<Component, Fingerprinter>();
  readonly #taken = new Map<string, Fingerprint>();

  constructor(program: Program) {
    this.#libraries = new Map(program.libraries().map(({ uri, slot }) => [uri, slot]));
    this.#components = program.contents.parts.map(({ component }) => component);
  }

  get(uri: string): Fingerprint | undefined {
    const slot = this.#libraries.get(uri);
    if (slot && !this.#taken.has(uri)) {
      const printer =
        this.#printers.get(slot.component) ?? new Fingerprinter(slot.component, this.#components);
      this.#printers.set(slot.component, printer);
      this.#taken.set(uri, printer.of(slot));
    }
    return this.#taken.get(uri);
  }

  /** By URI. */
  all(): Map<string, Fingerprint> {
    return new Map([...this.#libraries.keys()].map((uri) => [uri, this.get(uri) as Fingerprint]));
  }
}

/** The libraries whose declarations are not what they were, or name such a library, however indirectly. */
export function changedOutlines(
  fingerprints: ReadonlyMap<string, Fingerprint>,
  before: (uri: string) => { readonly outline: string } | undefined,
): Set<string> {
  const changed = new Set<string>();
  const users = new Map<string, string[]>();
  for (const [uri, { outline, outlineUses }] of fingerprints) {
    if (before(uri)?.outline !== outline) changed.add(uri);
    for (const used of outlineUses) if (!users.get(used)?.push(uri)) users.set(used, [uri]);
  }
  for (const uri of changed) for (const user of users.get(uri) ?? []) changed.add(user);
  return changed;
}

type ScannerFactory = (bytes: Buffer, tables: TableHashes) => Scanner;
const factories = new Map<number, ScannerFactory>();

function scannerFor(version: number): ScannerFactory {
  const source = (): string => scannerSource(storedSchema(formats.get(version) as Format));
  const factory = factories.get(version) ?? (new Function("bytes", "tables", source()) as ScannerFactory);
  factories.set(version, factory);
  return factory;
}

/** Fingerprints the libraries of one component. */
class Fingerprinter {
  readonly #component: Component;
  readonly #scanner: Scanner;

  /** @param siblings All the components of its file, since any of them may hold the text of a source. */
  constructor(component: Component, siblings: readonly Component[]) {
    this.#component = component;
    const { bytes, header, constants } = component;
    const tables = hashTables(component, siblings);
    this.#scanner = scannerFor(header.formatVersion)(bytes, tables);
    // A constant holds only earlier ones.
    for (const [index, start] of constants.starts.entries()) {
      const { outline, outlineUses } = this.#scanner.constant(start);
      tables.constants.set(outline, 2 * index);
      tables.constantUses.push(outlineUses);
    }
  }

  of({ span }: LibrarySlot): Fingerprint {
    const { outline, detail, outlineUses, detailUses } = this.#scanner.library(span?.start ?? 0);
    const uris = (indexes: readonly number[]): string[] =>
      indexes.map((index) => this.#component.names.get(index).name);
    return {
      outline: outline.join(),
      detail: detail.join(),
      outlineUses: uris(outlineUses),
      uses: uris([...outlineUses, ...detailUses]),
    };
  }
}

/** Puts two words of hash of some bytes at an index of `into`. */
function hashBytes(bytes: Uint8Array, start: number, end: number, into: Int32Array, index: number): void {
  let [a, b] = [end - start, 0x6a09e667];
  for (let at = start; at < end; at++) {
    a = Math.imul(a ^ (bytes[at] as number), 0x9e3779b1);
    a ^= a >>> 15;
    b = (Math.imul(b ^ (b >>> 13), 0x85ebca6b) + a) | 0;
  }
  into[2 * index] = a;
  into[2 * index + 1] = b;
}

function hashTables(component: Component, siblings: readonly Component[]): TableHashes {
  const { stored, constants } = component;
  const { sources } = stored;
  const isPrivate = new Uint8Array(stored.strings.count);
  const strings = new Int32Array(2 * isPrivate.length);
  for (let index = 0; index < isPrivate.length; index++) {
    hashBytes(
      stored.strings.text,
      stored.strings.start(index),
      stored.strings.start(index + 1),
      strings,
      index,
    );
    isPrivate[index] = Number(stored.strings.isPrivate(index));
  }

  const libraryOf = new Uint32Array(stored.names.count);
  const names = new Int32Array(2 * libraryOf.length);
  const parts = new Int32Array(4);
  const partBytes = new Uint8Array(parts.buffer);
  for (let index = 0; index < libraryOf.length; index++) {
    const parent = (stored.names.parents[index] as number) - 1;
    const text = stored.names.texts[index] as number;
    libraryOf[index] = parent < 0 ? index : (libraryOf[parent] as number);
    for (let word = 0; word < 2; word++) {
      parts[word] = parent < 0 ? 0 : (names[2 * parent + word] as number);
      parts[2 + word] = strings[2 * text + word] as number;
    }
    hashBytes(partBytes, 0, partBytes.length, names, index);
  }

  const files = new Int32Array(2 * sources.length);
  const texts = new Int32Array(2 * sources.length);
  for (const [index, { fileUri }] of sources.entries()) {
    hashBytes(Buffer.from(fileUri), 0, Buffer.byteLength(fileUri), files, index);
    // Transforms see lines and text too. An entry without text still has the lengths of its lines.
    const source = sourceIn(siblings, fileUri);
    const digest = hash("sha1", source?.bytes.length ? source.bytes : String(source?.lineStarts), "buffer");
    texts.set([digest.readInt32LE(0), digest.readInt32LE(4)], 2 * index);
  }
  return {
    strings,
    names,
    files,
    texts,
    isPrivate,
    libraryOf,
    constants: new Int32Array(2 * constants.length),
    constantUses: [],
  };
}
