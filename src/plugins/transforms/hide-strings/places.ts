/** Where a string stands decides how it can be hidden. */
import {
  type Builder,
  type Constant,
  type Context,
  type Expression,
  type Member,
  type Node,
  needsLiterals,
  pragmasOf,
} from "../../../kernel/internal.ts";

export type Literal = Node<"StringLiteral" | "ConstantExpression" | "FileUriConstantExpression">;

/**
 * - `code`: any expression may take its place.
 * - `case`, `default`: it must stay a constant, but the code around it can be changed.
 * - `unshipped`: an annotation, or the value of a const variable, of which each use has a copy.
 * - `compiler`: a compiler or native code reads it.
 * - `identical`: it is compared by identity, perhaps with a value from another isolate.
 */
export type Place = "code" | "case" | "default" | "unshipped" | "compiler" | "identical";

export const constantOf = (node: Literal): Constant =>
  node.kind === "StringLiteral" ? { kind: "StringConstant", value: node.value } : node.constant;

export function placeOf(node: Expression, { parent, ancestors, member }: Context): Place {
  if (parent && "annotations" in parent && parent.annotations.includes(node)) return "unshipped";
  const pragmas = member ? pragmasOf(member) : [];
  if (pragmas.some((name) => name.startsWith("vm:platform-const"))) return "compiler";
  if (ancestors.some((around) => needsLiterals(around, member))) return "compiler";
  if (isConstField(parent)) return pragmas.includes("vm:entry-point") ? "compiler" : "unshipped";
  if (parent?.kind === "CaseValue") return "case";
  const holder = ancestors.at(-2);
  if (holder?.kind === "StaticInvocation" && String(holder.target) === "dart:core#identical")
    return "identical";
  if (parent?.kind !== "Variable" || holder?.kind !== "FunctionNode") return "code";
  if (member?.kind !== "Field" && member?.isExternal) return "compiler";
  return holder.body ? "default" : "unshipped";
}

export function onLiterals<Result>(
  handler: (node: Literal, b: Builder, at: Context) => Result,
): Record<Literal["kind"], typeof handler> {
  return { StringLiteral: handler, ConstantExpression: handler, FileUriConstantExpression: handler };
}

export const isConstField = (node: Node | Member | undefined): node is Node<"Field"> =>
  node?.kind === "Field" && node.isConst && node.isStatic;
