/**
 * dart2js inlines the initializers of a constructor into each that delegates to it, and can then crash on a parameter
 * that a `try` statement uses. So such a statement reaches the parameters through variables of its own.
 */
import type { Builder } from "../builders/builder.ts";
import type { Library } from "../model/library.ts";
import type { Constructor } from "../model/members.ts";
import type { Expression, Node, Statement, Variable } from "../schema/nodes.ts";
import { checkedCast } from "../verify/repairs.ts";

const isTry = ({ kind }: Node): boolean => kind === "TryCatch" || kind === "TryFinally";

export function keepParametersOutOfTry({ classes }: Library): void {
  for (const member of classes.flatMap(({ constructors }) => constructors)) {
    const assigned = assignedIn(member);
    member.transform({
      Statement: (statement, b, { ancestors }) =>
        isTry(statement) && !ancestors.some(isTry)
          ? withoutParameters(statement, member.function.parameters, assigned, b)
          : undefined,
    });
  }
}

function assignedIn(member: Constructor): Set<Variable> {
  const assigned = new Set<Variable>();
  member.visit({ VariableSet: ({ variable }) => assigned.add(variable) });
  return assigned;
}

/** A copy serves for most. One that is assigned to may be shared with a closure, so it gets a getter and a setter. */
function withoutParameters(
  statement: Statement,
  parameters: readonly Variable[],
  assigned: ReadonlySet<Variable>,
  b: Builder,
): Statement {
  const added = new Map<string, Variable>();
  function once(name: string, value: Expression): Variable {
    const variable = added.get(name) ?? b.variable("", b.typeOf(value), value);
    added.set(name, variable);
    return variable;
  }
  const edited = b.transform(statement, {
    VariableGet(read) {
      const { variable, promotedType } = read;
      const index = parameters.indexOf(variable);
      if (index < 0) return undefined;
      if (!assigned.has(variable)) return { ...read, variable: once(`copy ${index}`, b.get(variable)) };
      const getter = once(`get ${index}`, b.closure({ returns: variable.type, body: () => b.get(variable) }));
      const value = b.callValue(getter, []);
      return promotedType ? checkedCast(value, promotedType) : value;
    },
    VariableSet({ variable, value }) {
      const index = parameters.indexOf(variable);
      if (index < 0) return undefined;
      const setter = once(
        `set ${index}`,
        b.closure({
          parameters: { next: variable.type },
          returns: variable.type,
          body: ({ next }) => b.set(variable, next),
        }),
      );
      return b.let(value, (held) => b.blockExpression(b.callValue(setter, [held]), held));
    },
  });
  return added.size > 0
    ? b.block([...[...added.values()].map((each) => b.declare(each)), edited])
    : statement;
}
