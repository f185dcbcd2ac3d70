import {
  type Signature as CheckedSignature,
  type Checker,
  ElementFlags,
  ModifierFlags,
  SignatureKind,
  SymbolFlags,
  type TupleTypeReference,
  type Type,
  TypeFlags,
  TypeFormatFlags,
  type Symbol as TypeSymbol,
} from "typescript/sync";
import { withArguments } from "./print.ts";
import type { Case, Shape, Signature, Union } from "./surface.ts";

/** Turns the checker's types into plain data, and collects the named ones in `definitions`. */
export class Describer {
  readonly definitions: Record<string, Union> = {};
  readonly #checker: Checker;
  readonly #isOurs: (file: string) => boolean;
  readonly #names = new Map<Type, string>();
  readonly #unions: { type: Type; cases: readonly Type[] }[] = [];
  /** The unnamed types that are being described, to notice one that contains itself. */
  readonly #open = new Set<Type>();

  constructor(checker: Checker, isOurs: (file: string) => boolean) {
    this.#checker = checker;
    this.#isOurs = isOurs;
  }

  /** Gives an exported type its public name. Call it for all of them before describing any. */
  name(type: Type, name: string): void {
    if (this.#names.has(type) || type.isIntrinsicType()) return;
    this.#names.set(type, name);
    if (!type.isUnionType()) return;
    this.#unions.push({ type, cases: type.getTypes() });
    this.#unions.sort((a, b) => b.cases.length - a.cases.length);
  }

  describe(type: Type): Union {
    const name = this.#names.get(type) ?? this.#inventName(type);
    if (name === undefined) {
      this.#open.add(type);
      const union = this.#expand(type);
      this.#open.delete(type);
      return union;
    }
    if (!Object.hasOwn(this.definitions, name)) {
      this.definitions[name] = [];
      this.definitions[name] = this.#expand(type);
    }
    return [{ ref: name }];
  }

  /** A type that is not exported is still named if it has a plain name or a `kind`, or contains itself. */
  #inventName(type: Type): string | undefined {
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection)) || this.#foreign(type)) return undefined;
    const symbol = type.getAliasSymbol() ?? (type.isClassOrInterface() ? type.getSymbol() : undefined);
    const kind = this.#checker.getTypeOfPropertyOfType(type, "kind");
    let name: string;
    if (symbol && this.#owns(symbol) && type.getAliasTypeArguments().length === 0) name = symbol.name;
    else if (kind?.isStringLiteralType()) name = `#${kind.value}`;
    else if (this.#open.has(type)) name = "Recursive";
    else return undefined;
    const taken = new Set(this.#names.values());
    while (taken.has(name)) name += "'";
    this.#names.set(type, name);
    return name;
  }

  #expand(type: Type): Union {
    if (type.flags & TypeFlags.Never) return [];
    if (type.isUnionType()) return this.#union(type, type.getTypes());
    if (type.isTypeParameter()) {
      const bound = this.#checker.getBaseConstraintOfType(type);
      const bounded = bound && !(bound.flags & TypeFlags.Unknown);
      return [{ variable: this.#text(type), bound: bounded ? this.describe(bound) : [] }];
    }
    if (type.isTupleType()) return [{ tuple: true, members: this.#elements(type, 0) }];
    const foreign = this.#foreign(type);
    if (foreign) return [{ foreign: foreign.name, args: this.#argumentsOf(type) }];
    const isObject = (it: Type) => it.isObjectType();
    if (isObject(type) || (type.isIntersectionType() && type.getTypes().every(isObject)))
      return [this.#shape(type)];
    if (type.isIntersectionType())
      return [{ foreign: "&", args: type.getTypes().map((it) => this.describe(it)) }];
    return [this.#text(type)];
  }

  /** The checker flattens unions. This puts back the exported ones, the largest first. */
  #union(whole: Type, cases: readonly Type[]): Union {
    const left = new Set(cases);
    const named: Case[] = [];
    for (const union of this.#unions) {
      if (union.type === whole || !union.cases.every((it) => left.has(it))) continue;
      for (const it of union.cases) left.delete(it);
      named.push(...this.describe(union.type));
    }
    return [...named, ...[...left].flatMap((it) => this.describe(it))];
  }

  #shape(type: Type): Shape {
    const checker = this.#checker;
    const members: Record<string, Union> = {};
    const writable: string[] = [];
    for (const member of checker.getPropertiesOfType(type).filter((it) => this.#isPublic(it))) {
      const name = member.name.replace(/^__@(\w+)@\d+$/, "[$1]");
      members[name] = this.describe(checker.getTypeOfSymbol(member));
      if (!(member.flags & SymbolFlags.Method) && !checker.isReadonlySymbol(member)) writable.push(name);
    }
    for (const { keyType, valueType, isReadonly } of checker.getIndexInfosOfType(type)) {
      const name = `[${this.#text(keyType)}]`;
      members[name] = this.describe(valueType);
      if (!isReadonly) writable.push(name);
    }
    const signatures = (kind: SignatureKind) =>
      checker
        .getSignaturesOfType(type, kind)
        .filter((it) => !isHidden(it.declaration?.resolve()))
        .map((it) => this.#signature(it));
    const calls = signatures(SignatureKind.Call);
    const constructs = signatures(SignatureKind.Construct);
    const label = this.#names.has(type) ? undefined : this.#label(type);
    return {
      members,
      ...(writable.length > 0 && { writable }),
      ...(calls.length > 0 && { calls }),
      ...(constructs.length > 0 && { constructs }),
      ...((type.getSymbol()?.flags ?? 0) & SymbolFlags.Class ? { class: true } : {}),
      ...(label && { label }),
    };
  }

  /** How an instance of a generic interface or function type is written. The generic type gets a definition. */
  #label(type: Type): string | undefined {
    const alias = type.getCallSignatures().length > 0 ? type.getAliasSymbol() : undefined;
    const symbol = type.isTypeReference() ? type.getSymbol() : alias;
    if (!symbol || !this.#owns(symbol)) return undefined;
    const generic = this.#checker.getDeclaredTypeOfSymbol(symbol);
    this.name(generic, symbol.name);
    this.describe(generic);
    const args = alias
      ? type.getAliasTypeArguments().map((it) => this.describe(it))
      : this.#argumentsOf(type);
    return withArguments(symbol.name, args);
  }

  #signature(signature: CheckedSignature): Signature {
    const parameters: Record<string, Union> = {};
    const symbols = signature.getParameters();
    for (const [index, symbol] of symbols.entries()) {
      const type = this.#checker.getTypeOfSymbol(symbol);
      if (!signature.hasRestParameter || index < symbols.length - 1) parameters[index] = this.describe(type);
      else if (type.isTupleType()) Object.assign(parameters, this.#elements(type, index));
      else parameters["..."] = this.describe(type);
    }
    return { parameters, returns: this.describe(signature.getReturnType()) };
  }

  #elements(tuple: TupleTypeReference, first: number): Record<string, Union> {
    const types = this.#checker.getTypeArguments(tuple);
    const { elementFlags } = tuple.getTarget();
    const rest = elementFlags.findIndex((flags) => flags & ElementFlags.Variable);
    // What follows the rest counts from the end.
    const position = (index: number) =>
      rest < 0 || index < rest ? first + index : index - elementFlags.length;
    return Object.fromEntries(
      elementFlags.map((_, index) => [
        index === rest ? "..." : position(index),
        this.describe(types[index] as Type),
      ]),
    );
  }

  #argumentsOf(type: Type): Union[] {
    if (!type.isTypeReference()) return [];
    const count = type.getTarget().getTypeParameters().length;
    return this.#checker
      .getTypeArguments(type)
      .slice(0, count)
      .map((it) => this.describe(it));
  }

  #foreign(type: Type): TypeSymbol | undefined {
    const symbol = type.isObjectType() ? type.getSymbol() : undefined;
    const declared = symbol && symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class);
    return declared && !this.#owns(symbol) ? symbol : undefined;
  }

  #owns(symbol: TypeSymbol): boolean {
    return symbol.declarations.every(({ path }) => this.#isOurs(path));
  }

  /** Leaves out what is private, and what a class inherits from the language, such as `Error.stack`. */
  #isPublic(member: TypeSymbol): boolean {
    if (member.flags & SymbolFlags.Prototype || member.name.includes("#") || !this.#owns(member))
      return false;
    return !isHidden(member.declarations[0]?.resolve());
  }

  #text(type: Type): string {
    const text = this.#checker.typeToString(type, undefined, TypeFormatFlags.NoTruncation);
    return text.replace(/import\("[^"]*"\)\./g, "");
  }
}

function isHidden(declaration: object | undefined): boolean {
  const { modifierFlags = 0 } = (declaration ?? {}) as { modifierFlags?: number };
  return (modifierFlags & (ModifierFlags.Private | ModifierFlags.Protected)) !== 0;
}
