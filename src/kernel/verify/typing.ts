import { toConstant } from "../builders/constants.ts";
import { constantType, staticType } from "../builders/static-type.ts";
import type { TypeBuilder } from "../builders/types.ts";
import { constantOf } from "../model/annotations.ts";
import type { Class } from "../model/class.ts";
import { constantsEqual } from "../model/constant-values.ts";
import { referencesOf } from "../model/lookup.ts";
import type { Constructor, Field, Procedure } from "../model/members.ts";
import type { Backend } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import {
  acceptsNull,
  DYNAMIC,
  functionTypeOf,
  instantiate,
  isSubtype,
  NEVER,
  substitute,
  upperBound,
} from "../model/type-algebra.ts";
import type { Constant, DartType, Expression, FunctionType, InterfaceType, Node } from "../schema/nodes.ts";
import { nullable } from "../traverse/clone.ts";

/** The instance members that a class declares, by what a call looks them up by. A setter's starts with `=`. */
export type Selectors = ReadonlyMap<string, Field | Procedure>;

export const selectorOf = ({ name, nameLibrary }: Field | Procedure, { group }: Reference): string =>
  `${group === "@setters" ? "=" : ""}.${name} ${nameLibrary?.name ?? ""}`;

const ARITHMETIC = new Set(["+", "-", "*", "%", "remainder", "clamp"]);

/**
 * Static types, and the class hierarchy, for one pass of the verifier. An expression's type is the one that its node
 * records: the rules check each recorded type against the declarations, so no chain of calls is followed twice.
 */
export class Typing {
  readonly #ancestors = new Map<Reference, ReadonlyMap<Reference, InterfaceType>>();
  readonly #selectors = new Map<Class, Selectors>();
  readonly #signatures = new Map<Procedure | Constructor, FunctionType>();
  readonly num: Reference;
  readonly #future: Reference;
  /** For dart2js, each constant number is a double. A whole one has this type, which is both an int and a double. */
  readonly #wholeNumber: InterfaceType | undefined;

  constructor(
    readonly types: TypeBuilder,
    readonly backend: Backend,
  ) {
    this.#wholeNumber = backend === "dart2js" ? types.platform("dart:_interceptors", "JSInt") : undefined;
    this.num = types.platform("dart:core", "num").class;
    this.#future = types.future(DYNAMIC).class;
  }

  /** @param owner The class that `this` means. */
  of(node: Expression, owner: Class | undefined): DartType {
    switch (node.kind) {
      case "VariableGet":
        return node.promotedType ?? node.variable.type;
      case "VariableSet":
      case "StaticSet":
      case "InstanceSet":
      case "DynamicSet":
      case "SuperPropertySet":
      case "BlockExpression":
        return this.of(node.value, owner);
      case "Let":
        return this.of(node.body, owner);
      case "FileUriExpression":
        return this.of(node.operand, owner);
      case "NullCheck":
        return this.nonNull(this.of(node.operand, owner));
      case "AwaitExpression":
        return this.awaited(this.of(node.operand, owner));
      case "ConstantExpression":
      case "FileUriConstantExpression":
        return this.ofConstant(node.constant);
      case "Instantiation":
        return instantiated(this.of(node.operand, owner), node.types);
      case "InstanceInvocation": {
        const recorded = staticType(node, this.types);
        const isVague = recorded.kind === "InterfaceType" && recorded.class === this.num;
        return (isVague && this.arithmetic(node, owner)) || recorded;
      }
      case "SuperPropertyGet":
      case "SuperMethodInvocation": {
        const target = node.target?.declaration;
        if (!owner || (target?.kind !== "Field" && target?.kind !== "Procedure")) return DYNAMIC;
        const type = this.seenFrom(owner.thisType, target, this.readType(target));
        if (node.kind === "SuperPropertyGet") return type;
        return type.kind === "FunctionType" ? instantiate(type, node.arguments.types).returnType : DYNAMIC;
      }
      case "LoadLibrary":
        return this.types.future(DYNAMIC);
      default:
        return staticType(node, this.types, owner);
    }
  }

