/**
 * Advice that goes on after an `await`, or in a callback, is no longer inside its guard. If it then called an advised
 * function that returns a future, as to send a measurement, it would run again for that call, without end.
 */
import type { Builder, Context, Expression, Node, Procedure } from "../../../kernel/index.ts";

type Call = Node<"StaticInvocation" | "InstanceInvocation" | "DynamicInvocation">;

/** Makes those calls through `unadvised`, a `R Function<R>(R Function())`. */
export function guardLateCalls(advice: Procedure, unadvised: Procedure): void {
  const guard = (call: Call, b: Builder, { function: inside }: Context): Expression | undefined => {
    const isEarly = inside === advice.function && inside.asyncMarker === "sync";
    if (isEarly || ("target" in call && call.target.libraryUri.startsWith("dart:"))) return undefined;
    const type = b.typeOf(call);
    return withOperands(call, b, () =>
      b.call(unadvised, [b.closure({ returns: type, body: () => call })], { types: [type] }),
    );
  };
  advice.transform({ StaticInvocation: guard, InstanceInvocation: guard, DynamicInvocation: guard });
}

/** Evaluates the receiver and the arguments ahead of `rest`: they may await, which the closure cannot. */
function withOperands(call: Call, b: Builder, rest: () => Expression): Expression {
  const held: Node<"Variable">[] = [];
  const hold = (value: Expression): Expression => {
    if ("constant" in value) return value;
    const variable = b.variable("", b.typeOf(value), value);
    held.push(variable);
    return b.get(variable);
  };
  if ("receiver" in call) call.receiver = hold(call.receiver);
  const { arguments: args } = call;
  args.positional = args.positional.map(hold);
  for (const argument of args.named) argument.value = hold(argument.value);
  return held.reduceRight<Expression>((body, variable) => b.node("Let", { variable, body }), rest());
}
