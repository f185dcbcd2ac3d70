import type { SourceLocation } from "../../diagnostics/diagnostic.ts";
import { Component } from "../binary/component.ts";
import { type ComponentHeader, splitComponents } from "../binary/container.ts";
import { LibrarySlot } from "../binary/library-slot.ts";
import { writeComponent } from "../binary/write-component.ts";
import { Builder } from "../builders/builder.ts";
import { emptyLibrary } from "../builders/declarations.ts";
import { misuse } from "../errors.ts";
import { Journal } from "../reuse/journal.ts";
import { canSplit } from "../reuse/own-component.ts";
import type { PreviousRun, RunRecord } from "../reuse/record.ts";
import { byUri, Reuse } from "../reuse/reuse.ts";
import type { Constant, Declaration, Expression, Member, Node } from "../schema/nodes.ts";
import type { Inspector, Visitor } from "../traverse/visitor.ts";
import { walk } from "../traverse/walk.ts";
import { EditChecker } from "../verify/edits.ts";
import { findAnnotation } from "./annotations.ts";
import type { Class } from "./class.ts";
import { type Globs, globMatcher, positive } from "./glob.ts";
import { Library, type LibraryRole } from "./library.ts";
import { classBehind, DeclarationIndex } from "./lookup.ts";
import type { Field, Procedure } from "./members.ts";
import { libraryHint, type Miss, missError } from "./misses.ts";
import { Reference } from "./reference.ts";
import { eachFunction, type FunctionMatch, type FunctionWork } from "./select.ts";
import type { Location, Source } from "./source.ts";

export interface ReadOptions {
  /** The platform file that the program was compiled against, or a function that reads it when first needed. */
  readonly platform?: Uint8Array | (() => Uint8Array) | undefined;
  /**
   * For a hot reload: what is running already, as the full kernel and then each later delta, all transformed.
   * Their libraries can be looked up, the last definition winning, but are neither edited nor written.
   */
  readonly earlier?: readonly Uint8Array[] | undefined;
}

export interface WriteOptions {
  /** Decodes every node and encodes it again, where untouched bytes would be copied. The result is the same. */
  readonly reencode?: boolean;
}

/** One of the parts that a kernel file is a concatenation of. */
export interface ComponentInfo extends ComponentHeader {
  readonly libraries: readonly Library[];
  readonly sources: readonly Source[];
  readonly main: Reference | undefined;
  /** The kinds of metadata that it holds. */
  readonly metadata: readonly string[];
  /**
   * The names in its table, or those of the libraries that pass a test. Most are used by its code; some only
   * by constants that no longer are.
   */
  references(into?: (library: Reference) => boolean): Reference[];
}

interface Part {
  readonly component: Component;
  readonly libraries: Library[];
}

