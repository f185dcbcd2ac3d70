import type { Builder, FunctionNode, Program, Statement } from "../../../kernel/index.ts";
import { findAdvice, guardedAdvice } from "./advice.ts";
import type { InstrumentOptions } from "./index.ts";

export function instrumentProgram(program: Program, options: InstrumentOptions): void {
  const [enter, exit] = [options.enter, options.exit].map((path) =>
    path ? findAdvice(program, path) : undefined,
  );
  const begin = guardedAdvice(program, enter);
  const end = exit && guardedAdvice(program, exit);

  program.eachFunction(options.match, (member) => {
    const { function: node } = member;
    if (member === enter || member === exit || !node.body) return;
    const b = program.builder.at(member);
    const name = member.origin.path;
    if (end) {
      const isAdvised = b.variable("", b.types.bool, b.call(begin, [name]));
      const body = node.asyncMarker === "async" ? awaitingResult(b, node, node.body) : node.body;
      node.body = b.block([b.declare(isAdvised), b.tryFinally(body, b.if(isAdvised, b.call(end, [name])))]);
    } else {
      node.body = b.block([b.call(begin, [name]), node.body]);
    }
    program.countChange();
  });
}

/**
 * An async function that returns a future ends when that future does. It is awaited after the body and not at
 * the `return`, where the function's own `catch` and `finally` clauses would begin to see its errors.
 */
function awaitingResult(b: Builder, node: FunctionNode, body: Statement): Statement {
  const result = b.variable("");
  let returnsValue = false;
  const labeled = b.labeled((end) =>
    b.transform(body, {
      FunctionNode: { enter: () => false },
      ReturnStatement({ value }, b) {
        if (!value) return;
        returnsValue = true;
        return b.block([b.set(result, value), b.break(end)]);
      },
    }),
  );
  if (!returnsValue) return body;
  const future = b.types.future(node.emittedType ?? b.types.dynamic);
  return b.block([
    b.declare(result),
    labeled,
    b.if(b.is(result, future), b.return(b.await(b.as(result, future)))),
    b.return(result),
  ]);
}
