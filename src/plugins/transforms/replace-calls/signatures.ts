import {
  acceptsNull,
  type Class,
  type Constructor,
  type DartType,
  type FunctionType,
  functionTypeOf,
  isSubtype,
  type Member,
  type Procedure,
  type Program,
  print,
  substitute,
  type TypeParameter,
  upperBound,
} from "../../../kernel/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";

export type Callable = Procedure | Constructor;

export const hasReceiver = (member: Member): boolean => member.kind !== "Constructor" && !member.isStatic;

/** Whether it is written as a function, and is no field or accessor that holds one. */
export function isCallable(member: Member): member is Callable {
  return (
    member.kind === "Constructor" || (member.kind === "Procedure" && !/etter$/.test(member.procedureKind))
  );
}

function refusal(problem: string, hint: string): BuildError {
  return new BuildError({ code: "transform-signature", message: `replace-calls: ${problem}.`, hint });
}

/** A class stands for its unnamed constructor. */
export function findMember(program: Program, path: string): Member {
  const isClass = ["Class", "Typedef"].includes(program.find(path)?.kind ?? "");
  return program.member(isClass ? `${path}.new` : path);
}

export function findReplacement(program: Program, path: string): Callable {
  const to = findMember(program, path);
  const hint = "Name a top-level or static function.";
  if (!isCallable(to)) throw refusal(`${to} is a field or accessor, and cannot take calls`, hint);
  if (hasReceiver(to)) throw refusal(`${to} is an instance method, and has no receiver`, hint);
  return to;
}

/** What a call of the member must look like, a receiver aside. */
export function signatureOf(member: Member): FunctionType {
  if (member.kind === "Constructor") {
    const { typeParameters, thisType } = member.enclosingClass;
    return { ...functionTypeOf(member.function), typeParameters, returnType: thisType };
  }
  if (isCallable(member)) {
    const target = member.function.redirectsTo?.target;
    if (!target) return functionTypeOf(member.function);
    throw refusal(`the compiler has sent the calls of ${member} to ${target}`, `Replace ${target} instead.`);
  }
  const held = upperBound(heldType(member));
  if (held.kind === "FunctionType") return { ...held, nullability: "nonNullable" };
  throw refusal(
    `${member} is a field or accessor of the type ${print(held)}, so it has no calls to check`,
    "Name a function, method or constructor, or a variable whose type is a function's with its parameters.",
  );
}

export const heldType = (member: Member): DartType =>
  member.kind === "Field" ? member.type : member.function.returnType;

/** The type of a static function that could stand in for the member. */
function standInType(member: Member): FunctionType {
  const type = signatureOf(member);
  if (!hasReceiver(member)) return type;
  const { thisType } = member.enclosingClass as Class;
  return { ...type, positional: [thisType, ...type.positional], requiredCount: type.requiredCount + 1 };
}

/** The type parameters that `to` has for the class of `from`. They come before the method's own. */
export function classParameters(from: Member, to: Callable): readonly TypeParameter[] {
  const count = hasReceiver(from) ? (from.enclosingClass?.typeParameters.length ?? 0) : 0;
  const all = to.kind === "Constructor" ? to.enclosingClass.typeParameters : to.function.typeParameters;
  return all.length === count + signatureOf(from).typeParameters.length ? all.slice(0, count) : [];
}

/**
 * Compiled code trusts static types, so every call that `from` allows must be right for `to`.
 *
 * @param classTypes What the `classParameters` stand for inside the class of `from`.
 */
export function checkReplacement(from: Member, to: Callable | null, classTypes: readonly DartType[]): void {
  const wanted = standInType(from);
  if (!to) {
    if (acceptsNull(wanted.returnType)) return;
    throw refusal(
      `the calls of ${from} cannot be removed, because it returns ${print(wanted.returnType)}`,
      'Set "to" to a function that returns such a value.',
    );
  }
  const type = to.function.redirectsTo ? functionTypeOf(to.function) : signatureOf(to);
  const [leading, own] = [
    type.typeParameters.slice(0, classTypes.length),
    type.typeParameters.slice(classTypes.length),
  ];
  const boundsFit = leading.every(({ bound }, index) =>
    isSubtype(classTypes[index] as DartType, substitute(bound, leading, classTypes)),
  );
  if (boundsFit && isSubtype(substitute({ ...type, typeParameters: own }, leading, classTypes), wanted))
    return;
  const ofClass = hasReceiver(from) ? (from.enclosingClass?.typeParameters ?? []) : [];
  throw refusal(
    `${to} cannot stand in for ${from}, because it has the type ${print(type)}`,
    `Give it the type ${print({ ...wanted, typeParameters: [...ofClass, ...wanted.typeParameters] })}.`,
  );
}