  ofConstant(constant: Constant): DartType {
    if (this.#wholeNumber && constant.kind === "DoubleConstant" && Number.isInteger(constant.value))
      return this.#wholeNumber;
    if (constant.kind === "InstantiationConstant")
      return instantiated(this.ofConstant(constant.tearOff), constant.types);
    const target = "target" in constant ? constant.target.declaration : undefined;
    if (target?.kind === "Procedure") return this.signature(target);
    return target?.kind === "Constructor" ? this.signature(target) : constantType(constant, this.types);
  }

  /** Dart knows that the sum of two ints is an int, though the signature of `+` says `num`. */
  arithmetic(call: Node<"InstanceInvocation">, owner: Class | undefined): DartType | undefined {
    if (!ARITHMETIC.has(call.name) || call.target.owner !== this.num) return undefined;
    const operands = [call.receiver, ...call.arguments.positional].map((value) => this.of(value, owner));
    const { int, double } = this.types;
    if (operands.every((type) => this.isSubtype(type, int)))
      return operands.find((type) => type === this.#wholeNumber) ?? int;
    const doubles = operands.filter((type) => this.isSubtype(type, double)).length;
    return doubles >= (call.name === "clamp" ? operands.length : 1) ? double : undefined;
  }

  /** The type of a member as a function. A constructor's has the type parameters of its class. */
  signature(member: Procedure | Constructor): FunctionType {
    let type = this.#signatures.get(member);
    if (!type) {
      if (member.kind === "Constructor") {
        const { typeParameters, thisType } = member.enclosingClass;
        type = { ...functionTypeOf(member.function), typeParameters, returnType: thisType };
      } else {
        // A stub that checks its arguments has parameters of the types that it checks for, not of those that it takes.
        const { signatureType } = member;
        const isStub = signatureType?.kind === "FunctionType" && member.stubKind !== "regular";
        type = isStub ? signatureType : functionTypeOf(member.function);
      }
      this.#signatures.set(member, type);
    }
    return type;
  }

  /** The type of what reading the member gives. */
  readType(member: Field | Procedure): DartType {
    if (member.kind === "Field") return member.type;
    const type = this.signature(member);
    return member.procedureKind === "getter" ? type.returnType : type;
  }

  /** The type of what may be assigned to the field or setter. */
  writeType(member: Field | Procedure): DartType {
    return member.kind === "Field" ? member.type : (this.signature(member).positional[0] ?? DYNAMIC);
  }

  /** A type in the signature of `member`, with the type arguments that `receiver` gives its class. */
  seenFrom<T extends DartType>(
    receiver: DartType,
    member: { enclosingClass: Class | undefined },
    type: T,
  ): T {
    const owner = member.enclosingClass;
    if (!owner || owner.typeParameters.length === 0) return type;
    const given = this.asInstanceOf(receiver, owner.reference)?.types;
    return substitute(type, owner.typeParameters, given ?? owner.typeParameters.map(() => DYNAMIC));
  }

  asInstanceOf(type: DartType, target: Reference): InterfaceType | undefined {
    const bound = upperBound(type);
    if (bound.kind !== "InterfaceType") return undefined;
    if (bound.class === target) return bound;
    const found = this.ancestorsOf(bound.class).get(target);
    if (!found || found.types.length === 0) return found;
    return substitute(found, (bound.class.declaration as Class).typeParameters, bound.types);
  }

  /** The class and each class that it extends or implements, in terms of its own type parameters. */
  ancestorsOf(reference: Reference): ReadonlyMap<Reference, InterfaceType> {
    const known = this.#ancestors.get(reference);
    if (known) return known;
    const found = new Map<Reference, InterfaceType>();
    // It is entered before it is filled, so that a cycle ends.
    this.#ancestors.set(reference, found);
    const node = reference.declaration;
    if (node?.kind !== "Class") return found;
    found.set(reference, node.thisType);
    for (const parent of parentsOf(node)) {
      for (const ancestor of this.ancestorsOf(parent.class).keys()) {
        const seen = found.has(ancestor) ? undefined : this.asInstanceOf(parent, ancestor);
        if (seen) found.set(ancestor, seen);
      }
    }
    return found;
  }

  selectorsOf(owner: Class): Selectors {
    let found = this.#selectors.get(owner);
    if (!found) {
      // dart2js copies no members into the application of a mixin.
      const declaring = owner.mixedInType && owner.mixin ? [owner.mixin, owner] : [owner];
      const members = declaring
        .flatMap(({ fields, procedures }) => [...fields, ...procedures])
        .filter(({ isStatic }) => !isStatic);
      found = new Map(
        members.flatMap((member) =>
          referencesOf(member).map((own) => [selectorOf(member, own), member] as const),
        ),
      );
      this.#selectors.set(owner, found);
    }
    return found;
  }

  isSubtype(sub: DartType, sup: DartType): boolean {
    if (sub.kind !== "InterfaceType" || sup.kind !== "InterfaceType") return isSubtype(sub, sup);
    if (sub.nullability === "nullable" && sup.nullability !== "nullable") return false;
    const seen = this.asInstanceOf(sub, sup.class);
    return !!seen && seen.types.every((type, index) => this.isSubtype(type, sup.types[index] ?? NEVER));
  }

  isSame(a: DartType, b: DartType): boolean {
    return this.isSubtype(a, b) && this.isSubtype(b, a);
  }

  nonNull(type: DartType): DartType {
    switch (type.kind) {
      case "NullType":
        return NEVER;
      case "ExtensionType":
        return this.nonNull(type.erasure);
      case "IntersectionType":
        return { ...type, right: this.nonNull(type.right) };
      case "TypeParameterType": {
        const bound = this.nonNull(type.parameter.bound);
        const right = bound.kind === "DynamicType" ? this.types.object : bound;
        return { kind: "IntersectionType", left: this.types.parameter(type.parameter), right };
      }
      default:
        return "nullability" in type ? { ...type, nullability: "nonNullable" } : type;
    }
  }

  /** What a value of the type is, once a test has shown that it is no `tested`. */
  without(type: DartType, tested: DartType): DartType {
    const rest = acceptsNull(tested) ? this.nonNull(type) : type;
    if (rest.kind !== "FutureOrType") return rest;
    const future = this.types.future(rest.type);
    const part = this.isSubtype(future, tested)
      ? rest.type
      : this.isSubtype(rest.type, tested)
        ? future
        : rest;
    return rest.nullability === "nullable" ? nullable(part) : part;
  }

  /** Whether a switch has a case for each value of its enum or bool. */
  isCovered({ expression, cases }: Node<"SwitchStatement">, owner: Class | undefined): boolean {
    const type = upperBound(this.of(expression, owner));
    const declaration = type.kind === "InterfaceType" ? type.class.declaration : undefined;
    if (declaration?.kind !== "Class") return false;
    const elements = declaration.fields.filter(({ isEnumElement }) => isEnumElement);
    const all = declaration.isEnum
      ? elements.map(({ initializer }) => constantOf(initializer))
      : declaration.reference === this.types.bool.class && [true, false].map(toConstant);
    const covered = cases.flatMap(({ values }) => values.flatMap(({ value }) => constantOf(value) ?? []));
    const isAmong = (wanted: Constant | undefined): boolean =>
      !!wanted && (covered.includes(wanted) || covered.some((value) => constantsEqual(value, wanted)));
    return !!all && all.every(isAmong) && (!acceptsNull(type) || isAmong(toConstant(null)));
  }

  /** What awaiting a value of the type gives. */
  awaited(type: DartType): DartType {
    const bound = upperBound(type);
    const inner =
      bound.kind === "FutureOrType" ? bound.type : this.asInstanceOf(bound, this.#future)?.types[0];
    if (!inner) return type;
    const mayBeNull = "nullability" in bound && bound.nullability === "nullable";
    return mayBeNull && !acceptsNull(inner) ? nullable(inner) : inner;
  }
}

export const parentsOf = ({ supertype, mixedInType, interfaces }: Class): InterfaceType[] =>
  [supertype, mixedInType, ...interfaces].filter((type) => type !== null);

function instantiated(generic: DartType, types: readonly DartType[]): DartType {
  const bound = upperBound(generic);
  return bound.kind === "FunctionType" ? instantiate(bound, types) : DYNAMIC;
}
