/** Rules for nodes that name a member: it exists, is of the right sort, and gets the right values. */
import { constantOf } from "../model/annotations.ts";
import type { Reference } from "../model/reference.ts";
import { DYNAMIC, functionTypeOf, upperBound } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Expression, FunctionType, Node, Variable } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType, expectTypeArguments } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { replaceChild } from "./repairs.ts";
import { checkArguments, resolveMember } from "./targets.ts";

type InstanceUse = Node<
  "InstanceGet" | "InstanceSet" | "InstanceTearOff" | "InstanceInvocation" | "InstanceGetterInvocation"
>;
type SuperUse = Node<"SuperPropertyGet" | "SuperPropertySet" | "SuperMethodInvocation">;

/** The members that `null` has too. */
const OBJECT_MEMBERS = new Set(["toString", "hashCode", "runtimeType", "noSuchMethod", "=="]);

/** The front end declares the iterator of an `await for` as nullable, and gives it a value at once. */
function isStreamIterator(receiver: Expression): boolean {
  if (receiver.kind !== "VariableGet") return false;
  const { name, initializer } = receiver.variable;
  return (
    name === ":for-iterator" &&
    initializer?.kind === "ConstructorInvocation" &&
    initializer.target.className === "_StreamIterator"
  );
}

export function useRules(check: Checker): Inspector {
  const { typing } = check;
  const localFunctions = new Map<Variable, Node<"FunctionDeclaration">>();

  /** The member's type as this receiver has it: what reading it gives, or what a setter takes. */
  function instanceMember(
    use: InstanceUse | SuperUse,
    at: Context,
    ...groups: string[]
  ): DartType | undefined {
    const { target } = use;
    if (!target) return check.fault(at, `The use of super.${use.name} has no target.`, "Set its target.");
    const found = resolveMember(check, at, target, false, ...groups);
    const owner = found?.enclosingClass;
    if (!found || !owner) return undefined;
    if (found.name !== use.name || found.nameLibrary !== use.nameLibrary) {
      check.fault(
        at,
        `A use of "${use.name}" has the target ${target}.`,
        "Build it anew with b.invoke() or b.property().",
      );
    }
    const expected: DartType = {
      kind: "InterfaceType",
      nullability: OBJECT_MEMBERS.has(use.name) ? "nullable" : "nonNullable",
      class: owner.reference,
      types: owner.typeParameters.map(() => DYNAMIC),
    };
    const isSuper = use.kind.startsWith("Super");
    if (
      isSuper &&
      (use.receiver.kind !== "ThisExpression" || owner === at.class || !at.class?.isSubtypeOf(owner))
    )
      check.fault(at, `It uses ${target} through super, but does not inherit it.`, "Use b.invoke().");
    else if (owner.supertype && !isStreamIterator(use.receiver))
      expectType(check, at, use, "receiver", expected, () => `The receiver of "${use.name}"`);
    const declared = target.group === "@setters" ? typing.writeType(found) : typing.readType(found);
    if (owner.typeParameters.length === 0) return declared;
    const receiver = isSuper && at.class ? at.class.thisType : check.typeOf(at, use.receiver);
    return typing.seenFrom(receiver, found, declared);
  }

  function assigned(
    use: { value: Expression; target: Reference | null },
    at: Context,
    type?: DartType,
  ): void {
    if (type) expectType(check, at, use, "value", type, () => `The value for ${use.target}`);
  }

  /** A node repeats the type of its result, which is stale once a transform changes a declaration or a receiver. */
  function recorded<N extends object>(
    at: Context,
    type: DartType,
    actual: DartType,
    node: N,
    fresh: Partial<N>,
  ): void {
    if (typing.isSubtype(actual, type)) return;
    check.retype(at, `A result is recorded as ${printType(type)}, but is ${printType(actual)}.`, node, fresh);
  }

  function read(use: Node<"InstanceGet" | "InstanceTearOff">, at: Context, group: string): void {
    const resultType = instanceMember(use, at, group);
    if (resultType) recorded(at, use.resultType, resultType, use, { resultType });
  }

  function called(call: { functionType: DartType }, at: Context, functionType: FunctionType): void {
    if (call.functionType.kind === "FunctionType")
      recorded(at, call.functionType.returnType, functionType.returnType, call, { functionType });
  }

  function dynamicUse(
    use: Node<"DynamicGet" | "DynamicSet" | "DynamicInvocation">,
    _: unknown,
    at: Context,
  ): void {
    const { name, nameLibrary, access } = use;
    // The AOT compiler drops the code after any other kind of access.
    if (access !== "dynamic" && check.typeOf(at, use.receiver).kind !== "NeverType")
      check.repairable(at, `The use of "${name}" is marked as ${access}.`, () =>
        Object.assign(use, { access: "dynamic" }),
      );
    if (name.startsWith("_") && !nameLibrary)
      check.fault(at, `The private name "${name}" has no library.`, "Set nameLibrary.");
  }

  return {
    StaticInvocation(call, _, at) {
      check.notConst(at, call);
      const target = resolveMember(check, at, call.target, true, "@methods", "@factories");
      if (target?.kind !== "Procedure") return;
      checkArguments(check, at, call.target, call.arguments, typing.signature(target));
      // The tree shaker reads the argument of a weak reference itself.
      if (
        target.hasWeakTearOffPragma &&
        !constantOf(call.arguments.positional[0])?.kind.endsWith("TearOffConstant")
      )
        check.fault(at, `The argument of ${target} is not a constant tear-off.`, "Leave it as it was.");
    },
    StaticGet(use, b, at) {
      const target = resolveMember(check, at, use.target, true, "@getters");
      const constant = target?.kind === "Field" && target.isConst && constantOf(target.initializer);
      const parent = at.parent as Node;
      // The front end puts a const's value in its place, and the AOT compiler fails on a read that is left.
      if (constant)
        check.repairable(
          at,
          `It reads the const ${target}.`,
          () => replaceChild(parent, use, b.constant(constant)),
          { changesType: true },
        );
    },
    StaticSet(use, _, at) {
      const target = resolveMember(check, at, use.target, true, "@setters");
      assigned(use, at, target && typing.writeType(target));
    },
    InstanceGet: (use, _, at) => read(use, at, "@getters"),
    InstanceTearOff: (use, _, at) => read(use, at, "@methods"),
    InstanceSet: (use, _, at) => assigned(use, at, instanceMember(use, at, "@setters")),
    InstanceInvocation(call, _, at) {
      const signature = instanceMember(call, at, "@methods");
      if (signature?.kind !== "FunctionType") return;
      const type = checkArguments(check, at, call.target, call.arguments, signature);
      const returnType = typing.arithmetic(call, at.class);
      called(call, at, returnType ? { ...type, returnType } : type);
    },
    InstanceGetterInvocation(call, _, at) {
      const held = upperBound(instanceMember(call, at, "@getters") ?? DYNAMIC);
      if (held.kind === "FunctionType")
        called(call, at, checkArguments(check, at, call.target, call.arguments, held));
    },
    EqualsCall(call, _, at) {
      const { target } = call;
      called(call, at, typing.types.function([typing.types.object], typing.types.bool));
      if (resolveMember(check, at, target, false, "@methods") && target.name !== "==")
        check.fault(at, `A use of "==" has the target ${target}.`, "Build it anew with b.equals().");
    },
    SuperPropertyGet: (use, _, at) => instanceMember(use, at, "@getters", "@methods"),
    SuperPropertySet: (use, _, at) => assigned(use, at, instanceMember(use, at, "@setters")),
    SuperMethodInvocation(call, _, at) {
      const signature = instanceMember(call, at, "@methods", "@getters");
      if (signature?.kind === "FunctionType")
        checkArguments(check, at, call.target as Reference, call.arguments, signature);
    },
    DynamicGet: dynamicUse,
    DynamicSet: dynamicUse,
    DynamicInvocation(call, b, at) {
      dynamicUse(call, b, at);
      // The VM then refuses a call that compiled code makes.
      if (call.isImplicitCall && call.name !== "call")
        check.repairable(at, `The call of "${call.name}" is marked as one of a value.`, () =>
          Object.assign(call, { isImplicitCall: false }),
        );
      const { named } = call.arguments;
      if (new Set(named.map(({ name }) => name)).size < named.length)
        check.fault(at, `The call of "${call.name}" passes a named argument twice.`, "Remove one.");
    },
    FunctionInvocation(call, _, at) {
      const { functionType } = call;
      const isTyped = call.access === "functionType" || functionType.kind === "FunctionType";
      const callee = upperBound(check.typeOf(at, call.receiver));
      const signature = callee.kind === "FunctionType" ? callee : functionType;
      const isKnown = isTyped && signature.kind === "FunctionType";
      const expected = isKnown ? typing.nonNull(signature) : typing.types.platform("dart:core", "Function");
      expectType(check, at, call, "receiver", expected, () => "A value that is called");
      if (isKnown) called(call, at, checkArguments(check, at, "a function value", call.arguments, signature));
      else if (isTyped && callee.kind !== "NeverType")
        check.fault(at, "A call of a function value has no function type.", "Use b.callValue().");
    },
    FunctionDeclaration: {
      enter: (node) => void localFunctions.set(node.variable, node),
      exit({ variable, function: node }, _, at) {
        const type = functionTypeOf(node);
        recorded(at, variable.type, type, variable, { type });
      },
    },
    LocalFunctionInvocation(call, _, at) {
      const { name } = call.variable;
      const target = localFunctions.get(call.variable);
      if (!target)
        return check.fault(at, `"${name}" is called as a local function, but is none.`, "Use b.callValue().");
      called(
        call,
        at,
        checkArguments(check, at, `"${name}"`, call.arguments, functionTypeOf(target.function)),
      );
    },
    VariableSet({ variable }, _, at) {
      if (localFunctions.has(variable))
        check.fault(
          at,
          `It assigns to the local function "${variable.name}".`,
          "Declare a variable instead.",
        );
    },
    Instantiation({ operand, types }, _, at) {
      const generic = upperBound(check.typeOf(at, operand));
      if (generic.kind === "FunctionType" && generic.nullability !== "nullable" && types.length > 0)
        expectTypeArguments(check, at, () => "An instantiation", generic.typeParameters, types);
      else if (generic.kind !== "NeverType")
        check.fault(at, `It instantiates a ${printType(generic)}.`, "Only a generic function can be.");
    },
    LibraryDependency: ({ target }, _, at) => check.resolve(at, target, "Library"),
  };
}
