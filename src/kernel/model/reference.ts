import type { Declaration } from "../schema/nodes.ts";
import type { Program } from "./program.ts";

export type MemberGroup = "@methods" | "@getters" | "@setters" | "@fields" | "@constructors" | "@factories";

/** How the front end names a member of an extension or extension type, which it makes a top-level one. */
const EXTENSION_MEMBER = /^([^|]+)\|(?:(get|set|constructor)#)?(.+)?$/s;

/**
 * The name of a library, class or member. A program has one object for each name, so `===` compares them,
 * and using one decodes nothing until `declaration` is asked for.
 */
export class Reference {
  readonly kind = "Reference";
  #children: Map<string, Reference> | undefined;

  /** @internal */
  constructor(
    /** @internal */
    readonly program: Program,
    /** @internal The tree is library / class / `@group` / library of a private name / member. */
    readonly parent: Reference | undefined,
    /** The last part: a library's URI, or the name of a class or member as the kernel spells it. */
    readonly name: string,
  ) {}

  /** The library that declares it, or itself if it is one. */
  get library(): Reference {
    return this.parent?.parent ? this.parent.library : this;
  }

  get libraryUri(): string {
    return this.library.name;
  }

  /** The class or library that declares it. */
  get owner(): Reference | undefined {
    const owner = this.#group()?.parent ?? this.parent;
    return owner?.parent && owner;
  }

  /** The name in its library as Dart writes it: `print`, `List`, `List.filled`, `Point.new`, `Point.x=`. */
  get qualifiedName(): string {
    const { className, memberName } = this;
    return className && memberName ? `${className}.${memberName}` : (className ?? memberName ?? "");
  }

  /** The class, mixin, extension or extension type that it is or belongs to. */
  get className(): string | undefined {
    const { owner, library } = this;
    if (!this.#group()) return owner && this.name;
    return owner === library ? EXTENSION_MEMBER.exec(this.name)?.[1] : owner?.name;
  }

  /** `new` for an unnamed constructor, and with `=` after it for a setter. */
  get memberName(): string | undefined {
    const group = this.#group();
    if (!group) return undefined;
    const [, extension, role, name = ""] =
      (this.owner === this.library && EXTENSION_MEMBER.exec(this.name)) || [];
    if (!extension) return group.name === "@setters" ? `${this.name}=` : this.name || "new";
    if (role === "set" || group.name === "@setters") return `${name}=`;
    // The tear-off of an extension method is spelled like a getter of its name.
    if (role === "get" && this.parent?.child(`${extension}|${name}`).declaration) return `get#${name}`;
    return name || "new";
  }

  /** What it names, which decodes the outline of its library. Undefined if the program has no such thing. */
  get declaration(): Declaration | undefined {
    return this.program.resolve(this);
  }

  /**
   * `is("dart:core", "print")` or `is("dart:core#print")`. The name is read as a caller would: through exports,
   * type aliases and inheritance. A class's copy of a mixin's member is that member too.
   */
  is(libraryUri: string, qualifiedName?: string): boolean {
    const meant = this.program.index.meaningOf(libraryUri, qualifiedName);
    if (meant === this || this.#isSpelled(libraryUri, qualifiedName)) return true;
    if (meant?.group === "@factories") this.#warnOfRedirection(meant);
    if (meant?.name !== this.name || meant.memberName !== this.memberName) return false;
    // A field and its getter are two references with one name.
    if (meant.owner === this.owner) return this.owner !== undefined;
    const { declaration } = this;
    return !!declaration && "origin" in declaration && declaration.origin === meant.declaration;
  }

  /** As in `dart:core#List.filled`. */
  toString(): string {
    return this.owner ? `${this.libraryUri}#${this.qualifiedName}` : this.name;
  }

  /** @internal False for the levels of the tree that only sort members. */
  get isDeclarable(): boolean {
    return !this.name.startsWith("@") && !(this.parent?.name.startsWith("@") && this.name.includes(":"));
  }

  /** @internal */
  get group(): string | undefined {
    return this.#group()?.name;
  }

  /** @internal */
  child(name: string): Reference {
    this.#children ??= new Map();
    let child = this.#children.get(name);
    if (!child) {
      child = new Reference(this.program, this, name);
      this.#children.set(name, child);
    }
    return child;
  }

  /** @internal */
  member(group: MemberGroup, name: string, nameLibrary: Reference | null): Reference {
    const members = this.child(group);
    return (nameLibrary ? members.child(nameLibrary.name) : members).child(name);
  }

  /** @internal The same name in another tree. */
  within(root: Reference): Reference {
    return this.parent ? this.parent.within(root).child(this.name) : root;
  }

  /** No call names a redirecting factory, so a test for one would never pass. */
  #warnOfRedirection(factory: Reference): void {
    const { declaration } = factory;
    if (declaration?.kind !== "Procedure" || declaration.function.redirectsTo?.target !== this) return;
    const message = `${factory} matches no call, because the compiler has sent its calls to ${this}.`;
    this.program.unmatched({ message, hint: `Name ${this} instead.` });
  }

  /** This needs no declaration, which a program without the platform may lack. */
  #isSpelled(libraryUri: string, qualifiedName: string | undefined): boolean {
    const uri = this.libraryUri;
    if (qualifiedName === undefined) return libraryUri.startsWith(uri) && libraryUri === this.toString();
    return uri === libraryUri && this.qualifiedName === qualifiedName;
  }

  #group(): Reference | undefined {
    const { parent } = this;
    if (parent?.name.startsWith("@")) return parent;
    return parent?.parent?.name.startsWith("@") ? parent.parent : undefined;
  }
}
