import { misuse } from "../errors.ts";
import type { Constant, Expression } from "../schema/nodes.ts";
import { constantsEqual } from "./constant-values.ts";
import type { Program } from "./program.ts";

/** The constant that an expression is, if it is one. */
export function constantOf(expression: Expression | null | undefined): Constant | undefined {
  return expression && "constant" in expression ? expression.constant : undefined;
}

export function findAnnotation(
  program: Program,
  annotations: readonly Expression[],
  path: string,
): Constant | undefined {
  const target = annotations.length > 0 ? program.find(path) : undefined;
  if (!target) return undefined;
  const values = annotations.flatMap((annotation) => constantOf(annotation) ?? []);
  if (target.kind === "Class") {
    return values.find((value) => value.kind === "InstanceConstant" && value.class === target.reference);
  }
  // Annotations are stored evaluated, so `@traced` is known only by the value of `traced`.
  const wanted = target.kind === "Field" && target.isConst ? constantOf(target.initializer) : undefined;
  if (!wanted) throw misuse(`${path} cannot be an annotation.`, "Name a class or a const variable.");
  return values.find((value) => constantsEqual(value, wanted));
}
