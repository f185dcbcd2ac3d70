/** Compiled code trusts static types, so a value that is not of its place's type is a crash. */
import { hoistedIn } from "../model/lowerings.ts";
import { acceptsNull, substitute, upperBound } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Expression, TypeParameter } from "../schema/nodes.ts";
import type { Checker, Site } from "./checker.ts";
import { plural } from "./faults.ts";
import { inferValue } from "./inference.ts";
import { checkedCast } from "./repairs.ts";

/** The kinds whose class and type arguments at run time are just those of their static type. */
const CREATIONS =
  /Literal$|ConstantExpression$|^(ConstructorInvocation|FunctionExpression|StringConcatenation)$/;

/**
 * Requires `holder[key]` to be of the type. A value that only may be, such as the result of a dynamic call, is given
 * the cast that Dart would give it.
 */
export function expectType<Key extends PropertyKey>(
  check: Checker,
  at: Site,
  holder: Record<Key, Expression | null>,
  key: Key,
  expected: DartType,
  role: () => string,
): undefined {
  const value: Expression | null = holder[key];
  if (!value || expected.kind === "DynamicType" || expected.kind === "VoidType") return;
  const actual = check.typeOf(at, value);
  if (check.typing.isSubtype(actual, expected)) return;
  // dart2wasm writes this for a value that it has put aside. As a fault, it would excuse any edit at the same place.
  if (actual.kind === "DynamicType" && value.kind === "AsExpression" && hoistedIn(value)) return;
  if (value.kind === "Let") return expectType(check, at, value, "body", expected, role);
  if (value.kind === "BlockExpression") return expectType(check, at, value, "value", expected, role);

  const message = `${role()} must be ${printType(expected)}, but is ${printType(actual)}.`;
  const infer = inferValue(check.typing, value, expected);
  if (infer) return check.repairable(at, message, infer, { changesType: true });
  if (!mayBe(check, value, actual, expected))
    return check.fault(at, message, "Pass a value of that type, or check it with b.as().");
  check.repairable(at, message, () => {
    holder[key] = checkedCast(holder[key] as Expression, expected);
  });
}

/** Whether to insert a cast rather than refuse: it could succeed, and the author did not choose the wrong type. */
function mayBe({ typing }: Checker, value: Expression, actual: DartType, expected: DartType): boolean {
  if (CREATIONS.test(value.kind) || actual.kind === "VoidType") return false;
  if (actual.kind === "NullType") return acceptsNull(upperBound(expected));
  if (value.kind === "VariableGet") {
    const { name, isSynthesized, isLowered } = value.variable;
    if (name === "" || isSynthesized || isLowered) return true;
  }
  if (expected.kind === "TypeParameterType" || actual.kind === "TypeParameterType") return true;
  const isDeclared = ["VariableGet", "StaticInvocation", "StaticGet"].includes(value.kind);
  if (actual.kind === "DynamicType") return !isDeclared;
  if (isDeclared && acceptsNull(actual) && !acceptsNull(expected)) return false;
  const [narrow, wide] = [typing.nonNull(expected), typing.nonNull(actual)];
  if (typing.isSubtype(wide, narrow)) return true;
  if (wide.kind !== "InterfaceType") return typing.isSubtype(narrow, wide);
  // A wider class is a mistake, except for the `num` of arithmetic. Wider type arguments are often just left out.
  if (value.kind === "InstanceInvocation" && wide.class === typing.num) return typing.isSubtype(narrow, wide);
  const seen = narrow.kind === "InterfaceType" && typing.asInstanceOf(wide, narrow.class);
  return !!seen && typing.isSubtype(narrow, seen);
}

/** Requires as many type arguments as there are parameters, each within its bound. */
export function expectTypeArguments(
  check: Checker,
  at: Site,
  what: () => string,
  parameters: readonly TypeParameter[],
  types: readonly DartType[],
): undefined {
  if (types.length !== parameters.length) {
    const message = `${what()} has ${plural(types.length, "type argument")}, not ${parameters.length}.`;
    return check.fault(at, message, "A transform that changes a signature must change every use too.");
  }
  for (const [index, { name, bound, defaultType }] of parameters.entries()) {
    const type = types[index] as DartType;
    const limit = substitute(bound, parameters, types);
    // The default of `T extends Comparable<T>` is outside its bound, and is what a left-out argument gets.
    if (check.typing.isSubtype(type, limit) || check.typing.isSame(type, defaultType)) continue;
    const message = `${what()} has ${printType(type)} for ${name}, which must extend ${printType(limit)}.`;
    check.fault(at, message, "Pass a type within the bound.");
  }
}
