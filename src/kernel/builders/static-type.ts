import type { Class } from "../model/class.ts";
import { hoistedIn } from "../model/lowerings.ts";
import type { Reference } from "../model/reference.ts";
import {
  asInstanceOf,
  DYNAMIC,
  functionTypeOf,
  instantiate,
  NEVER,
  NULL,
  substitute,
  upperBound,
} from "../model/type-algebra.ts";
import type { Constant, DartType, Expression } from "../schema/nodes.ts";
import type { TypeBuilder } from "./types.ts";

/** The static type of an expression, as far as the kernel records it, and else `dynamic`. */
export function staticType(node: Expression, types: TypeBuilder, enclosingClass?: Class): DartType {
  const typeOf = (inner: Expression): DartType => staticType(inner, types, enclosingClass);
  switch (node.kind) {
    case "NullLiteral":
      return NULL;
    case "BoolLiteral":
    case "Not":
    case "LogicalExpression":
    case "IsExpression":
    case "EqualsNull":
    case "EqualsCall":
      return types.bool;
    case "IntLiteral":
      return types.int;
    case "DoubleLiteral":
      return types.double;
    case "StringLiteral":
    case "StringConcatenation":
      return types.string;
    case "TypeLiteral":
      return types.platform("dart:core", "Type");
    case "ListLiteral":
      return types.list(node.elementType);
    case "SetLiteral":
      return types.platform("dart:core", "Set", node.elementType);
    case "MapLiteral":
      return types.map(node.keyType, node.valueType);
    case "RecordLiteral":
      return node.recordType;
    case "ConstantExpression":
    case "FileUriConstantExpression":
      return node.type.kind === "DynamicType" ? constantType(node.constant, types) : node.type;
    case "AsExpression":
      return hoistedIn(node)?.type ?? node.type;
    case "ConditionalExpression":
      return node.type ?? DYNAMIC;
    case "ThisExpression":
      return enclosingClass?.thisType ?? DYNAMIC;
    case "VariableGet":
      return node.promotedType ?? node.variable.type;
    case "VariableSet":
    case "StaticSet":
    case "InstanceSet":
    case "BlockExpression":
      return typeOf(node.value);
    case "Let":
      return typeOf(node.body);
    case "NullCheck": {
      const type = typeOf(node.operand);
      return "nullability" in type ? { ...type, nullability: "nonNullable" } : type;
    }
    case "StaticGet": {
      const target = node.target.declaration;
      if (target?.kind === "Field") return target.type;
      return target?.kind === "Procedure" && target.procedureKind === "getter"
        ? target.function.returnType
        : DYNAMIC;
    }
    case "StaticInvocation": {
      const target = node.target.declaration;
      if (target?.kind !== "Procedure") return DYNAMIC;
      return substitute(target.function.returnType, target.function.typeParameters, node.arguments.types);
    }
    case "ConstructorInvocation":
      return instanceType(node.target.owner as Reference, node.arguments.types);
    case "InstanceGet":
    case "InstanceTearOff":
      return node.resultType;
    case "InstanceInvocation":
    case "InstanceGetterInvocation":
    case "FunctionInvocation":
    case "LocalFunctionInvocation":
      return node.functionType.kind === "FunctionType"
        ? instantiate(node.functionType, node.arguments.types).returnType
        : DYNAMIC;
    case "RecordIndexGet":
      return (node.recordType.kind === "RecordType" && node.recordType.positional[node.index]) || DYNAMIC;
    case "RecordNameGet":
      return (
        (node.recordType.kind === "RecordType" &&
          node.recordType.named.find(({ name }) => name === node.name)?.type) ||
        DYNAMIC
      );
    case "FunctionExpression":
      return functionTypeOf(node.function);
    case "AwaitExpression":
      return awaitedType(typeOf(node.operand));
    case "Throw":
    case "Rethrow":
      return NEVER;
    default:
      return DYNAMIC;
  }
}

/** What awaiting a value of the type gives, where that is plain to see. */
export function awaitedType(type: DartType): DartType {
  const bound = upperBound(type);
  if (!("nullability" in bound) || bound.nullability === "nullable") return DYNAMIC;
  if (bound.kind === "FutureOrType") return bound.type;
  if (bound.kind !== "InterfaceType") return DYNAMIC;
  return asInstanceOf(bound, bound.class.program.class("dart:async#Future"))?.types[0] ?? DYNAMIC;
}

function instanceType(reference: Reference, types: readonly DartType[]): DartType {
  return { kind: "InterfaceType", nullability: "nonNullable", class: reference, types };
}

export function constantType(constant: Constant, types: TypeBuilder): DartType {
  switch (constant.kind) {
    case "NullConstant":
      return NULL;
    case "BoolConstant":
      return types.bool;
    case "IntConstant":
      return types.int;
    case "DoubleConstant":
      return types.double;
    case "StringConstant":
      return types.string;
    case "SymbolConstant":
      return types.platform("dart:core", "Symbol");
    case "TypeLiteralConstant":
      return types.platform("dart:core", "Type");
    case "ListConstant":
      return types.list(constant.elementType);
    case "SetConstant":
      return types.platform("dart:core", "Set", constant.elementType);
    case "MapConstant":
      return types.map(constant.keyType, constant.valueType);
    case "RecordConstant":
      return constant.recordType;
    case "InstanceConstant":
      return instanceType(constant.class, constant.types);
    case "StaticTearOffConstant": {
      const target = constant.target.declaration;
      return target?.kind === "Procedure" ? functionTypeOf(target.function) : DYNAMIC;
    }
    default:
      return DYNAMIC;
  }
}