/** `./bin/app.dart` is `bin/app.dart`. */
const bare = (path: string): string => path.replace(/^(!?)\.\//, "$1");

const writtenIn = ({ members }: Library, wanted: ReadonlySet<Library>): Member[] =>
  members.filter(({ origin }) => wanted.has(origin.library));

/** Reads a kernel file's tables. A library is decoded when it is first used, and a body when it is. */
export function readProgram(bytes: Uint8Array, options: ReadOptions = {}): Program {
  return new Program(bytes, options);
}

export class Program {
  /** Whether this is a hot reload, in which only the recompiled libraries can be edited. */
  readonly isIncremental: boolean;
  /**
   * The URI of the project's folder, ending in a slash. A build sets it, so that a library can be named by its
   * path: the URIs of those outside `lib` differ between machines, and between debug and release.
   */
  projectUri: string | undefined;
  /** @internal Finds a source's file. A build sets it. */
  fileOf: ((source: Source) => string | undefined) | undefined;
  /** Makes nodes. A visitor is handed one that also knows where it is. */
  readonly builder: Builder = new Builder(this);
  /** @internal */
  readonly root: Reference = new Reference(this, undefined, "");
  /** @internal */
  readonly index: DeclarationIndex = new DeclarationIndex(this);
  /** @internal */
  readonly journal: Journal = new Journal();
  readonly #edits: EditChecker;
  readonly #parts: Part[];
  /** Later ones win. */
  readonly #components: Component[] = [];
  readonly #libraries = new Map<string, Library>();
  #sources: Map<string, Source> | undefined;
  #unreadPlatform: ReadOptions["platform"];

  /** @internal */
  constructor(bytes: Uint8Array, { platform, earlier = [] }: ReadOptions) {
    this.isIncremental = earlier.length > 0;
    this.#unreadPlatform = platform;
    this.#edits = new EditChecker(this, () => new Program(bytes, { platform, earlier }));
    for (const file of earlier) this.#read(file, "earlier");
    this.#parts = this.#read(bytes, "editable");
  }

  /** The components of the file itself, without the platform's or the earlier ones. */
  get components(): ComponentInfo[] {
    return this.#parts.map(({ component, libraries }) => ({
      ...component.header,
      libraries,
      main: component.main,
      get sources() {
        return component.sources.all();
      },
      get metadata() {
        return component.metadata.tags;
      },
      references: (into = () => true) =>
        component.names.inLibraries(into).filter((reference) => reference.isDeclarable),
    }));
  }

  get main(): Procedure | undefined {
    const main = this.#components.findLast((component) => component.main)?.main?.declaration;
    return main?.kind === "Procedure" ? main : undefined;
  }

  /** The libraries that can be edited, or those whose URI or path matches, such as `package:app/**` or `bin/*`. */
  libraries(globs: Globs = "**"): Library[] {
    return this.#matching(globs, false).filter(({ isEditable }) => isEditable);
  }

  /** Also the platform's, and those that a hot reload did not change. */
  allLibraries(globs: Globs = "**"): Library[] {
    this.#readPlatform();
    return this.#matching(globs, true);
  }

  /**
   * The editable members that were written in the libraries that match. A class holds copies of the members of its
   * mixins; those count as the mixin's, wherever they are.
   */
  members(globs: Globs = "**"): Member[] {
    const { holders, wanted } = this.scopeOf(globs);
    return holders.flatMap((library) => writtenIn(library, wanted));
  }

  /**
   * Calls `work` for each of `libraries(globs)`, and gives what it returned. For a plugin that is `perLibrary`, a
   * library that has not changed since the last build is skipped, and its result, which must be JSON, is recalled.
   */
  eachLibrary<Note>(globs: Globs, work: (library: Library) => Note): Note[] {
    return this.journal.each(this.libraries(globs), work);
  }

  /** Like `eachLibrary`, for each of `members(globs)`. Results that are undefined are left out. */
  eachMember<Note>(globs: Globs, work: (member: Member) => Note | undefined): Note[] {
    const { holders, wanted } = this.scopeOf(globs);
    const notesOf = (library: Library): Note[] =>
      writtenIn(library, wanted)
        .map((member) => work(member))
        .filter((note) => note !== undefined);
    return this.journal.each(holders, notesOf).flat();
  }

  /**
   * Like `eachMember`, once for each function with a body that a person wrote and a match selects. A match that
   * selects none is an error, and a glob in it that matches none is a warning.
   */
  eachFunction(match: FunctionMatch | readonly FunctionMatch[], work: FunctionWork): void {
    eachFunction(this, [match].flat(), work);
  }

  /**
   * Reports something that the transform was told to look for, and did not find. Does nothing if the plugin is
   * `optional`, or in a hot reload, which sees only part of the program.
   */
  unmatched(miss: Miss): void {
    if (this.isIncremental || this.journal.isOptional) return;
    if (miss.severity === "error") throw missError(miss);
    this.journal.questions?.misses.set(miss.message, miss);
  }

  /** By its URI, or its path in the project. */
  findLibrary(uri: string): Library | undefined {
    this.journal.questions?.ask(uri, "probed");
    return this.libraryAt(uri);
  }

  /** What a path such as `dart:core#List.filled` names. Follows exports. */
  find(path: string): Declaration | undefined {
    return this.index.lookUp(path, "probed");
  }

  /** This and the next four are like `find`, but find inherited members too, or throw an error with a near name. */
  library(uri: string): Library {
    return this.#require(uri, "library", ["Library"]);
  }

  class(path: string): Class {
    return this.#require(path, "class", ["Class"]);
  }

  member(path: string): Member {
    return this.#require(path, "member", ["Field", "Constructor", "Procedure"]);
  }

  procedure(path: string): Procedure {
    return this.#require(path, "function", ["Procedure"]);
  }

  field(path: string): Field {
    return this.#require(path, "field", ["Field"]);
  }

  /** Like `member.annotation`, for anything else that has annotations: a parameter, an extension, a library. */
  annotation(
    { annotations }: { readonly annotations: readonly Expression[] },
    path: string,
  ): Constant | undefined {
    return findAnnotation(this, annotations, path);
  }

  /**
   * Adds an empty library; in a hot reload, it takes the place of the one that was added before.
   * To add one that is written in Dart, use `build.addSource`.
   */
  addLibrary(uri: string): Library {
    const part = this.#parts.at(-1) as Part;
    if (this.#libraries.get(uri)?.isEditable || uri.startsWith("dart:") || !URL.canParse(uri)) {
      throw misuse(
        `Cannot add the library ${uri}.`,
        "Give it a new URI, such as package:app/generated.dart.",
      );
    }
    const library = new Library(
      new LibrarySlot(part.component, emptyLibrary(this.root.child(uri))),
      "editable",
    );
    this.journal.willEdit(library);
    part.libraries.push(library);
    this.#libraries.set(uri, library);
    this.index.clear();
    return library;
  }

  /** Where a file is in the project, with forward slashes. Undefined for one from elsewhere. */
  pathOf(fileUri: string): string | undefined {
    const { projectUri } = this;
    if (projectUri === undefined || !fileUri.startsWith(projectUri)) return undefined;
    return decodeURIComponent(fileUri.slice(projectUri.length));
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

  location(fileUri: string, offset: number): Location | undefined {
    return this.source(fileUri)?.location(offset);
  }

  /** A location for a diagnostic: with the file's path, where the kernel has a URI that may be virtual. */
  onDisk(location: SourceLocation): SourceLocation {
    const source = this.source(location.file);
    return { ...location, file: (source && this.fileOf?.(source)) ?? location.file };
  }

  /** How many places have been changed: each node that a visitor replaced, and each `countChange`. */
  get changeCount(): number {
    return this.journal.places;
  }

  /** Counts an edit that was made by assigning to a node, for the build's report. */
  countChange(): void {
    this.journal.places++;
  }

  /** Checks what was edited since the last call and returns those libraries, or throws the faults found. */
  verify(): Library[] {
    const { reuse } = this.journal;
    const libraries = [...this.#libraries.values()].filter((library) => !reuse?.keeps(library));
    return this.#edits.check(libraries, reuse?.replaysAny);
  }

  /** The file with its edits, which are verified first. Without edits, the bytes that were read. */
  write({ reencode = false }: WriteOptions = {}): Uint8Array {
    this.verify();
    return this.writeVerified([], reencode);
  }

  /** @internal @param unimported Libraries that were compiled although nothing imports them. */
  writeVerified(unimported: readonly Library[], reencode = false): Uint8Array {
    if (this.libraries().some(({ slot }) => slot.isEdited)) this.#importFromMain(unimported);
    const written = this.#parts.map(({ component, libraries }) => {
      const slots = libraries.map(({ slot }) => slot);
      const edited = new Set(slots.filter((slot) => slot.isEdited));
      return edited.size > 0 || reencode
        ? writeComponent(component, slots, edited, reencode)
        : component.bytes;
    });
    return written.length === 1 ? (written[0] as Buffer) : Buffer.concat(written);
  }

  /** @internal From now on, `eachLibrary` skips what `previous` has the result of, if the file can be written in parts. */
  reuse(previous: PreviousRun | undefined): void {
    if (
      this.#parts.every(
        ({ component, libraries }) => canSplit(component) && libraries.every(({ isEditable }) => isEditable),
      )
    )
      this.journal.reuse = new Reuse(this, previous);
  }

  /** @internal Like `writeVerified`, after `reuse`. Also gives what a later run needs. */
  writeReusable(unimported: readonly Library[]): { bytes: Uint8Array; record?: RunRecord } {
    const { reuse, paths } = this.journal;
    if (!reuse) return { bytes: this.writeVerified(unimported) };
    this.#importFromMain(unimported);
    return reuse.write(
      this.#parts.map(({ component }) => component),
      [...paths],
    );
  }

  /** @internal */
  libraryAt(uri: string): Library | undefined {
    if (!uri.includes(":")) return [...this.#libraries.values()].find(({ path }) => path === bare(uri));
    if (!this.#libraries.has(uri)) this.#readPlatform();
    return this.#libraries.get(uri);
  }

  /** @internal The libraries that match, and the editable ones that may hold their members or copies of them. */
  scopeOf(globs: Globs): { wanted: ReadonlySet<Library>; holders: Library[] } {
    const wanted = new Set(this.#matching(globs, false));
    const editable = this.libraries();
    if (editable.every((library) => wanted.has(library))) return { wanted, holders: editable };
    const files = new Set([...wanted].flatMap(({ slot }) => slot.storedFileUris()));
    // A library's list of its files never has its component's first, so any may have copies from there.
    const isUnlisted = [...wanted].some(
      (library) =>
        library.slot.span?.source === 0 &&
        library.classes.some(
          (each) => each.isMixinDeclaration || each.isMixinClass || library.languageMajor < 3,
        ),
    );
    const holds = (library: Library): boolean =>
      isUnlisted || wanted.has(library) || library.slot.storedFileUris().some((uri) => files.has(uri));
    return { wanted, holders: editable.filter(holds) };
  }

  /** @internal */
  resolve(reference: Reference): Declaration | undefined {
    return this.index.resolve(reference);
  }

  /** @internal */
  walk(node: Node, visitor: Visitor | Inspector, edits: boolean): void {
    walk(this.builder, node, visitor as Visitor, edits);
  }

  /**
   * In a program with deferred imports, gen_snapshot aborts on a call into a library that no chain of
   * imports leads to, because such a library is in no loading unit.
   */
  #importFromMain(unimported: readonly Library[]): void {
    const libraries = [
      ...unimported,
      ...this.libraries()
        .filter(({ slot }) => !slot.span)
        .sort(byUri),
    ];
    const root = libraries.length > 0 && !this.isIncremental ? this.main?.library : undefined;
    if (!root?.isEditable) return;
    const imported = new Set(
      root.dependencies.flatMap(({ target, isDeferred }) => (isDeferred ? [] : target)),
    );
    const missing = new Set(
      libraries.map(({ reference }) => reference).filter((it) => it !== root.reference && !imported.has(it)),
    );
    for (const target of missing) root.dependencies.push(this.builder.node("LibraryDependency", { target }));
    if (missing.size > 0) root.slot.accept();
  }

  #matching(globs: Globs, withPlatform: boolean): Library[] {
    const all = [...this.#libraries.values()].filter(({ role }) => withPlatform || role !== "platform");
    if (globs === "**") return all;
    const test = (items: readonly string[]): ((library: Library) => boolean) => {
      const matches = globMatcher(items.map(bare));
      return ({ uri, path }) => matches(path ? [uri, path] : uri);
    };
    const items = [globs].flat();
    for (const glob of this.journal.questions ? items : []) {
      if (all.some(test([positive(glob)]))) continue;
      this.unmatched({ message: `"${glob}" matches no library.`, hint: libraryHint(positive(glob), all) });
    }
    return all.filter(test(items));
  }

  #require<T extends Declaration>(path: string, wanted: string, kinds: readonly T["kind"][]): T {
    this.journal.questions?.ask(path, "derived");
    const named = this.index.findAsCaller(path);
    const found = classBehind(named) ?? named;
    if (found && kinds.includes(found.kind)) return found as T;
    throw this.index.notFound(path, wanted);
  }

  #read(file: Uint8Array, role: LibraryRole): Part[] {
    this.#sources = undefined;
    return splitComponents(file).map((header) => {
      const component = new Component(header, this.root, (fileUri) => this.source(fileUri));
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

  #readPlatform(): void {
    const platform = this.#unreadPlatform;
    this.#unreadPlatform = undefined;
    if (platform) this.#read(typeof platform === "function" ? platform() : platform, "platform");
  }
}
