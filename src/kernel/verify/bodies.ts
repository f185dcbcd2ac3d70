/** Rules for what may stand where in a function. */

import type { Builder } from "../builders/builder.ts";
import { staticType } from "../builders/static-type.ts";
import { constantOf } from "../model/annotations.ts";
import type { FunctionNode } from "../model/function.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Expression, Node, Statement } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import type { Checker } from "./checker.ts";

const BLOCKS = new Set(["Block", "BlockExpression", "AssertBlock"]);

export function bodyRules(check: Checker): Inspector {
  const inStaticMember = ({ member }: Context): boolean =>
    !member || (member.kind !== "Constructor" && member.isStatic);

  function condition({ condition }: { condition: Expression | null }, b: Builder, at: Context): void {
    if (condition) check.expect(at, condition, b.types.bool, () => "A condition");
  }

  function inBlock(
    { variable }: Node<"VariableDeclaration" | "FunctionDeclaration">,
    _: Builder,
    at: Context,
  ): void {
    if (!BLOCKS.has(at.parent?.kind ?? ""))
      check.fault(at, `"${variable.name}" is declared outside a block.`, "Wrap it in b.block().", true);
  }

  function parameters(node: FunctionNode, at: Context): void {
    const { positional, named, requiredCount, body } = node;
    const wrong = (problem: string): undefined =>
      check.fault(at, `A function ${problem}.`, "Use function.addParameter().");
    if (requiredCount > positional.length)
      wrong(`requires ${requiredCount} of its ${positional.length} positional parameters`);
    if (requiredCount < positional.length && named.length > 0)
      wrong("has both optional positional and named parameters");
    if (new Set(named.map(({ name }) => name)).size < named.length)
      wrong("has two named parameters of one name");
    for (const { name, type, initializer, isRequired } of [...positional.slice(requiredCount), ...named]) {
      if (initializer && !constantOf(initializer))
        wrong(`has a default for "${name}" that is not a constant`);
      else if (
        body &&
        !node.redirectsTo &&
        !isRequired &&
        !acceptsNull(type) &&
        (constantOf(initializer)?.kind ?? "NullConstant") === "NullConstant"
      ) {
        check.fault(
          at,
          `The parameter "${name}" is ${printType(type)}, but defaults to null.`,
          "Give it a default, or a nullable type.",
          true,
        );
      }
    }
  }

  return {
    FunctionNode(node, b, at) {
      parameters(node, at);
      if (node.asyncMarker !== "sync" && !node.emittedType)
        check.fault(
          at,
          `A function is ${node.asyncMarker}, but has no emittedType.`,
          "Set it to the T of its Future<T>, Stream<T> or Iterable<T>.",
        );
      if (!node.body && at.parent !== at.member)
        check.fault(at, "A closure has no body.", "Give it b.block([]).");
      const result = resultType(node);
      if (
        result &&
        node.body &&
        at.parent?.kind !== "Constructor" &&
        !acceptsNull(result) &&
        plainlyEnds(node.body, b)
      ) {
        check.fault(
          at,
          `A function can end without returning ${printType(result)}.`,
          "End it with b.return(value) or b.throw(error).",
          true,
        );
      }
    },
    ReturnStatement({ value }, b, at) {
      const result =
        at.function?.asyncMarker === "sync" &&
        (at.member?.kind !== "Constructor" || at.member.function !== at.function) &&
        at.function.returnType;
      if (!at.function)
        check.fault(at, "There is a return outside any function.", "Use b.blockExpression() for a value.");
      else if (result) check.expect(at, value ?? b.null(), result, () => "The returned value");
    },
    ThisExpression(_, __, at) {
      if (inStaticMember(at))
        check.fault(
          at,
          "It uses `this`, but is static.",
          "Check member.isStatic first. An extension's receiver is its first parameter.",
        );
    },
    TypeParameterType({ parameter }, _, at) {
      if (at.member && inStaticMember(at) && at.class?.typeParameters.includes(parameter)) {
        check.fault(
          at,
          `It uses its class's type parameter ${parameter.name}, but is static.`,
          "A factory has type parameters of its own.",
        );
      }
    },
    AwaitExpression(_, __, at) {
      if (!at.function?.asyncMarker.startsWith("async"))
        check.fault(
          at,
          "It awaits in a function that is not async.",
          "Check context.function.asyncMarker first.",
        );
    },
    YieldStatement(_, __, at) {
      if (!at.function?.asyncMarker.endsWith("*"))
        check.fault(
          at,
          "It yields in a function that is no generator.",
          "Check context.function.asyncMarker first.",
        );
    },
    Rethrow(_, __, at) {
      if (
        at.ancestors.findLast(({ kind }) => kind === "Catch" || kind === "FunctionNode")?.kind !== "Catch"
      ) {
        check.fault(at, "It rethrows outside a catch clause.", "Use b.throw(error).");
      }
    },
    VariableDeclaration(node, b, at) {
      inBlock(node, b, at);
      const { name, type, initializer } = node.variable;
      if (initializer) check.expect(at, initializer, type, () => `The value of "${name}"`);
    },
    FunctionDeclaration: inBlock,
    VariableSet: ({ variable, value }, _, at) =>
      check.expect(at, value, variable.type, () => `The value of "${variable.name}"`),
    IfStatement: condition,
    WhileStatement: condition,
    DoStatement: condition,
    ForStatement: condition,
    ConditionalExpression: condition,
    Not: ({ operand }, b, at) => condition({ condition: operand }, b, at),
    LogicalExpression({ left, right }, b, at) {
      condition({ condition: left }, b, at);
      condition({ condition: right }, b, at);
    },
    ListLiteral(node, _, at) {
      check.notConst(at, node);
      for (const element of node.elements)
        check.expect(at, element, node.elementType, () => "An element of a list");
    },
    MapLiteral: (node, _, at) => check.notConst(at, node),
    RecordLiteral: (node, _, at) => check.notConst(at, node),
  };
}

/** The type of the value that falling off the end would make null. */
function resultType({ asyncMarker, returnType, emittedType }: FunctionNode): DartType | null {
  return asyncMarker === "sync" ? returnType : asyncMarker === "async" ? emittedType : null;
}

/** Whether control can reach the end of the statement, judged without flow analysis: when unsure, no. */
function plainlyEnds(statement: Statement, b: Builder): boolean {
  switch (statement.kind) {
    case "EmptyStatement":
    case "FunctionDeclaration":
      return true;
    case "VariableDeclaration":
      return statement.variable.initializer?.kind !== "Throw";
    case "ExpressionStatement":
      return staticType(statement.expression, b.types).kind !== "NeverType";
    case "Block":
      return statement.statements.every((inner) => plainlyEnds(inner, b));
    case "IfStatement":
      return (
        statement.condition.kind !== "BoolLiteral" &&
        !constantOf(statement.condition) &&
        (plainlyEnds(statement.whenTrue, b) || plainlyEnds(statement.whenFalse, b))
      );
    case "TryFinally":
      return plainlyEnds(statement.body, b) && plainlyEnds(statement.finalizer, b);
    case "TryCatch":
      return [statement, ...statement.catches].some(({ body }) => plainlyEnds(body, b));
    default:
      return false;
  }
}
