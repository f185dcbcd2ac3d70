import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import type { Declaration, InterfaceType, Member } from "../schema/nodes.ts";
import type { Class } from "./class.ts";
import type { Library } from "./library.ts";
import type { Need } from "./misses.ts";
import type { Program } from "./program.ts";
import type { Reference } from "./reference.ts";

export function ownDeclarations(owner: Declaration): Declaration[] {
  switch (owner.kind) {
    case "Library":
      return [
        ...owner.classes,
        ...owner.extensions,
        ...owner.extensionTypes,
        ...owner.typedefs,
        ...owner.fields,
        ...owner.procedures,
      ];
    case "Class":
      return owner.members;
    case "ExtensionTypeDeclaration":
      return owner.procedures;
    default:
      return [];
  }
}

/** A field goes by the names of its getter and setter too. */
export function referencesOf(declaration: Declaration): Reference[] {
  if (declaration.kind !== "Field") return [declaration.reference];
  return [declaration.reference, declaration.getter, ...(declaration.setter ? [declaration.setter] : [])];
}

/** The class that a declaration is, or that it is a type alias of. */
export function classBehind(declaration: Declaration | undefined): Class | undefined {
  const isAlias = declaration?.kind === "Typedef" && declaration.type.kind === "InterfaceType";
  const found = isAlias ? (declaration.type as InterfaceType).class.declaration : declaration;
  return found?.kind === "Class" ? found : undefined;
}

/** What a path means where `Reference.is` is asked about it. */
interface Meaning {
  readonly path: string;
  /** The name under which it is declared. */
  readonly reference: Reference | undefined;
}

/** Finds declarations by reference and by path, indexing one class or library at a time. */
export class DeclarationIndex {
  readonly #byReference = new Map<Reference, Declaration>();
  readonly #indexed = new Set<Declaration>();
  readonly #byPath = new Map<string, Declaration>();
  readonly #meanings = new Map<string, Map<string | undefined, Meaning>>();

  constructor(readonly program: Program) {}

