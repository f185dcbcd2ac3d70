/** Substitution and subtyping. */
import type { DartType, FunctionType, InterfaceType, Node, TypeParameter } from "../schema/nodes.ts";
import { clone, nullable } from "../traverse/clone.ts";
import type { Class } from "./class.ts";
import type { FunctionNode } from "./function.ts";

export const DYNAMIC: DartType = { kind: "DynamicType" };
export const VOID: DartType = { kind: "VoidType" };
export const NULL: DartType = { kind: "NullType" };
export const NEVER: DartType = { kind: "NeverType", nullability: "nonNullable" };

/** `type` with `types` in the place of `parameters`. One that is missing takes its parameter's default. */
export function substitute<T extends DartType>(
  type: T,
  parameters: readonly TypeParameter[],
  types: readonly DartType[],
): T {
  if (parameters.length === 0) return type;
  // The verifier substitutes at nearly every call, and these are nearly all the types that it meets.
  if (type.kind === "InterfaceType") {
    if (type.types.length === 0) return type;
    return { ...type, types: type.types.map((inner) => substitute(inner, parameters, types)) };
  }
  if (type.kind === "TypeParameterType") {
    const index = parameters.indexOf(type.parameter);
    const given = index < 0 ? type : (types[index] ?? type.parameter.defaultType);
    return (type.nullability === "nullable" ? nullable(given) : given) as T;
  }
  if (!("nullability" in type) && type.kind !== "IntersectionType") return type;
  if (type.kind === "FunctionType" && type.typeParameters.length + type.named.length === 0) {
    const positional = type.positional.map((inner) => substitute(inner, parameters, types));
    return { ...type, positional, returnType: substitute(type.returnType, parameters, types) };
  }
  return clone(
    type,
    new Map(parameters.map((parameter, index) => [parameter, types[index] ?? parameter.defaultType])),
  );
}

/** The type of a function. Given `types`, that of a call with these type arguments. */
export function functionTypeOf(signature: FunctionNode, types?: readonly DartType[]): FunctionType {
  const type: FunctionType = {
    kind: "FunctionType",
    nullability: "nonNullable",
    typeParameters: signature.typeParameters,
    requiredCount: signature.requiredCount,
    positional: signature.positional.map((parameter) => parameter.type),
    named: signature.named
      .map(({ name, type, isRequired }) => ({ kind: "NamedType", name, type, isRequired }) as const)
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
    returnType: signature.returnType,
  };
  if (types) return instantiate(type, types);
  return type.typeParameters.length > 0 ? clone(type) : type;
}

export function instantiate(type: FunctionType, types: readonly DartType[]): FunctionType {
  return substitute({ ...type, typeParameters: [] }, type.typeParameters, types);
}

/** What is known of a value of `type` at run time: a variable's bound, an extension type's representation. */
export function upperBound(type: DartType): DartType {
  const inherit = (bound: DartType): DartType =>
    "nullability" in type && type.nullability === "nullable"
      ? nullable(upperBound(bound))
      : upperBound(bound);
  if (type.kind === "TypeParameterType") return inherit(type.parameter.bound);
  if (type.kind === "ExtensionType") return inherit(type.erasure);
  return type.kind === "IntersectionType" ? upperBound(type.right) : type;
}

/** `type` seen as an instance of `target`, such as `Iterable<int>` for `List<int>`. */
export function asInstanceOf(type: InterfaceType, target: Class): InterfaceType | undefined {
  const pending = new Map([[type.class, type]]);
  for (const [reference, next] of pending) {
    if (reference === target.reference) return next;
    const declaration = reference.declaration;
    if (declaration?.kind !== "Class") continue;
    for (const parent of [declaration.supertype, declaration.mixedInType, ...declaration.interfaces]) {
      if (parent && !pending.has(parent.class))
        pending.set(parent.class, substitute(parent, declaration.typeParameters, next.types));
    }
  }
  return undefined;
}

/** Whether `null` is certainly a value of the type. */
export function acceptsNull(type: DartType): boolean {
  if (type.kind === "IntersectionType") return false;
  if (!("nullability" in type) || type.nullability === "nullable") return true;
  if (type.kind === "ExtensionType") return acceptsNull(type.erasure);
  return type.kind === "FutureOrType" && acceptsNull(type.type);
}

const isCore = (type: DartType, name: string): boolean =>
  type.kind === "InterfaceType" && type.class.name === name && type.class.libraryUri === "dart:core";

