/**
 * The builder writes `dynamic` or `void` for a type that was left out. Where the place needs another type, these give
 * the node that one, as Dart's inference would. The rules then check its contents against that type.
 */
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { DartType, Expression, InterfaceType, TypeParameter } from "../schema/nodes.ts";
import type { Typing } from "./typing.ts";

/** Undefined if the node leaves no type open. */
type Retyping = (() => unknown) | undefined;

export function inferValue(typing: Typing, value: Expression, expected: DartType): Retyping {
  const wanted = expected.kind === "FutureOrType" ? expected.type : expected;
  switch (value.kind) {
    case "ConditionalExpression":
      return value.type?.kind === "DynamicType" ? () => Object.assign(value, { type: expected }) : undefined;
    case "FunctionExpression":
      return wanted.kind === "FunctionType" && wanted.typeParameters.length === 0
        ? inferResult(typing, value.function, wanted.returnType)
        : undefined;
    case "ListLiteral":
    case "MapLiteral":
    case "ConstructorInvocation":
    case "StaticInvocation":
      return wanted.kind === "InterfaceType" ? inferCreation(typing, value, wanted) : undefined;
    default:
      return undefined;
  }
}

export function inferResult(typing: Typing, node: FunctionNode, returnType: DartType): Retyping {
  const isOpen = ({ kind }: DartType): boolean => kind === "DynamicType" || kind === "VoidType";
  if (!isOpen(node.returnType) || isOpen(returnType) || node.typeParameters.length > 0) return undefined;
  if (node.asyncMarker === "sync") return () => Object.assign(node, { returnType });
  const given = returnType.kind === "InterfaceType" ? returnType.types[0] : undefined;
  const emittedType = node.asyncMarker === "async" ? typing.awaited(returnType) : (given ?? node.emittedType);
  return () => Object.assign(node, { returnType, emittedType });
}

type Creation = Extract<
  Expression,
  { kind: "ListLiteral" | "MapLiteral" | "ConstructorInvocation" | "StaticInvocation" }
>;

function inferCreation(typing: Typing, value: Creation, wanted: InterfaceType): Retyping {
  const solve = (
    parameters: readonly TypeParameter[],
    result: DartType,
    given: readonly DartType[],
  ): DartType[] | undefined => {
    const pattern = typing.asInstanceOf(result, wanted.class)?.types ?? [];
    const types = given.map((type, index) => {
      const place = pattern.findIndex(
        (part) => part.kind === "TypeParameterType" && part.parameter === parameters[index],
      );
      const found = wanted.types[place];
      return type.kind === "DynamicType" && found && found.kind !== "DynamicType" ? found : type;
    });
    return types.some((type, index) => type !== given[index]) ? types : undefined;
  };
  if (value.kind === "ListLiteral" || value.kind === "MapLiteral") {
    const literal = typing.of(value, undefined) as InterfaceType;
    const { typeParameters, thisType } = literal.class.declaration as Class;
    const [first, second] = solve(typeParameters, thisType, literal.types) ?? [];
    const types =
      value.kind === "ListLiteral" ? { elementType: first } : { keyType: first, valueType: second };
    return first && (() => Object.assign(value, types));
  }
  const target = value.target.declaration;
  if (target?.kind !== "Procedure" && target?.kind !== "Constructor") return undefined;
  const { typeParameters, returnType } = typing.signature(target);
  const types = solve(typeParameters, returnType, value.arguments.types);
  return types && (() => Object.assign(value.arguments, { types }));
}
