/** The two places that must hold a constant, rewritten so that the constant need not be the text. */
import type { Builder, Constant, Expression, FunctionNode, Node, Variable } from "../../../kernel/index.ts";
import { type Runtime, scramble } from "./runtime.ts";

const constantIn = (value: Expression | null): Constant | undefined =>
  value && "constant" in value ? value.constant : undefined;

/** Compares the value with each case in turn, and switches on the number of the first that is equal. */
export function switchByNumber(
  node: Node<"SwitchStatement">,
  build: (constant: Constant) => Expression,
  b: Builder,
): void {
  const cases = node.cases.flatMap(({ values }) => values);
  node.expression = b.let(node.expression, (value) => {
    const found = b.variable("", b.types.int, -1);
    // A chain of conditionals would nest as deep as the switch is long.
    const tests = b.labeled((end) =>
      cases.map((entry, index) => {
        const constant = constantIn(entry.value) as Constant;
        const isEqual =
          constant.kind === "NullConstant" ? b.equals(value, null) : b.equals(build(constant), value);
        entry.value = b.constant(index);
        return b.if(isEqual, [b.set(found, index), b.break(end)]);
      }),
    );
    return b.blockExpression([b.declare(found), tests], found);
  });
  node.type = b.types.int;
}

/**
 * Makes the scrambled text a parameter's default, which no caller can pass. Gives the expressions that put the
 * real text in its place, to run before anything reads it.
 */
export function scrambleDefaults(
  node: FunctionNode,
  isHidden: (text: string) => boolean,
  runtime: Runtime,
  b: Builder,
): Expression[] {
  return node.parameters.flatMap((parameter: Variable) => {
    const constant = constantIn(parameter.initializer);
    if (constant?.kind !== "StringConstant" || !constant.value || !isHidden(constant.value)) return [];
    const scrambled = (): Expression => b.constant(scramble(constant.value));
    Object.assign(parameter, { initializer: scrambled(), isFinal: false });
    const isDefault = b.call("dart:core#identical", [parameter, scrambled()]);
    return b.blockExpression(b.if(isDefault, b.set(parameter, runtime.string(constant.value, b))), null);
  });
}