const erased = ({ nullability, erasure }: Node<"ExtensionType">): DartType =>
  nullability === "nullable" ? nullable(erasure) : erasure;

/** Dart's subtype relation, with extension types erased as they are at run time. */
export function isSubtype(sub: DartType, sup: DartType): boolean {
  if (sub === sup || sup.kind === "DynamicType" || sup.kind === "VoidType") return true;
  if (sub.kind === "ExtensionType") return isSubtype(erased(sub), sup);
  if (sup.kind === "ExtensionType") return isSubtype(sub, erased(sup));
  if (sup.kind === "IntersectionType") return isSubtype(sub, sup.left) && isSubtype(sub, sup.right);
  if (isCore(sup, "Object") && acceptsNull(sup)) return true;
  if (sub.kind === "NullType") return acceptsNull(sup);
  if (sub.kind === "IntersectionType") return isSubtype(sub.left, sup) || isSubtype(sub.right, sup);
  if (!("nullability" in sub)) return sup.kind === "FutureOrType" && isSubtype(sub, sup.type);
  if (sub.nullability === "nullable")
    return acceptsNull(sup) && isSubtype({ ...sub, nullability: "nonNullable" }, sup);
  if (sub.kind === "NeverType") return true;
  if (sub.kind === "FutureOrType") {
    return sup.kind === "FutureOrType"
      ? isSubtype(sub.type, sup.type) || isSubtype(sub, sup.type)
      : isCore(sup, "Object") && isSubtype(sub.type, sup);
  }
  if (sup.kind === "FutureOrType") {
    const future =
      sub.kind === "InterfaceType" && sub.class.program.root.child("dart:async").child("Future").declaration;
    const awaited = future && future.kind === "Class" && asInstanceOf(sub, future)?.types[0];
    if (isSubtype(sub, sup.type) || (awaited && isSubtype(awaited, sup.type))) return true;
  }
  if (sub.kind === "TypeParameterType") {
    return (
      (sup.kind === "TypeParameterType" && sup.parameter === sub.parameter) ||
      isSubtype(sub.parameter.bound, sup)
    );
  }
  if (isCore(sup, "Object")) return true;
  if (sub.kind === "FunctionType")
    return sup.kind === "FunctionType" ? isFunctionSubtype(sub, sup) : isCore(sup, "Function");
  if (sub.kind === "RecordType") {
    if (sup.kind !== "RecordType") return isCore(sup, "Record");
    const shape = ({ positional, named }: typeof sub): string =>
      [positional.length, ...named.map(({ name }) => name)].join();
    const parts = ({ positional, named }: typeof sub): DartType[] => [
      ...positional,
      ...named.map(({ type }) => type),
    ];
    return shape(sub) === shape(sup) && allSubtypes(parts(sub), parts(sup));
  }
  if (sub.kind !== "InterfaceType" || sup.kind !== "InterfaceType") return false;
  const target = sup.class.declaration;
  const seen = target?.kind === "Class" && asInstanceOf(sub, target);
  return !!seen && allSubtypes(seen.types, sup.types);
}

function allSubtypes(subs: readonly DartType[], sups: readonly DartType[]): boolean {
  return subs.every((type, index) => isSubtype(type, sups[index] ?? NEVER));
}

function isFunctionSubtype(generic: FunctionType, sup: FunctionType): boolean {
  if (generic.typeParameters.length !== sup.typeParameters.length) return false;
  const own = sup.typeParameters.map(
    (parameter): DartType => ({ kind: "TypeParameterType", nullability: "undetermined", parameter }),
  );
  const sub = instantiate(generic, own);
  const boundsFit = generic.typeParameters.every(({ bound }, index) =>
    isSubtype(own[index] as DartType, substitute(bound, generic.typeParameters, own)),
  );
  const namedIn = ({ named }: FunctionType, name: string): FunctionType["named"][number] | undefined =>
    named.find((parameter) => parameter.name === name);
  return (
    boundsFit &&
    sub.requiredCount <= sup.requiredCount &&
    sub.positional.length >= sup.positional.length &&
    allSubtypes(sup.positional, sub.positional) &&
    sup.named.every(
      ({ name, type }) => namedIn(sub, name) && isSubtype(type, namedIn(sub, name)?.type ?? NEVER),
    ) &&
    sub.named.every(({ name, isRequired }) => !isRequired || namedIn(sup, name)?.isRequired) &&
    isSubtype(sub.returnType, sup.returnType)
  );
}
