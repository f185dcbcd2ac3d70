/** In a state machine, dart2wasm keeps the state of a `try` in variables, which must be declared and read where it expects. */
import type { Builder } from "../builders/builder.ts";
import type { Library } from "../model/library.ts";
import type { Node, Statement, Variable } from "../schema/nodes.ts";
import type { Context } from "../traverse/visitor.ts";

const isInStateMachine = (at: Context): boolean => (at.function?.asyncMarker ?? "sync") !== "sync";

export function equipTryStatements(library: Library): void {
  library.transform({
    Catch(clause, b, at) {
      if (!isInStateMachine(at)) return;
      clause.exception ??= b.variable("", b.types.object);
      clause.stackTrace ??= b.variable("", b.types.platform("dart:core", "StackTrace"));
      const variables = [clause.exception, clause.stackTrace];
      if (!endsByReading(clause.body, variables)) clause.body = reading(clause.body, variables, b);
    },
    TryFinally(node, b, at) {
      if (!isInStateMachine(at)) return undefined;
      // Where to go on after the finalizer, and the error in flight.
      const state = [
        b.variable("", b.types.int, 0),
        b.variable("", b.types.object),
        b.variable("", b.types.platform("dart:core", "StackTrace")),
      ];
      if (hasState(node, at.parent, state)) return undefined;
      node.finalizer = reading(node.finalizer, state, b);
      return b.block([...state.map((variable) => b.declare(variable)), node]);
    },
  });
}

/** Whether the statement is alone in a block after three variables like these, and its finalizer reads them. */
function hasState(node: Node<"TryFinally">, parent: Node | undefined, like: readonly Variable[]): boolean {
  if (parent?.kind !== "Block" || parent.statements.length !== 4 || parent.statements[3] !== node)
    return false;
  const variables = parent.statements.flatMap((each) =>
    each.kind === "VariableDeclaration" ? each.variable : [],
  );
  const classOf = ({ type }: Variable): unknown =>
    type.kind === "InterfaceType" && type.nullability === "nonNullable" && type.class;
  return (
    variables.length === like.length &&
    variables.every(
      (each, index) => each.isSynthesized && classOf(each) === classOf(like[index] as Variable),
    ) &&
    endsByReading(node.finalizer, variables)
  );
}

function endsByReading(body: Statement, variables: readonly Variable[]): boolean {
  const last = body.kind === "Block" ? body.statements.slice(-variables.length) : [];
  return variables.every((variable, index) => {
    const statement = last[index];
    const read = statement?.kind === "ExpressionStatement" && statement.expression;
    return read && read.kind === "VariableGet" && read.variable === variable;
  });
}

/** A variable outlives a state only if some code uses it. */
function reading(body: Statement, variables: readonly Variable[], b: Builder): Statement {
  return b.block([body, ...variables.map((variable) => b.get(variable))]);
}
