import { suggest } from "../../system/diagnostics/suggest.ts";
import { misuse } from "../errors.ts";
import { classBehind } from "../model/lookup.ts";
import type { Field, Procedure } from "../model/members.ts";
import { asInstanceOf, DYNAMIC, functionTypeOf, instantiate, substitute } from "../model/type-algebra.ts";
import type {
  Arguments,
  DartType,
  Expression,
  Member,
  Node,
  TypeParameter,
  Variable,
} from "../schema/nodes.ts";
import { create } from "./create.ts";
import { type MemberLike, toMember } from "./targets.ts";
import type { ClassLike } from "./types.ts";
import { type Value, ValueBuilder } from "./values.ts";

/** The positional arguments, or those of an existing call. */
export type ArgumentsLike = readonly Value[] | Arguments;

/** The last argument of the methods that make calls. */
export interface CallOptions {
  /** The named arguments, by name. */
  readonly named?: Readonly<Record<string, Value>>;
  /** Type arguments. Those that are left out take their defaults. */
  readonly types?: readonly DartType[];
}

const isFactory = (member: Member): member is Procedure =>
  member.kind === "Procedure" && member.procedureKind === "factory";

/** The part of the builder that uses members. */
export class CallBuilder extends ValueBuilder {
  /** The arguments of a call, made of positional values or of another call's arguments. */
  arguments(given: ArgumentsLike = [], { named = {}, types }: CallOptions = {}): Arguments {
    const base = "kind" in given ? given : { types: [], positional: this.values(given), named: [] };
    const added = Object.entries(named).map(([name, value]) =>
      create("NamedExpression", { name, value: this.value(value) }),
    );
    return create("Arguments", {
      types: types ?? base.types,
      positional: base.positional,
      named: [...base.named, ...added],
    });
  }

  /** Calls a top-level or static function, or a constructor: `b.call("dart:core#print", ["hello"])`. */
  call(
    target: MemberLike,
    given?: ArgumentsLike,
    options?: CallOptions,
  ): Node<"StaticInvocation" | "ConstructorInvocation"> {
    const member = toMember(this.program, target);
    if (member.kind === "Field")
      throw misuse(`${member} is a field, not a function.`, "Use b.callValue(b.get(field)).");
    const { typeParameters } = member.kind === "Constructor" ? member.enclosingClass : member.function;
    const args = withTypes(this.arguments(given, options), typeParameters);
    const { redirectsTo } = member.function;
    if (redirectsTo?.target) {
      // As the front end does, so that a transform of the target's callers sees this one.
      const types = (redirectsTo.types ?? []).map((type) => substitute(type, typeParameters, args.types));
      return this.call(redirectsTo.target, args, { types });
    }
    const kind = member.kind === "Constructor" ? "ConstructorInvocation" : "StaticInvocation";
    return this.node(kind, { target: member.reference, arguments: args });
  }

  /** Calls the unnamed constructor of a class, or a named one given as `dart:core#List.filled`. */
  new(
    target: ClassLike | Member,
    given?: ArgumentsLike,
    options?: CallOptions,
  ): Node<"StaticInvocation" | "ConstructorInvocation"> {
    const found =
      typeof target === "string"
        ? classBehind(this.program.index.lookUp(target, "derived"))
        : target.kind === "Reference"
          ? target.declaration
          : target;
    const member = toMember(this.program, found?.kind === "Class" ? `${found}.new` : (target as MemberLike));
    if (member.kind !== "Constructor" && !isFactory(member))
      throw misuse(`${member} is not a constructor.`, "Use b.call().");
    return this.call(member, given, options);
  }

  /** Reads a variable, or a top-level or static field or getter. */
  get(target: Variable | MemberLike): Expression {
    if (typeof target !== "string" && target.kind === "Variable") return this.value(target);
    const member = toMember(this.program, target);
    if (member.kind === "Field") return this.node("StaticGet", { target: member.getter });
    const isGetter = member.kind === "Procedure" && member.procedureKind === "getter";
    return isGetter ? this.node("StaticGet", { target: member.reference }) : this.tearOff(member);
  }

  /** Assigns to a variable, or to a top-level or static field or setter. */
  set(target: Variable | MemberLike, value: Value): Expression {
    if (typeof target !== "string" && target.kind === "Variable") {
      return this.node("VariableSet", { variable: target, value: this.value(value) });
    }
    const setter =
      (typeof target === "string" && (this.program.index.find(`${target}=`) as Member | undefined)) || target;
    return this.node("StaticSet", {
      target: setterOf(toMember(this.program, setter)),
      value: this.value(value),
    });
  }

