import { misuse } from "../errors.ts";
import type { Constant, Expression } from "../schema/nodes.ts";
import { constantsEqual, constantValue } from "./constant-values.ts";
import { classBehind } from "./lookup.ts";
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
  program.journal.lookups?.add(path, "expected");
  const named = annotations.length > 0 ? program.index.find(path) : undefined;
  const target = classBehind(named) ?? named;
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

/** The names of a declaration's `@pragma` annotations, such as `vm:entry-point`. */
export function pragmasOf({ annotations }: { readonly annotations: readonly Expression[] }): string[] {
  return annotations.flatMap((annotation) => {
    const constant = constantOf(annotation);
    if (constant?.kind !== "InstanceConstant" || String(constant.class) !== "dart:core#pragma") return [];
    return (constantValue(constant) as { name: string }).name;
  });
}
