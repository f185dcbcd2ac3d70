/** What a program is made of: the components, libraries and sources of its file, of earlier files and of the platform. */
import { Component } from "../binary/component.ts";
import { type ComponentHeader, splitComponents } from "../binary/container.ts";
import { LibrarySlot } from "../binary/library-slot.ts";
import { onTrial } from "../binary/newer-format.ts";
import { emptyLibrary } from "../builders/declarations.ts";
import { misuse } from "../errors.ts";
import { EarlierLibraries } from "./earlier.ts";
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
  readonly #earlier: EarlierLibraries;
  readonly #libraries = new Map<string, Library>();
  readonly #sources = new Map<string, Source | undefined>();
  #unreadPlatform: ReadOptions["platform"];

  constructor(root: Reference, bytes: Uint8Array, options: ReadOptions) {
    const { platform, earlier = [], tryNewerFormat, components = new WeakMap() } = options;
    this.#headers = components;
    this.#tryNewerFormat = tryNewerFormat;
    this.#root = root;
    this.#unreadPlatform = platform;
    this.#earlier = new EarlierLibraries(earlier.flatMap((file) => this.#readComponents(file, "earlier")));
    this.parts = this.#read(bytes, "editable");
  }

  get main(): Reference | undefined {
    return this.#components.findLast((component) => component.main)?.main;
  }

  /** With the platform's, once it has been read. */
  get libraries(): Library[] {
    const uris = new Set([...this.#earlier.uris, ...this.#libraries.keys()]);
    return [...uris].map((uri) => this.#find(uri) as Library);
  }

  /** Like `libraries`, but without the earlier ones that nothing has asked for. */
  get librariesInUse(): Library[] {
    return [...this.#libraries.values()];
  }

  library(uri: string): Library | undefined {
    if (!this.#find(uri)) this.readPlatform();
    return this.#libraries.get(uri);
  }

  /** By its path in the project. */
  libraryAtPath(path: string): Library | undefined {
    const inUse = this.librariesInUse.find((library) => library.path === path);
    if (inUse) return inUse;
    const uri = this.#earlier.findByFile((fileUri) => this.#root.program.pathOf(fileUri) === path);
    return uri === undefined ? undefined : this.#find(uri);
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

  #find(uri: string): Library | undefined {
    const slot = this.#libraries.has(uri) ? undefined : this.#earlier.read(uri);
    if (slot) this.#libraries.set(uri, libraryIn(slot, "earlier"));
    return this.#libraries.get(uri);
  }

  #read(file: Uint8Array, role: LibraryRole): Part[] {
    return this.#readComponents(file, role).map((component) => {
      const spans = onTrial(component.header, () => component.libraries);
      const libraries = spans.map((span) => libraryIn(new LibrarySlot(component, span), role));
      for (const library of libraries)
        if (role !== "platform" || !this.#find(library.uri)) this.#libraries.set(library.uri, library);
      return { component, libraries };
    });
  }

  #readComponents(file: Uint8Array, role: LibraryRole): Component[] {
    this.#sources.clear();
    const headers = this.#headers.get(file) ?? splitComponents(file);
    this.#headers.set(file, headers);
    return headers.map((header) => {
      const component = onTrial(
        header,
        () =>
          new Component(
            header,
            this.#root,
            (fileUri) => this.source(fileUri),
            this.#tryNewerFormat,
            role !== "editable",
          ),
      );
      if (role === "platform") this.#components.unshift(component);
      else this.#components.push(component);
      return component;
    });
  }
}

/** A linked kernel holds the platform's libraries too. */
const libraryIn = (slot: LibrarySlot, role: LibraryRole): Library =>
  new Library(slot, slot.reference.name.startsWith("dart:") ? "platform" : role);
