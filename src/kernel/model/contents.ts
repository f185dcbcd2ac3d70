/** What a program is made of: the components, libraries and sources of its file, of earlier files and of the platform. */
import { Component } from "../binary/component.ts";
import { type ComponentHeader, splitComponents } from "../binary/container.ts";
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

/** A component also lists, without their text, the files that it has copies of mixins from. The last with text wins. */
export function sourceIn(components: readonly Component[], fileUri: string): Source | undefined {
  const entries = components
    .filter(({ stored }) => stored.sourcesByUri.has(fileUri))
    .map(({ stored }) => stored.sourcesByUri.get(fileUri) as Source);
  return entries.findLast(({ bytes }) => bytes.length > 0) ?? entries.at(-1);
}

export class Contents {
  /** Of the file itself, which is what gets written. */
  readonly parts: readonly Part[];
  readonly #root: Reference;
  readonly #tryNewerFormat: boolean | undefined;
  readonly #headers: WeakMap<Uint8Array, readonly ComponentHeader[]>;
  /** Later ones win. */
  readonly #components: Component[] = [];
  readonly #libraries = new Map<string, Library>();
  readonly #sources = new Map<string, Source | undefined>();
  #unreadPlatform: ReadOptions["platform"];

  constructor(root: Reference, bytes: Uint8Array, options: ReadOptions) {
    const { platform, earlier = [], tryNewerFormat, components = new WeakMap() } = options;
    this.#headers = components;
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
    if (!this.#sources.has(fileUri)) this.#sources.set(fileUri, sourceIn(this.#components, fileUri));
    return this.#sources.get(fileUri);
  }

  readPlatform(): void {
    const platform = this.#unreadPlatform;
    this.#unreadPlatform = undefined;
    if (platform) this.#read(typeof platform === "function" ? platform() : platform, "platform");
  }

  #read(file: Uint8Array, role: LibraryRole): Part[] {
    this.#sources.clear();
    const headers = this.#headers.get(file) ?? splitComponents(file);
    this.#headers.set(file, headers);
    return headers.map((header) => {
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
