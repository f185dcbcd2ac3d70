/** Rules for nodes that name a declaration: it exists, is of the right sort, and gets the right arguments. */
import type { FunctionNode } from "../model/function.ts";
import type { Reference } from "../model/reference.ts";
import type { Arguments, DartType, Expression, FunctionType, Member, Node } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import type { Checker } from "./checker.ts";

type Signature = Pick<FunctionType | FunctionNode, "requiredCount" | "named"> & {
  positional: readonly (DartType | Node<"Variable">)[];
};
type InstanceUse = Node<"InstanceGet" | "InstanceSet" | "InstanceTearOff" | "InstanceInvocation">;

const isStatic = (member: Member): boolean => member.kind !== "Constructor" && member.isStatic;
const plural = (count: number, what: string): string => `${count} ${what}${count === 1 ? "" : "s"}`;

export function useRules(check: Checker): Inspector {
  function checkArguments(
    at: Context,
    callee: Reference | string,
    args: Arguments,
    signature: Signature,
    typeCount: number,
  ): void {
    const wrong = (problem: string): undefined =>
      check.fault(
        at,
        `The call of ${callee} ${problem}.`,
        "A transform that changes a signature must change every call too.",
      );
    const { positional, named, requiredCount } = signature;
    if (args.types.length !== typeCount)
      wrong(`has ${plural(args.types.length, "type argument")}, not ${typeCount}`);
    if (args.positional.length < requiredCount || args.positional.length > positional.length) {
      const range =
        requiredCount === positional.length ? requiredCount : `${requiredCount} to ${positional.length}`;
      wrong(`has ${plural(args.positional.length, "positional argument")}, not ${range}`);
    }
    args.positional.forEach((value, index) => {
      const parameter = positional[index];
      if (parameter)
        check.expect(
          at,
          value,
          parameter.kind === "Variable" ? parameter.type : parameter,
          () => `Argument ${index + 1} of ${callee}`,
        );
    });
    if (named.length === 0 && args.named.length === 0) return;
    const unpassed = new Map(named.map((parameter) => [parameter.name, parameter]));
    for (const { name, value } of args.named) {
      const parameter = unpassed.get(name);
      if (parameter) check.expect(at, value, parameter.type, () => `The argument "${name}" of ${callee}`);
      else
        wrong(
          named.some((known) => known.name === name)
            ? `passes "${name}" twice`
            : `passes "${name}", which is no parameter`,
        );
      unpassed.delete(name);
    }
    for (const { name, isRequired } of unpassed.values())
      if (isRequired) wrong(`lacks the required argument "${name}"`);
  }

  function member(
    at: Context,
    target: Reference,
    wantsStatic: boolean,
    ...groups: string[]
  ): Member | undefined {
    const found = check.resolve(at, target, "Field", "Procedure");
    if (!found) return undefined;
    if (isStatic(found) !== wantsStatic) {
      const [is, use] = wantsStatic
        ? ["an instance member, but is used without a receiver", "b.invoke() or b.property()"]
        : ["static, but is used on a receiver", "b.call() or b.get()"];
      return check.fault(at, `${target} is ${is}.`, `Use ${use}.`);
    }
    if (groups.includes(target.group ?? "")) return found;
    return check.fault(
      at,
      `${target} is among the ${target.group}, but is used as one of the ${groups[0]}.`,
      "Let the builder choose the node.",
    );
  }

  function instanceMember(use: InstanceUse, at: Context, group: string): Member | undefined {
    const found = member(at, use.target, false, group);
    if (found && (found.name !== use.name || found.nameLibrary !== use.nameLibrary)) {
      check.fault(
        at,
        `A use of "${use.name}" has the target ${use.target}.`,
        "Build it anew with b.invoke() or b.property().",
      );
    }
    const owner = use.target.owner as Reference;
    if (found && use.access === "instance" && !owner.is("dart:core", "Object")) {
      const type: DartType = { kind: "InterfaceType", nullability: "nonNullable", class: owner, types: [] };
      check.expect(at, use.receiver, type, () => `The receiver of "${use.name}"`);
    }
    return found;
  }

  function assigned(at: Context, target: Member | undefined, value: Expression): void {
    const type = target?.kind === "Field" ? target.type : target?.function.positional[0]?.type;
    if (type) check.expect(at, value, type, () => `The value for ${target}`);
  }

  function construct(
    call: Node<"ConstructorInvocation" | "SuperInitializer" | "RedirectingInitializer">,
    at: Context,
  ): void {
    const target = check.resolve(at, call.target, "Constructor");
    if (!target) return;
    const owner = target.enclosingClass;
    const isNew = call.kind === "ConstructorInvocation";
    checkArguments(
      at,
      call.target,
      call.arguments,
      target.function,
      isNew ? owner.typeParameters.length : call.arguments.types.length,
    );
    if (isNew && owner.isAbstract)
      check.fault(at, `It makes an instance of the abstract class ${owner}.`, "Construct a subclass.");
    if (!isNew && owner !== (call.kind === "SuperInitializer" ? at.class?.superclass : at.class)) {
      check.fault(
        at,
        `Its ${call.kind} calls ${target}, a constructor of the wrong class.`,
        "A new superclass needs new super calls.",
      );
    }
  }

  function callValue(
    { arguments: args, functionType: type }: Node<"FunctionInvocation" | "LocalFunctionInvocation">,
    _: unknown,
    at: Context,
  ): void {
    if (type.kind === "FunctionType") checkArguments(at, "a function value", args, type, args.types.length);
  }

  function superUse(
    { target }: Node<"SuperPropertyGet" | "SuperPropertySet" | "SuperMethodInvocation">,
    _: unknown,
    at: Context,
  ): void {
    if (target) member(at, target, false, "@methods", "@getters", "@setters");
  }

  function privateName(
    { name, nameLibrary }: Node<"DynamicGet" | "DynamicSet" | "DynamicInvocation">,
    _: unknown,
    at: Context,
  ): void {
    if (name.startsWith("_") && !nameLibrary)
      check.fault(at, `The private name "${name}" has no library.`, "Set nameLibrary.");
  }

  return {
    StaticInvocation(call, _, at) {
      check.notConst(at, call);
      const target = member(at, call.target, true, "@methods", "@factories");
      if (target?.kind !== "Procedure") return;
      checkArguments(at, call.target, call.arguments, target.function, target.function.typeParameters.length);
    },
    ConstructorInvocation(call, _, at) {
      check.notConst(at, call);
      construct(call, at);
    },
    SuperInitializer: (call, _, at) => construct(call, at),
    RedirectingInitializer: (call, _, at) => construct(call, at),
    StaticGet: ({ target }, _, at) => member(at, target, true, "@getters"),
    StaticSet: ({ target, value }, _, at) => assigned(at, member(at, target, true, "@setters"), value),
    InstanceGet: (use, _, at) => instanceMember(use, at, "@getters"),
    InstanceTearOff: (use, _, at) => instanceMember(use, at, "@methods"),
    InstanceSet: (use, _, at) => assigned(at, instanceMember(use, at, "@setters"), use.value),
    InstanceInvocation(call, _, at) {
      const target = instanceMember(call, at, "@methods");
      if (target?.kind === "Procedure")
        checkArguments(
          at,
          call.target,
          call.arguments,
          target.function,
          target.function.typeParameters.length,
        );
      if (call.functionType.kind !== "FunctionType")
        check.fault(at, `The call of "${call.name}" has no function type.`, "Use b.invoke().");
    },
    EqualsCall: ({ target }, _, at) => member(at, target, false, "@methods"),
    SuperPropertyGet: superUse,
    SuperPropertySet: superUse,
    SuperMethodInvocation(call, b, at) {
      superUse(call, b, at);
      const target = call.target?.declaration;
      if (target?.kind === "Procedure" && !target.isAbstract)
        checkArguments(
          at,
          target.reference,
          call.arguments,
          target.function,
          target.function.typeParameters.length,
        );
    },
    DynamicGet: privateName,
    DynamicSet: privateName,
    DynamicInvocation: privateName,
    FunctionInvocation: callValue,
    LocalFunctionInvocation: callValue,
    FieldInitializer({ field, value }, _, at) {
      const target = member(at, field, false, "@fields");
      if (target && target.enclosingClass !== at.class)
        check.fault(at, `It initializes ${field}, a field of another class.`, "Pass the value to super.");
      assigned(at, target, value);
    },
    LibraryDependency: ({ target }, _, at) => check.resolve(at, target, "Library"),
    InterfaceType(type, _, at) {
      const count = check.resolve(at, type.class, "Class")?.typeParameters.length ?? type.types.length;
      if (count !== type.types.length)
        check.fault(
          at,
          `The type ${type.class} has ${plural(type.types.length, "type argument")}, not ${count}.`,
          "Use b.types.of().",
        );
    },
    ExtensionType: (type, _, at) => check.resolve(at, type.declaration, "ExtensionTypeDeclaration"),
    StaticTearOffConstant: ({ target }, _, at) => member(at, target, true, "@methods", "@factories"),
    ConstructorTearOffConstant: ({ target }, _, at) => check.resolve(at, target, "Constructor", "Procedure"),
    InstanceConstant(constant, b, at) {
      const owner = check.resolve(at, constant.class, "Class");
      if (!owner) return;
      const wrong = (problem: string): undefined =>
        check.fault(
          at,
          `A constant of ${owner} ${problem}.`,
          "Give a new field a constant initializer, or make the constant with b.constants.instance().",
        );
      if (owner.isAbstract) wrong("is of an abstract class");
      if (constant.types.length !== owner.typeParameters.length)
        wrong(`has ${plural(constant.types.length, "type argument")}`);
      const unset = new Map(owner.instanceFields.map((field) => [field.reference, field]));
      for (const { field, value } of constant.fields) {
        const declaration = unset.get(field);
        if (declaration) assigned(at, declaration, b.constant(value));
        else wrong(`has a value too many, for ${field}`);
        unset.delete(field);
      }
      for (const field of unset.values()) wrong(`has no value for "${field.name}"`);
    },
  };
}
