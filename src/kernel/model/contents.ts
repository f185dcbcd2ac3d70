/** What a program is made of: the components, libraries and sources of its file, of earlier files and of the platform. */
import { Component } from "../binary/component.ts";
import { splitComponents } from "../binary/container.ts";
import { LibrarySlot } from "../binary/library-slot.ts";
import { onTrial } from "../binary/newer-format.ts";
import { emptyLibrary } from "../builders/declarations.ts";
import { misuse } from "../errors.ts";
import { Library, type LibraryRole } from "./library.ts";
import type { ReadOptions } from "./program.ts";
import type { Reference } from "./reference.ts";
import type { Source } from "./source.ts";

export interface Part {
  readonly component: Component;
  readonly libraries: Library[];
}

export class Contents {
  /** Of the file itself, which is what gets written. */
  readonly parts: readonly Part[];
  readonly #root: Reference;
  readonly #tryNewerFormat: boolean | undefined;
  /** Later ones win. */
  readonly #components: Component[] = [];
  readonly #libraries = new Map<string, Library>();
  #sources: Map<string, Source> | undefined;
  #unreadPlatform: ReadOptions["platform"];

  constructor(root: Reference, bytes: Uint8Array, { platform, earlier = [], tryNewerFormat }: ReadOptions) {
    this.#tryNewerFormat = tryNewerFormat;
    this.#root = root;
    this.#unreadPlatform = platform;
    for (const file of earlier) this.#read(file, "earlier");
    this.parts = this.#read(bytes, "editable");
  }

  get main(): Reference | undefined {
    return this.#components.findLast((component) => component.main)?.main;
  }

  /** With the platform's, once it has been read. */
  get libraries(): Library[] {
    return [...this.#libraries.values()];
  }

  library(uri: string): Library | undefined {
    if (!this.#libraries.has(uri)) this.readPlatform();
    return this.#libraries.get(uri);
  }

  addLibrary(uri: string): Library {
    if (this.#libraries.get(uri)?.isEditable || uri.startsWith("dart:") || !URL.canParse(uri)) {
      throw misuse(
        `Cannot add the library ${uri}.`,
        "Give it a new URI, such as package:app/generated.dart.",
      );
    }
    const { component, libraries } = this.parts.at(-1) as Part;
    const library = new Library(new LibrarySlot(component, emptyLibrary(this.#root.child(uri))), "editable");
    libraries.push(library);
    this.#libraries.set(uri, library);
    return library;
  }

  source(fileUri: string): Source | undefined {
    if (!this.#sources) {
      // A component also lists, without their text, the files that it has copies of mixins from.
      const all = this.#components.flatMap((component) => component.sources.all());
      const ranked = [
        ...all.filter(({ bytes }) => bytes.length === 0),
        ...all.filter(({ bytes }) => bytes.length > 0),
      ];
      this.#sources = new Map(ranked.map((source) => [source.fileUri, source]));
    }
    return this.#sources.get(fileUri);
  }

  readPlatform(): void {
    const platform = this.#unreadPlatform;
    this.#unreadPlatform = undefined;
    if (platform) this.#read(typeof platform === "function" ? platform() : platform, "platform");
  }

  #read(file: Uint8Array, role: LibraryRole): Part[] {
    this.#sources = undefined;
    return splitComponents(file).map((header) => {
      const component = onTrial(
        header,
        () => new Component(header, this.#root, (fileUri) => this.source(fileUri), this.#tryNewerFormat),
      );
      const libraries = component.libraries.map((span) => {
        const uri = span.reference.name;
        const library = new Library(
          new LibrarySlot(component, span),
          uri.startsWith("dart:") ? "platform" : role,
        );
        if (role !== "platform" || !this.#libraries.has(uri)) this.#libraries.set(uri, library);
        return library;
      });
      if (role === "platform") this.#components.unshift(component);
      else this.#components.push(component);
      return { component, libraries };
    });
  }
}
