import type { Class } from "../model/class.ts";
import type { Procedure } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import type { Shape } from "../schema/nodes.ts";
import { ByteReader } from "./bytes.ts";
import { type Component, type LibrarySpan, readTrailer, type Trailer } from "./component.ts";
import { Decoder } from "./decoder.ts";
import { Encoder, type EncoderOptions } from "./encoder.ts";
import type { PlacedEntry } from "./metadata.ts";
import { layoutChanged, onTrial } from "./newer-format.ts";
import { decodeSingle } from "./single-declarations.ts";

/** A library's bytes. Readers find the trailer from the end, so there may be a gap before it. */
export interface LibraryBytes {
  readonly content: Buffer;
  readonly trailer: Buffer;
  readonly metadata: readonly PlacedEntry[];
}

/**
 * One library of a component: its stored bytes, its nodes once they are asked for, and whether the two differ.
 * Nodes are plain objects that anyone may assign to, so a change is found by encoding them and comparing.
 */
export class LibrarySlot {
  readonly reference: Reference;
  /** Absent for a library that a transform made. */
  readonly span: LibrarySpan | undefined;
  #contents: Shape<"Library"> | undefined;
  /** What was decoded ahead of `#contents`, by name. */
  #singles: Map<string, Class | Procedure | undefined> | undefined;
  /** How the declarations encoded when they were last accepted, if that is not how they are stored. */
  #accepted: Buffer | undefined;
  #isEdited = false;
  /** Whether it is known to encode to the stored bytes. */
  #isReproduced = false;

  constructor(
    readonly component: Component,
    from: LibrarySpan | Shape<"Library">,
  ) {
    this.reference = from.reference;
    if ("kind" in from) this.#contents = from;
    else this.span = from;
  }

  get contents(): Shape<"Library"> {
    this.#contents ??= this.#withSingles(this.decodeStored() as Shape<"Library">);
    return this.#contents;
  }

  /**
   * A class or top-level function, as long as the library itself has not been decoded. `hasNewEdits` does not
   * see an edit to it.
   */
  single(name: string): Class | Procedure | undefined {
    if (this.#contents || !this.span) return undefined;
    this.#singles ??= new Map();
    if (!this.#singles.has(name)) this.#singles.set(name, decodeSingle(this.component, this.span, name));
    return this.#singles.get(name);
  }

  /** A fresh copy of the library as the file has it. */
  decodeStored(): Shape<"Library"> | undefined {
    const { component, span } = this;
    if (!span) return undefined;
    // The platform's libraries cannot be edited, and a build checks them once for each SDK.
    if (component.isOnTrial && !this.#isReproduced && !this.reference.name.startsWith("dart:"))
      onTrial(component.header, () => this.#checkRoundTrip(span));
    return this.#decode(span);
  }

  /** Whether edits to it have been accepted or marked. */
  get isEdited(): boolean {
    return this.#isEdited;
  }

  /** Makes the writer encode it from its nodes. Unlike after `accept`, `hasNewEdits` still finds the edit. */
  markEdited(): void {
    this.#isEdited = true;
  }

  /** Whether it has changed since the last `accept`. */
  hasNewEdits(): boolean {
    if (!this.#contents) return false;
    const before = this.#accepted ?? this.#storedDeclarations();
    try {
      return !before?.equals(this.#declarations("probe"));
    } catch {
      // What was read can be written, so this is an edit. The verifier will say what is wrong with it.
      return true;
    }
  }

  /** Takes the present state as the one to compare with. Throws if something is used outside its scope. */
  accept(): void {
    this.#accepted = this.#declarations("edited");
    this.markEdited();
  }

  encode(origin: number, mode: "edited" | "reencoded"): LibraryBytes {
    const encoder = this.#run(origin, mode);
    const bytes = encoder.finish();
    const split = encoder.trailerStart - origin;
    return {
      content: bytes.subarray(0, split),
      trailer: bytes.subarray(split),
      metadata: encoder.placedMetadata,
    };
  }

  /** Its stored bytes. They hold the positions of variables, so they are valid only where they were. */
  stored({ start, end }: LibrarySpan): LibraryBytes {
    const { bytes, metadata } = this.component;
    const trailer = readTrailer(bytes, "Library", start, end);
    return {
      content: bytes.subarray(start, this.#usedSources(trailer).end),
      trailer: bytes.subarray(trailer.start, end),
      metadata: metadata.between(start, end),
    };
  }

  /** The files that its stored code comes from: its own, its parts, and the mixins that it has copies of. */
  storedFileUris(): string[] {
    const { component, span } = this;
    if (!span) return [];
    const { indexes } = this.#usedSources(readTrailer(component.bytes, "Library", span.start, span.end));
    return indexes.map((index) => component.sources.get(index).fileUri);
  }

  /** A declaration is one object, however it was reached. */
  #withSingles(library: Shape<"Library">): Shape<"Library"> {
    for (const single of this.#singles?.values() ?? []) {
      const list: (Class | Procedure)[] = single?.kind === "Class" ? library.classes : library.procedures;
      if (single) list[list.findIndex(({ reference }) => reference === single.reference)] = single;
    }
    return library;
  }

  #decode({ start, end }: LibrarySpan): Shape<"Library"> {
    return this.component.codec.read.Library(new Decoder(this.component, start, end));
  }

  #checkRoundTrip(span: LibrarySpan): void {
    const { content, trailer } = this.stored(span);
    const written = this.#run(span.start, "reencoded", this.#decode(span)).finish();
    if (!written.equals(Buffer.concat([content, trailer])))
      throw layoutChanged(this.component.header, `Encoding ${this.reference} again gives other bytes.`);
    this.#isReproduced = true;
  }

  #usedSources({ contentEnd, start }: Trailer): { indexes: number[]; end: number } {
    const reader = new ByteReader(this.component.bytes, contentEnd, start);
    const indexes = Array.from({ length: reader.count() }, () => reader.uint());
    return { indexes, end: reader.at };
  }

  #storedDeclarations(): Buffer | undefined {
    const {
      component: { bytes },
      span,
    } = this;
    return span && bytes.subarray(span.start, readTrailer(bytes, "Library", span.start, span.end).contentEnd);
  }

  #declarations(mode: EncoderOptions["mode"]): Buffer {
    const encoder = this.#run(this.span?.start ?? 0, mode);
    return encoder.finish().subarray(0, encoder.contentEnd - encoder.origin);
  }

  #run(
    origin: number,
    mode: EncoderOptions["mode"],
    library = this.#contents ?? (this.decodeStored() as Shape<"Library">),
  ): Encoder {
    const capacity = 256 + (this.span ? this.span.end - this.span.start : 0);
    const encoder = new Encoder(this.component, { origin, capacity, mode });
    this.component.codec.write.Library(encoder, library);
    return encoder;
  }
}
