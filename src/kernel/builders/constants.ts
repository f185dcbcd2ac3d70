import { suggest } from "../../system/diagnostics/suggest.ts";
import { misuse } from "../errors.ts";
import { constantOf } from "../model/annotations.ts";
import { loweredTearOffOf } from "../model/lowerings.ts";
import type { Field } from "../model/members.ts";
import type { Program } from "../model/program.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import type { Constant, DartType, Expression, Node } from "../schema/nodes.ts";
import { create } from "./create.ts";
import { type MemberLike, toMember } from "./targets.ts";
import { type ClassLike, toClass } from "./types.ts";

/** A whole number becomes an `int`, and any other a `double`. */
export type Primitive = string | number | bigint | boolean | null;
export type ConstantLike = Constant | Primitive;

export function toConstant(value: ConstantLike): Constant {
  if (value === null) return { kind: "NullConstant" };
  if (typeof value === "string") return { kind: "StringConstant", value };
  if (typeof value === "boolean") return { kind: "BoolConstant", value };
  if (typeof value === "number" && !Number.isSafeInteger(value)) return { kind: "DoubleConstant", value };
  return typeof value === "object" || value === undefined
    ? value
    : { kind: "IntConstant", value: BigInt(value) };
}

/** The value of a literal or a constant expression. */
export function evaluate(expression: Expression): Constant | undefined {
  if (expression.kind === "NullLiteral") return toConstant(null);
  if (expression.kind === "DoubleLiteral") return { kind: "DoubleConstant", value: expression.value };
  if (
    expression.kind === "BoolLiteral" ||
    expression.kind === "IntLiteral" ||
    expression.kind === "StringLiteral"
  ) {
    return toConstant(expression.value);
  }
  return constantOf(expression);
}

/** What a field holds in a constant that gives it no value. */
export function initialConstant({ initializer, type }: Field): Constant | undefined {
  if (initializer) return evaluate(initializer);
  return acceptsNull(type) ? toConstant(null) : undefined;
}

/** Makes constants: `b.constants`. To use one as an expression, pass it to any builder or to `b.constant`. */
export class ConstantBuilder {
  readonly #program: Program;

  /** @internal */
  constructor(program: Program) {
    this.#program = program;
  }

  /** The constant for a JavaScript primitive. A whole number becomes an `int`. */
  of(value: ConstantLike): Constant {
    return toConstant(value);
  }

  /** A `double`, also for a whole number. */
  double(value: number): Constant {
    return { kind: "DoubleConstant", value };
  }

  /** A constant list. */
  list(elementType: DartType, elements: readonly ConstantLike[]): Constant {
    return create("ListConstant", { elementType, elements: elements.map(toConstant) });
  }

  /** A constant set. */
  set(elementType: DartType, elements: readonly ConstantLike[]): Constant {
    return create("SetConstant", { elementType, elements: elements.map(toConstant) });
  }

  /** A constant map, with an entry for each pair of key and value. */
  map(
    keyType: DartType,
    valueType: DartType,
    pairs: Iterable<readonly [ConstantLike, ConstantLike]>,
  ): Constant {
    const entries = [...pairs].map(([key, value]) =>
      create("ConstantEntry", { key: toConstant(key), value: toConstant(value) }),
    );
    return create("MapConstant", { keyType, valueType, entries });
  }

  /** An object, given by its fields: no constructor runs. A field that is left out has its initial value. */
  instance(
    target: ClassLike,
    values: Readonly<Record<string, ConstantLike>> = {},
    types: readonly DartType[] = [],
  ): Node<"InstanceConstant"> {
    const owner = toClass(this.#program, target);
    const all = owner.instanceFields;
    const names = all.map(({ name }) => name);
    const unknown = Object.keys(values).find((name) => !names.includes(name));
    if (unknown !== undefined) throw misuse(`${owner} has no field "${unknown}".`, suggest(unknown, names));
    const fields = all.map((field) => {
      const value = Object.hasOwn(values, field.name)
        ? toConstant(values[field.name] ?? null)
        : initialConstant(field);
      if (!value)
        throw misuse(
          `A constant of ${owner} needs a value for "${field.name}".`,
          `Its fields are ${names.join(", ")}.`,
        );
      return create("ConstantField", { field: field.reference, value });
    });
    const type = this.#program.builder.types.of(owner, types);
    return create("InstanceConstant", { class: owner.reference, types: type.types, fields });
  }

  /** A static function or a constructor, as a value. */
  tearOff(target: MemberLike): Constant {
    const member = toMember(this.#program, target);
    const isConstructor =
      member.kind === "Constructor" || (member.kind === "Procedure" && member.procedureKind === "factory");
    const lowered = isConstructor && loweredTearOffOf(member);
    if (lowered) return create("StaticTearOffConstant", { target: lowered });
    return create(isConstructor ? "ConstructorTearOffConstant" : "StaticTearOffConstant", {
      target: member.reference,
    });
  }

  /** The symbol `#name`. */
  symbol(name: string): Constant {
    return create("SymbolConstant", { name });
  }

  /** A type as a value, as in `const t = int`. */
  type(type: DartType): Constant {
    return create("TypeLiteralConstant", { type });
  }
}