  resolve(reference: Reference): Declaration | undefined {
    const known = this.#byReference.get(reference);
    if (known) return known;
    const { owner } = reference;
    if (!owner) return this.program.libraryAt(reference.name);
    const container = this.resolve(owner);
    if (!container || this.#indexed.has(container)) return undefined;
    const single = container.kind === "Library" ? singleIn(container, reference.name) : undefined;
    if (single?.reference === reference) {
      this.add(single);
      return single;
    }
    this.#indexed.add(container);
    for (const declaration of ownDeclarations(container)) this.add(declaration);
    return this.#byReference.get(reference);
  }

  add(declaration: Declaration): void {
    for (const reference of referencesOf(declaration)) this.#byReference.set(reference, declaration);
  }

  /** Must follow anything that may have removed or replaced a declaration. */
  clear(): void {
    this.#byReference.clear();
    this.#indexed.clear();
    this.#byPath.clear();
    this.#meanings.clear();
  }

  /** Like `find`, on behalf of a transform. */
  lookUp(path: string, need: Need): Declaration | undefined {
    this.program.journal.lookups?.add(path, need);
    return this.find(path);
  }

  find(path: string): Declaration | undefined {
    let found = this.#byPath.get(path);
    if (!found) {
      const [uri, name] = splitPath(path);
      const library = this.program.libraryAt(uri);
      found = library && name !== undefined ? findIn(library, name) : library;
      if (found) this.#byPath.set(path, found);
    }
    return found;
  }

  /** Like `find`, and also an instance member that the class inherits. */
  findAsCaller(path: string): Declaration | undefined {
    const [, ownerPath, member] = /^([^#]*#[^.]+)\.(.+)$/s.exec(path) ?? [];
    const found = this.find(path);
    if (found || !ownerPath) return found;
    return classBehind(this.find(ownerPath))?.findInstanceMember(member as string)?.origin;
  }

  /** The reference that a caller means by a name. Visitors ask at every node, so no string is built twice. */
  meaningOf(uriOrPath: string, name: string | undefined): Reference | undefined {
    const names = this.#meanings.get(uriOrPath) ?? new Map<string | undefined, Meaning>();
    let meaning = names.get(name);
    if (!meaning) {
      const path = name === undefined ? uriOrPath : `${uriOrPath}#${name}`;
      const named = this.findAsCaller(path);
      const found = classBehind(named) ?? named;
      const reference = found?.kind === "Field" && path.endsWith("=") ? found.setter : found?.reference;
      meaning = { path, reference: reference ?? undefined };
      this.#meanings.set(uriOrPath, names.set(name, meaning));
    }
    this.program.journal.lookups?.add(meaning.path, "expected");
    return meaning.reference;
  }

  /** The error for a path that names nothing, or nothing of the kind that is `wanted`. */
  notFound(path: string, wanted: string): BuildError {
    const [uri, name] = splitPath(path);
    const library = this.program.libraryAt(uri);
    const found = this.findAsCaller(path);
    let hint = `It is a ${found?.kind}.`;
    if (!library) {
      const nearest = suggest(
        uri,
        this.program.allLibraries().map((known) => (!uri.includes(":") && known.path) || known.uri),
      );
      hint = nearest.startsWith("Did")
        ? nearest
        : `Nothing imports ${uri}. A plugin can add it with build.addSource().`;
    } else if (name === undefined) {
      hint = `Put a name after the library, as in "${uri}#name".`;
    } else if (!found) {
      const owner = findIn(library, name.split(".")[0] as string);
      hint = suggest(name, new Set(owner?.kind === "Class" ? namesInClass(owner) : namesInLibrary(library)));
    }
    const message = `The program has no ${wanted} ${path}.`;
    const error = new BuildError({ code: "kernel-not-found", message, hint });
    if (!library) this.program.journal.lackedLibrary = error;
    return error;
  }
}

function namesInClass(owner: Class): string[] {
  const inherited = owner.ancestors.flatMap(({ fields, procedures }) => [...fields, ...procedures]);
  const members = [...owner.members, ...inherited.filter(({ isStatic }) => !isStatic)];
  return members.map(({ reference }) => `${owner.name}.${reference.memberName}`);
}

function namesInLibrary(library: Library): string[] {
  const own = ownDeclarations(library).map(({ reference }) => reference);
  return [...own, ...library.additionalExports].map(({ qualifiedName }) => qualifiedName);
}

export function splitPath(path: string): [uri: string, name?: string] {
  const hash = path.indexOf("#");
  return hash < 0 ? [path] : [path.slice(0, hash), path.slice(hash + 1)];
}

/** A hot reload needs a few of the hundreds of declarations in `dart:core`, so it decodes only those. */
function singleIn({ role, reference, slot }: Library, name: string): Declaration | undefined {
  return role === "platform" && reference.program.isIncremental ? slot.single(name) : undefined;
}

function findIn(library: Library, name: string): Declaration | undefined {
  const [head = "", member] = name.split(/\.(.*)/s);
  const bare = head.replace(/=$/, "");
  const named = (wanted: string) => (declaration: Declaration) =>
    referencesOf(declaration).some((reference) => reference.qualifiedName === wanted);
  const single = singleIn(library, head);
  const candidates = single
    ? [single]
    : ownDeclarations(library).filter(({ reference }) => reference.name.startsWith(bare));
  // The members of an extension are the library's, and have the extension's name in theirs.
  const own = candidates.find(named(name));
  if (own) return own;
  const owner = member === undefined ? undefined : candidates.find(named(head));
  const aliased = owner?.kind === "Typedef" && classBehind(owner);
  if (aliased) return aliased.findMember(member as string);
  if (owner) return (ownDeclarations(owner) as Member[]).find(named(name));
  const exported = library.additionalExports.find((reference) => reference.qualifiedName === head);
  const from = exported?.library.declaration;
  return from?.kind === "Library" && from !== library && exported?.declaration
    ? findIn(from, name)
    : undefined;
}
