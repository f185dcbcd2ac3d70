/**
 * Rules for statements that run in the middle of an expression. The VM keeps the operands that it has evaluated on a
 * stack, which a caught error empties and a jump does not. No Dart source does either there, so it never checks.
 */
import type { Builder } from "../builders/builder.ts";
import type { Node } from "../schema/nodes.ts";
import { categories } from "../schema/schema.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import type { Checker } from "./checker.ts";

/** They keep nothing on the stack while a child runs. */
const HOLD_NOTHING = new Set([
  ...Object.keys(categories.Statement).filter(
    (kind) => kind !== "YieldStatement" && kind !== "AssertStatement",
  ),
  ...["Catch", "SwitchCase", "Let", "BlockExpression", "ConditionalExpression", "LogicalExpression"],
  ...["Not", "IsExpression", "AsExpression", "NullCheck", "EqualsNull", "Throw", "AwaitExpression"],
  ...["VariableSet", "StaticSet", "InstanceGet", "DynamicGet"],
]);

function holdsOperand(node: Node, child: Node | undefined): boolean {
  switch (node.kind) {
    case "Variable":
      return node.isLate;
    case "Field":
      return !node.isStatic;
    case "Arguments":
      return node.types.length > 0 || node.positional[0] !== child;
    case "StaticInvocation":
      return node.target.group === "@factories";
    case "InstanceInvocation":
      return node.receiver !== child || node.arguments.types.length > 0;
    default:
      return !HOLD_NOTHING.has(node.kind);
  }
}

/** The block expression around the visited node that an operand waits for, among the ancestors after `boundary`. */
function interrupted({ ancestors }: Context, boundary: number): Node<"BlockExpression"> | undefined {
  const path = ancestors.slice(boundary + 1);
  const holder = path.findLastIndex(
    (node, index) => index < path.length - 1 && holdsOperand(node, path[index + 1]),
  );
  return holder < 0 ? undefined : path.slice(holder).find((node) => node.kind === "BlockExpression");
}

/** Whether the code would do the same in a closure of its own. */
function isSelfContained(root: Node, b: Builder): boolean {
  let isContained = true;
  const needs = (at: Context, test: (around: Node) => boolean): void => {
    isContained &&= at.ancestors.some((around) => around.kind === "FunctionNode" || test(around));
  };
  const needsFunction = (_: Node, __: Builder, at: Context): void => needs(at, () => false);
  b.visit(root, {
    ReturnStatement: needsFunction,
    YieldStatement: needsFunction,
    AwaitExpression: needsFunction,
    Rethrow: (_, __, at) => needs(at, ({ kind }) => kind === "Catch"),
    BreakStatement: ({ target }, _, at) => needs(at, (around) => around === target),
    ContinueSwitchStatement: ({ target }, _, at) => needs(at, (around) => hasCase(around, target)),
  });
  return isContained;
}

const hasCase = (node: Node, target: Node<"SwitchCase">): boolean =>
  node.kind === "SwitchStatement" && node.cases.includes(target);

export function operandRules(check: Checker): Inspector {
  const wrapped = new Set<Node>();
  const refuse = (at: Context, what: string): undefined =>
    check.fault(
      at,
      `It ${what} in the middle of an expression.`,
      "Put that value in a variable first, with b.let().",
    );

  function catches(b: Builder, at: Context): void {
    const start = at.ancestors.findLastIndex(
      ({ kind }) => kind === "FunctionNode" || kind === "Class" || kind === "Library",
    );
    const block = interrupted(at, start);
    if (!block || wrapped.has(block)) return;
    wrapped.add(block);
    const returns = check.typeOf(at, block);
    const repair = (): void => {
      const { statements, value } = block;
      const closure = b.closure({ returns, body: () => [...statements, b.return(value)] });
      Object.assign(block, { statements: [], value: b.callValue(closure) });
    };
    if (isSelfContained(block, b))
      check.repairable(at, "It catches in an operand.", repair, { changesType: true });
    else refuse(at, "catches an error, and awaits or jumps,");
  }

  function jumps(at: Context, b: Builder, isTarget: (node: Node) => boolean): void {
    const target = at.ancestors.findLastIndex(isTarget);
    if (target < 0) return;
    if (interrupted(at, target)) refuse(at, "jumps away");
    // A jump out of a finalizer drops the error that is in flight, as a catch clause does.
    const path = at.ancestors.slice(target);
    const leavesFinalizer = path.some(
      (node, index) => node.kind === "TryFinally" && node.body !== path[index + 1],
    );
    if (leavesFinalizer) catches(b, at);
  }

  return {
    TryCatch: (_, b, at) => catches(b, at),
    BreakStatement: ({ target }, b, at) => jumps(at, b, (node) => node === target),
    ContinueSwitchStatement: ({ target }, b, at) => jumps(at, b, (node) => hasCase(node, target)),
  };
}
