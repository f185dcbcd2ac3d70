/**
 * Repairs edits of async code for dart2wasm. Its front end takes the marker off two kinds of function, and code that is
 * added to one must still run as it would with the marker.
 */
import type { Builder } from "../builders/builder.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Library } from "../model/library.ts";
import { GENERATOR, isGeneratorPart } from "../model/lowerings.ts";
import { isSubtype } from "../model/type-algebra.ts";
import type { Expression, Node, Statement } from "../schema/nodes.ts";

export function restoreAsyncFunctions(library: Library): void {
  const generators = new Set<FunctionNode>();
  library.visit({
    // Without a type to test for, dart2wasm takes what is awaited for a future.
    AwaitExpression(node, b) {
      const future = b.types.future(b.types.dynamic);
      if (!isSubtype(b.typeOf(node.operand), future)) node.runtimeCheckType ??= future;
    },
    // The front end relies on a test of this variable that an edit may have changed.
    InstanceInvocation(call, b) {
      const { receiver } = call;
      if (receiver.kind === "VariableGet" && receiver.variable.name === "#paused")
        call.receiver = b.notNull(receiver);
    },
    Variable(variable, _, at) {
      if (at.function && isGeneratorPart(variable)) generators.add(at.function);
    },
    FunctionNode(node, b) {
      if (generators.has(node)) moveIntoGenerator(node, b);
      else if (node.sourceAsyncMarker === "async" && node.emittedType && !returnsAtOnce(node))
        node.asyncMarker = "async";
    },
  });
}

/** `async => 4` has become `=> Future.value(4)`, which cannot throw. */
function returnsAtOnce({ body }: FunctionNode): boolean {
  if (body?.kind !== "ReturnStatement" || body.value?.kind !== "StaticInvocation") return false;
  const { target, arguments: args } = body.value;
  const isPlain = ({ kind }: Expression): boolean => /Literal$|^ConstantExpression$/.test(kind);
  return String(target) === "dart:async#Future.value" && args.positional.every(isPlain);
}

const isController = (node: Expression | null): boolean =>
  node?.kind === "VariableGet" && node.variable.name === GENERATOR.controller;

/** The member of the stream's controller that a statement sets, calls or returns. */
function controllerUse(statement: Statement): string | undefined {
  const use =
    statement.kind === "ReturnStatement"
      ? statement.value
      : statement.kind === "ExpressionStatement" && statement.expression;
  return use && "receiver" in use && "name" in use && isController(use.receiver) ? use.name : undefined;
}

/**
 * An `async*` function has become four statements, which return a stream at once. They declare a controller and a
 * closure with the body, have the closure run on `listen`, and return. What a transform has put around them is moved
 * around the body, unless it returns a stream of its own.
 */
function moveIntoGenerator(node: FunctionNode, b: Builder): void {
  const body = node.body as Statement;
  const frame: Statement[] = [];
  let [guard, returnsOther]: [Node<"TryCatch"> | undefined, boolean] = [undefined, false];
  b.visit(body, {
    Statement(statement, _, { ancestors }) {
      const depth = ancestors.filter(({ kind }) => kind === "FunctionNode").length;
      const use = controllerUse(statement);
      if (depth === 1 && use === "addError") guard = ancestors.findLast((each) => each.kind === "TryCatch");
      if (depth > 0) return;
      const isDeclaration = statement.kind === "VariableDeclaration" && isGeneratorPart(statement.variable);
      if (isDeclaration || use === "onListen" || use === "stream") frame.push(statement);
      else returnsOther ||= statement.kind === "ReturnStatement";
    },
  });
  const isUntouched = body.kind === "Block" && body.statements.every((each) => frame.includes(each));
  if (!guard || frame.length !== 4 || returnsOther || isUntouched) return;

  const { body: written } = guard as Node<"TryCatch">;
  const around = b.transform(body, {
    FunctionNode: { enter: () => false },
    Statement: (statement) => (statement === frame[3] ? written : frame.includes(statement) ? [] : undefined),
  });
  Object.assign(guard, { body: around });
  node.body = b.block(frame);
}
