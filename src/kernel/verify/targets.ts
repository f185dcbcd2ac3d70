/** What every use of a member needs: a target of the right sort, and for a call the right arguments. */
import type { Field, Procedure } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import { instantiate } from "../model/type-algebra.ts";
import type { Arguments, FunctionType } from "../schema/nodes.ts";
import type { Context } from "../traverse/visitor.ts";
import { expectType, expectTypeArguments } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { plural } from "./faults.ts";

/** Returns the type of the call, which is the signature with the call's type arguments. */
export function checkArguments(
  check: Checker,
  at: Context,
  callee: Reference | string,
  args: Arguments,
  signature: FunctionType,
): FunctionType {
  const wrong = (problem: string): undefined =>
    check.fault(
      at,
      `The call of ${callee} ${problem}.`,
      "A transform that changes a signature must change every call too.",
    );
  expectTypeArguments(check, at, () => `The call of ${callee}`, signature.typeParameters, args.types);
  const type = signature.typeParameters.length > 0 ? instantiate(signature, args.types) : signature;
  const { positional, named, requiredCount } = type;
  if (args.positional.length < requiredCount || args.positional.length > positional.length) {
    const range =
      requiredCount === positional.length ? requiredCount : `${requiredCount} to ${positional.length}`;
    wrong(`has ${plural(args.positional.length, "positional argument")}, not ${range}`);
  }
  for (const [index, expected] of positional.entries())
    expectType(check, at, args.positional, index, expected, () => `Argument ${index + 1} of ${callee}`);
  if (named.length === 0 && args.named.length === 0) return type;
  const unpassed = new Map(named.map((parameter) => [parameter.name, parameter]));
  for (const argument of args.named) {
    const { name } = argument;
    const parameter = unpassed.get(name);
    if (parameter)
      expectType(check, at, argument, "value", parameter.type, () => `The argument "${name}" of ${callee}`);
    else if (named.some((known) => known.name === name)) wrong(`passes "${name}" twice`);
    else wrong(`passes "${name}", which is no parameter`);
    unpassed.delete(name);
  }
  for (const { name, isRequired } of unpassed.values())
    if (isRequired) wrong(`lacks the required argument "${name}"`);
  return type;
}

/** The field or procedure, if it is static or not as wanted, and in one of the groups. */
export function resolveMember(
  check: Checker,
  at: Context,
  target: Reference,
  wantsStatic: boolean,
  ...groups: string[]
): Field | Procedure | undefined {
  const found = check.resolve(at, target, "Field", "Procedure");
  if (!found) return undefined;
  if (found.isStatic !== wantsStatic) {
    const [is, use] = wantsStatic
      ? ["an instance member, but is used without a receiver", "b.invoke() or b.property()"]
      : ["static, but is used on a receiver", "b.call() or b.get()"];
    return check.fault(at, `${target} is ${is}.`, `Use ${use}.`);
  }
  if (groups.includes(target.group ?? "")) return found;
  return check.fault(
    at,
    `${target} is among the ${target.group}, but is used as one of the ${groups[0]}.`,
    "Let the builder choose the node.",
  );
}
