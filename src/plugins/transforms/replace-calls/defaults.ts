/** A call that leaves an argument out means the original's default, which the replacement need not share. */
import {
  type Arguments,
  type Builder,
  type Constant,
  constantsEqual,
  type Member,
  type Variable,
} from "../../../kernel/index.ts";
import { type Callable, hasReceiver, isCallable } from "./signatures.ts";

function defaultOf(parameter: Variable | undefined): Constant | undefined {
  const initializer = parameter?.initializer;
  const constant = initializer && "constant" in initializer ? initializer.constant : undefined;
  return constant?.kind === "NullConstant" ? undefined : constant;
}

/** The parameters of `from` that have a default, and another one in `to`. */
export function lostDefaults(from: Member, to: Callable): Map<Variable, Constant> {
  const lost = new Map<Variable, Constant>();
  if (!isCallable(from)) return lost;
  const compare = (parameter: Variable, counterpart: Variable | undefined): void => {
    const [ours, theirs] = [defaultOf(parameter), defaultOf(counterpart)];
    if (ours && !(theirs && constantsEqual(ours, theirs))) lost.set(parameter, ours);
  };
  const { positional, named } = to.function;
  for (const [index, parameter] of from.function.positional.entries())
    compare(parameter, positional[index + Number(hasReceiver(from))]);
  for (const parameter of from.function.named)
    compare(
      parameter,
      named.find(({ name }) => name === parameter.name),
    );
  return lost;
}

/** The arguments of a call of `from`, with those spelled out whose defaults `to` would lose. */
export function withDefaults(args: Arguments, from: Member, to: Callable, b: Builder): Arguments {
  const lost = lostDefaults(from, to);
  if (lost.size === 0 || !isCallable(from)) return args;
  const { positional, named } = from.function;
  const needed = positional.findLastIndex((parameter) => lost.has(parameter)) + 1;
  const filled = positional.slice(args.positional.length, needed).map((parameter) => {
    const counterpart = to.function.positional[positional.indexOf(parameter) + Number(hasReceiver(from))];
    return b.constant(defaultOf(parameter) ?? defaultOf(counterpart) ?? null);
  });
  const omitted = named.flatMap((parameter) => {
    const value = args.named.some(({ name }) => name === parameter.name) ? undefined : lost.get(parameter);
    return value ? [[parameter.name, value] as const] : [];
  });
  const spelled = { ...args, positional: [...args.positional, ...filled] };
  return b.arguments(spelled, { named: Object.fromEntries(omitted) });
}
