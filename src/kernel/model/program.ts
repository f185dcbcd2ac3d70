import type { SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import type { ComponentHeader } from "../binary/container.ts";
import { Builder } from "../builders/builder.ts";
import { Journal } from "../reuse/journal.ts";
import { canSplit } from "../reuse/own-component.ts";
import type { PreviousRun } from "../reuse/record.ts";
import { Reuse } from "../reuse/reuse.ts";
import type { Constant, Declaration, Expression, Member, Node } from "../schema/nodes.ts";
import type { Inspector, Visitor } from "../traverse/visitor.ts";
import { walk } from "../traverse/walk.ts";
import { EditChecker } from "../verify/edits.ts";
import { findAnnotation } from "./annotations.ts";
import type { Class } from "./class.ts";
import { Contents } from "./contents.ts";
import type { Globs } from "./glob.ts";
import type { Library } from "./library.ts";
import { classBehind, DeclarationIndex } from "./lookup.ts";
import type { Field, Procedure } from "./members.ts";
import { type Miss, missError } from "./misses.ts";
import { writeWhole } from "./output.ts";
import { Reference } from "./reference.ts";
import { bare, matching, scopeOf, writtenIn } from "./scope.ts";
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
  /**
   * @internal Reads a format that is newer than the known ones in the newest layout. A library is refused when it
   * is first used, unless it encodes to the same bytes. Check the SDK's platform file before making edits.
   */
  readonly tryNewerFormat?: boolean | undefined;
  /** @internal `earlier` before it was transformed, so that the verifier can tell the compiler's own faults. */
  readonly earlierUnedited?: readonly Uint8Array[] | undefined;
  /** @internal Remembers the components of files that do not change, so that their tables are indexed only once. */
  readonly components?: WeakMap<Uint8Array, readonly ComponentHeader[]> | undefined;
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

/** What a kernel was compiled for. `vm` is also Flutter's engine, and machine code. */
export type Backend = "vm" | "dart2js" | "dart2wasm";

/** Reads a kernel file's tables. A library is decoded when it is first used, and a body when it is. */
export function readProgram(bytes: Uint8Array, options: ReadOptions = {}): Program {
  return new Program(bytes, options);
}

export class Program {
  /** Whether this is a hot reload, in which only the recompiled libraries can be edited. */
  readonly isIncremental: boolean;
  /** What will run or finish the program. The verifier holds edits to what that accepts. */
  readonly backend: Backend;
  /**
   * The URI of the project's folder, ending in a slash. A build sets it, so that a library can be named by its
   * path: the URIs of those outside `lib` differ between machines, and between debug and release.
   */
  projectUri: string | undefined;
  /** @internal The URIs of the folders in the project's that hold other people's packages. A build sets them. */
  foreignUris: readonly string[] = [];
  /** @internal Finds a source's file. A build sets it. */
  fileOf: ((source: Source) => string | undefined) | undefined;
  /** @internal Gives a source's text. A build sets it, since a kernel for the web may hold none. */
  textOf: (source: Source) => string = ({ text }) => text;
  /** Makes nodes. A visitor is handed one that also knows where it is. */
  readonly builder: Builder = new Builder(this);
  /** @internal */
  readonly root: Reference = new Reference(this, undefined, "");
  /** @internal */
  readonly index: DeclarationIndex = new DeclarationIndex(this);
  /** @internal */
  readonly journal: Journal = new Journal();
  /** @internal */
  readonly contents: Contents;
  /** @internal */
  readonly edits: EditChecker;

  /** @internal */
  constructor(bytes: Uint8Array, options: ReadOptions) {
    this.isIncremental = (options.earlier?.length ?? 0) > 0;
    this.contents = new Contents(this.root, bytes, options);
    // A kernel for the web has its `dart:` libraries in it.
    const has = (name: string): boolean => this.contents.librariesInUse.some(({ uri }) => uri === name);
    this.backend = has("dart:_interceptors") ? "dart2js" : has("dart:_boxed_int") ? "dart2wasm" : "vm";
    const earlier = options.earlierUnedited ?? options.earlier;
    this.edits = new EditChecker(this, () => new Program(bytes, { ...options, earlier }));
  }

  /** The components of the file itself, without the platform's or the earlier ones. */
  get components(): ComponentInfo[] {
    return this.contents.parts.map(({ component, libraries }) => ({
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
    const main = this.contents.main?.declaration;
    return main?.kind === "Procedure" ? main : undefined;
  }

  /** The libraries that can be edited, or those whose URI or path matches, such as `package:app/**` or `bin/*`. */
  libraries(globs: Globs = "**"): Library[] {
    return matching(
      this,
      globs,
      this.contents.librariesInUse.filter(({ isEditable }) => isEditable),
    );
  }

  /** Also the platform's, and those that a hot reload did not change. */
  allLibraries(globs: Globs = "**"): Library[] {
    this.contents.readPlatform();
    return matching(this, globs, this.contents.libraries);
  }

  /**
   * The editable members that were written in the libraries that match. A class holds copies of the members of its
   * mixins; those count as the mixin's, wherever they are.
   */
  members(globs: Globs = "**"): Member[] {
    const { holders, isWanted } = scopeOf(this, globs);
    return holders.flatMap((library) => writtenIn(library, isWanted));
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
    const { holders, isWanted } = scopeOf(this, globs);
    const notesOf = (library: Library): Note[] =>
      writtenIn(library, isWanted)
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
    this.journal.lookups?.misses.set(miss.message, miss);
  }

  /** By its URI, or its path in the project. */
  findLibrary(uri: string): Library | undefined {
    this.journal.lookups?.add(uri, "probed");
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
    const library = this.contents.addLibrary(uri);
    this.journal.willEdit(library);
    this.index.clear();
    return library;
  }

  /** Where a file is in the project, with forward slashes. Undefined for one from elsewhere. */
  pathOf(fileUri: string): string | undefined {
    const { projectUri } = this;
    if (projectUri === undefined || !fileUri.startsWith(projectUri)) return undefined;
    if (this.foreignUris.some((uri) => fileUri.startsWith(uri))) return undefined;
    return decodeURIComponent(fileUri.slice(projectUri.length));
  }

  source(fileUri: string): Source | undefined {
    return this.contents.source(fileUri);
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
    const { reuse, codeEdits } = this.journal;
    this.journal.codeEdits = undefined;
    const libraries = this.contents.librariesInUse.filter((library) => !reuse?.keeps(library));
    return this.edits.check(libraries, { othersChanged: reuse?.replaysAny, codeEdits });
  }

  /** The file with its edits, which are verified first. Without edits, the bytes that were read. */
  write({ reencode = false }: WriteOptions = {}): Uint8Array {
    this.verify();
    return writeWhole(this, [], reencode);
  }

  /** @internal From now on, `eachLibrary` skips what `previous` has the result of, if the file can be written in parts. */
  reuse(previous: PreviousRun | undefined): void {
    if (
      this.contents.parts.every(
        ({ component, libraries }) => canSplit(component) && libraries.every(({ isEditable }) => isEditable),
      )
    )
      this.journal.reuse = new Reuse(this, previous);
  }

  /** @internal */
  libraryAt(uri: string): Library | undefined {
    if (uri.includes(":")) return this.contents.library(uri);
    return this.contents.libraryAtPath(bare(uri));
  }

  /** @internal */
  resolve(reference: Reference): Declaration | undefined {
    return this.index.resolve(reference);
  }

  /** @internal */
  walk(node: Node, visitor: Visitor | Inspector, edits: boolean): void {
    walk(this.builder, node, visitor as Visitor, edits);
  }

  #require<T extends Declaration>(path: string, wanted: string, kinds: readonly T["kind"][]): T {
    this.journal.lookups?.add(path, "derived");
    const named = this.index.findAsCaller(path);
    const found = classBehind(named) ?? named;
    if (found && kinds.includes(found.kind)) return found as T;
    throw this.index.notFound(path, wanted);
  }
}
