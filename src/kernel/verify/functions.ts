/** Rules that tie a function's parameters, async marker and return type to each other and to its statements. */
import { constantOf } from "../model/annotations.ts";
import type { FunctionNode } from "../model/function.ts";
import { acceptsNull, DYNAMIC, NULL } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Node } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType } from "./assignable.ts";
import type { Checker } from "./checker.ts";

/** What a function with each marker makes of its `emittedType`. */
const WRAPPERS = {
  async: ["dart:async", "Future"],
  "async*": ["dart:async", "Stream"],
  "sync*": ["dart:core", "Iterable"],
} as const;

/** The type that `return;` and the end of the body would make null. A generator has none. */
export function resultType({ asyncMarker, returnType, emittedType }: FunctionNode): DartType | null {
  return asyncMarker === "sync" ? returnType : asyncMarker === "async" ? emittedType : null;
}

export function functionRules(check: Checker): Inspector {
  const { typing } = check;
  const wrapped = (marker: keyof typeof WRAPPERS, type: DartType): DartType =>
    typing.types.platform(WRAPPERS[marker][0], WRAPPERS[marker][1], type);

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
    if (node.parameters.some(({ isLate }) => isLate)) wrong("has a late parameter");
    for (const { name, type, initializer, isRequired } of [...positional.slice(requiredCount), ...named]) {
      const value = constantOf(initializer);
      const actual = value ? typing.ofConstant(value) : NULL;
      if (initializer && !value) wrong(`has a default for "${name}" that is not a constant`);
      else if (body && !node.redirectsTo && !isRequired && !typing.isSubtype(actual, type)) {
        const given = actual.kind === "NullType" ? "null" : `a ${printType(actual)}`;
        const message = `The parameter "${name}" is ${printType(type)}, but defaults to ${given}.`;
        check.fault(at, message, "Give it a default of its type, or a nullable type.");
      }
    }
  }

  function marker({ asyncMarker, emittedType, returnType }: FunctionNode, at: Context): undefined {
    if (asyncMarker === "sync") return;
    const { parent } = at;
    if (
      parent?.kind === "Constructor" ||
      (parent?.kind === "Procedure" && parent.procedureKind === "factory")
    )
      return check.fault(at, `A constructor cannot be ${asyncMarker}.`, "Call an async closure from it.");
    if (!emittedType) {
      const hint = "Set it to the T of its Future<T>, Stream<T> or Iterable<T>.";
      return check.fault(at, `A function is ${asyncMarker}, but has no emittedType.`, hint);
    }
    const result = wrapped(asyncMarker, emittedType);
    if (typing.isSubtype(result, returnType)) return;
    check.fault(
      at,
      `A function is ${asyncMarker}, so it returns ${printType(result)}, but its return type is ${printType(returnType)}.`,
      "Change asyncMarker, returnType and emittedType together.",
    );
  }

  /** The function that a statement or an await belongs to. Initializers are in none: they run in code of their own. */
  function functionAround(at: Context): FunctionNode | undefined {
    const around = at.ancestors.findLast(
      (node) => node.kind === "FunctionNode" || (node.kind === "Variable" && node.isLate),
    );
    return around?.kind === "FunctionNode" ? around : undefined;
  }

  function returns(node: Node<"ReturnStatement">, within: FunctionNode, at: Context): void {
    const isConstructor = at.member?.kind === "Constructor" && at.member.function === within;
    const result = isConstructor ? null : resultType(within);
    if (!result) {
      if (node.value && within.asyncMarker.endsWith("*"))
        check.fault(at, "A generator returns a value.", "Use b.yield(value), then b.return().");
      return;
    }
    const role = "The returned value";
    if (!node.value) {
      if (!acceptsNull(result))
        check.fault(at, `${role} must be ${printType(result)}, but is Null.`, "Use b.return(value).");
      return;
    }
    const orFuture: DartType = { kind: "FutureOrType", nullability: "nonNullable", type: result };
    const isAwaited = within.asyncMarker === "async" && !typing.isSubtype(DYNAMIC, result);
    expectType(check, at, node, "value", isAwaited ? orFuture : result, () => role);
  }

  return {
    FunctionNode(node, _, at) {
      parameters(node, at);
      marker(node, at);
      if (!node.body && at.parent !== at.member)
        check.fault(at, "A closure has no body.", "Give it b.block([]).");
    },
    ReturnStatement(node, _, at) {
      const within = functionAround(at);
      if (within) returns(node, within, at);
      else check.fault(at, "There is a return outside any function.", "Use b.blockExpression() for a value.");
    },
    AwaitExpression({ runtimeCheckType: type }, _, at) {
      if (!functionAround(at)?.asyncMarker.startsWith("async"))
        check.fault(
          at,
          "It awaits in a function that is not async.",
          "Check context.function.asyncMarker first.",
        );
      if (type && (type.kind !== "InterfaceType" || type.class !== typing.types.future(type).class))
        check.fault(
          at,
          `The runtimeCheckType of an await is ${printType(type)}.`,
          "Make it a Future, or null.",
        );
    },
    YieldStatement(node, _, at) {
      const { asyncMarker, emittedType } = functionAround(at) ?? {};
      if (asyncMarker !== "sync*" && asyncMarker !== "async*") {
        const hint = "Check context.function.asyncMarker first.";
        return check.fault(at, "It yields in a function that is no generator.", hint);
      }
      if (!emittedType) return;
      const expected = node.isYieldStar ? wrapped(asyncMarker, emittedType) : emittedType;
      expectType(check, at, node, "value", expected, () => "The yielded value");
    },
  };
}