  /** Calls a method or operator: `b.invoke(list, "add", [1])`. A name is looked up in the receiver's type. */
  invoke(
    receiver: Value,
    method: string | Procedure,
    given?: ArgumentsLike,
    options?: CallOptions,
  ): Expression {
    const member = this.#instanceMember(receiver, method);
    const args = this.arguments(given, options);
    if (!member)
      return this.node("DynamicInvocation", {
        receiver: this.value(receiver),
        name: method as string,
        arguments: args,
      });
    if (member.kind === "Field" || member.procedureKind === "getter")
      return this.callValue(this.property(receiver, member), args);
    withTypes(args, member.function.typeParameters);
    const functionType = instantiate(
      this.#seenFrom(receiver, member, functionTypeOf(member.function)),
      args.types,
    );
    return this.node("InstanceInvocation", {
      ...this.#access(receiver, member),
      target: member.reference,
      arguments: args,
      functionType,
    });
  }

  /** Reads a field or getter of an object, or tears off its method. */
  property(receiver: Value, name: string | Field | Procedure): Expression {
    const member = this.#instanceMember(receiver, name);
    if (!member) return this.node("DynamicGet", { receiver: this.value(receiver), name: name as string });
    const access = this.#access(receiver, member);
    if (member.kind === "Field") {
      return this.node("InstanceGet", {
        ...access,
        target: member.getter,
        resultType: this.#seenFrom(receiver, member, member.type),
      });
    }
    const isGetter = member.procedureKind === "getter";
    const resultType = this.#seenFrom(
      receiver,
      member,
      isGetter ? member.function.returnType : functionTypeOf(member.function),
    );
    return this.node(isGetter ? "InstanceGet" : "InstanceTearOff", {
      ...access,
      target: member.reference,
      resultType,
    });
  }

  /** Assigns to a field or setter of an object. */
  setProperty(receiver: Value, name: string | Field | Procedure, value: Value): Expression {
    const member = this.#instanceMember(receiver, typeof name === "string" ? `${name}=` : name);
    if (!member)
      return this.node("DynamicSet", {
        receiver: this.value(receiver),
        name: name as string,
        value: this.value(value),
      });
    return this.node("InstanceSet", {
      ...this.#access(receiver, member),
      target: setterOf(member),
      value: this.value(value),
    });
  }

  /** Calls a value that is a function. */
  callValue(callee: Value, given?: ArgumentsLike, options?: CallOptions): Expression {
    const type = this.boundOf(callee);
    const call = { receiver: this.value(callee), arguments: this.arguments(given, options) };
    if (type.kind !== "FunctionType")
      return this.node("DynamicInvocation", { ...call, name: "call", isImplicitCall: true });
    const { types } = withTypes(call.arguments, type.typeParameters);
    return this.node("FunctionInvocation", {
      ...call,
      access: "functionType",
      functionType: instantiate(type, types),
    });
  }

  /** Undefined for a public name on a receiver of unknown type, which is then looked up at run time. */
  #instanceMember(receiver: Value, name: string | Field | Procedure): Field | Procedure | undefined {
    if (typeof name !== "string") return name;
    const type = this.boundOf(receiver);
    if (type.kind !== "InterfaceType" && !name.startsWith("_")) return undefined;
    const owner = this.program.class(
      (type.kind === "InterfaceType" ? type : this.types.object).class.toString(),
    );
    const member = owner.findInstanceMember(name);
    if (!member) {
      const names = owner.ancestors.flatMap(({ members }) =>
        members.map(({ reference }) => reference.memberName ?? ""),
      );
      throw misuse(`${owner} has no member "${name}".`, suggest(name, new Set(names)));
    }
    if (
      "nullability" in type &&
      type.nullability === "nullable" &&
      !this.program.index.find(`dart:core#Object.${name}`)
    ) {
      throw misuse(
        `"${name}" is used on a ${owner.name} that may be null.`,
        "Wrap the receiver in b.notNull().",
      );
    }
    return member;
  }

  #access(
    receiver: Value,
    { name, nameLibrary }: Member,
  ): Pick<Node<"InstanceGet">, "receiver" | "name" | "nameLibrary"> {
    return { receiver: this.value(receiver), name, nameLibrary };
  }

  /** A type in a member's signature, with the receiver's type arguments filled in. */
  #seenFrom<T extends DartType>(receiver: Value, { enclosingClass: owner }: Member, type: T): T {
    if (!owner || owner.typeParameters.length === 0) return type;
    const bound = this.boundOf(receiver);
    const seen = bound.kind === "InterfaceType" ? asInstanceOf(bound, owner) : undefined;
    return substitute(type, owner.typeParameters, seen?.types ?? owner.typeParameters.map(() => DYNAMIC));
  }
}

function withTypes(args: Arguments, parameters: readonly TypeParameter[]): Arguments {
  args.types.push(...parameters.slice(args.types.length).map(({ defaultType }) => defaultType));
  return args;
}

function setterOf(member: Member): Member["reference"] {
  const setter = member.kind === "Field" ? member.setter : member.reference;
  if (setter?.group !== "@setters")
    throw misuse(`${member} cannot be assigned to.`, "It is final, or has no setter.");
  return setter;
}
