import { misuse } from "../errors.ts";
import type { Class } from "../model/class.ts";
import type { Program } from "../model/program.ts";
import { DYNAMIC, upperBound } from "../model/type-algebra.ts";
import type { Constant, DartType, Expression, Node, Variable } from "../schema/nodes.ts";
import { categories, type Kind } from "../schema/schema.ts";
import { ConstantBuilder, type ConstantLike, type Primitive, toConstant } from "./constants.ts";
import { create, type Init } from "./create.ts";
import { constantType, staticType } from "./static-type.ts";
import type { MemberLike } from "./targets.ts";
import { TypeBuilder } from "./types.ts";

/** Wherever a builder takes an expression, it also takes a variable, a constant or a JavaScript primitive. */
export type Value = Expression | Variable | Constant | Primitive;

/** The part of the builder that makes literals and operators. */
export class ValueBuilder {
  /** @internal */
  constructor(
    readonly program: Program,
    /** The source offset that new nodes get, which stack traces show. */
    readonly offset: number = -1,
    /** The class that `this` means. */
    readonly enclosingClass: Class | undefined = undefined,
  ) {}

  /** Makes types. */
  get types(): TypeBuilder {
    return new TypeBuilder(this.program);
  }

  /** Makes constants. */
  get constants(): ConstantBuilder {
    return new ConstantBuilder(this.program);
  }

  /**
   * Makes a node of any kind from its fields, for what no other method makes. Flags, lists and optional fields may
   * be left out.
   */
  node<K extends Exclude<Kind, "Library">>(kind: K, properties: Init<K>): Node<K> {
    return create(kind, { offset: this.offset, ...properties });
  }

  /** The expression for a value. */
  value(value: Value): Expression {
    if (value === null) return this.null();
    if (typeof value === "string") return this.string(value);
    if (typeof value === "boolean") return this.bool(value);
    if (typeof value === "bigint") return this.int(value);
    if (typeof value === "number") return Number.isSafeInteger(value) ? this.int(value) : this.double(value);
    if (value?.kind === "Variable") return this.node("VariableGet", { variable: value });
    if (Object.hasOwn(categories.Constant, value?.kind)) return this.constant(value as Constant);
    if (Object.hasOwn(categories.Expression, value?.kind)) return value as Expression;
    throw misuse(
      `A builder was given ${value?.kind ? `a ${value.kind}` : String(value)} where it needs a value.`,
      "Pass an expression, a variable, a constant, or a string, number, boolean or null.",
    );
  }

  /** The static type of a value, or `dynamic` where the kernel does not record it. */
  typeOf(value: Value): DartType {
    return staticType(this.value(value), this.types, this.enclosingClass);
  }

  /** The literal `null`. */
  null(): Node<"NullLiteral"> {
    return this.node("NullLiteral", {});
  }

  /** The literal `true` or `false`. */
  bool(value: boolean): Node<"BoolLiteral"> {
    return this.node("BoolLiteral", { value });
  }

  /** An integer literal. */
  int(value: number | bigint): Node<"IntLiteral"> {
    return this.node("IntLiteral", { value: BigInt(value) });
  }

  /** A floating-point literal, also for a whole number. */
  double(value: number): Node<"DoubleLiteral"> {
    return this.node("DoubleLiteral", { value });
  }

  /** A string literal. */
  string(value: string): Node<"StringLiteral"> {
    return this.node("StringLiteral", { value });
  }

  /** String interpolation: `b.concat("took ", elapsed, " ms")`. */
  concat(...parts: Value[]): Node<"StringConcatenation"> {
    return this.node("StringConcatenation", { parts: this.values(parts) });
  }

  /** A list literal: `<elementType>[...elements]`. */
  list(elementType: DartType, elements: readonly Value[]): Node<"ListLiteral"> {
    return this.node("ListLiteral", { elementType, elements: this.values(elements) });
  }

  /** A map literal, with an entry for each pair of key and value. */
  map(keyType: DartType, valueType: DartType, pairs: Iterable<readonly [Value, Value]>): Node<"MapLiteral"> {
    const entries = [...pairs].map(([key, value]) =>
      create("MapEntry", { key: this.value(key), value: this.value(value) }),
    );
    return this.node("MapLiteral", { keyType, valueType, entries });
  }

  /** A constant, as an expression. */
  constant(value: ConstantLike): Node<"ConstantExpression"> {
    const constant = toConstant(value);
    return this.node("ConstantExpression", { constant, type: constantType(constant, this.types) });
  }

  /** A static function or a constructor, as a value. */
  tearOff(target: MemberLike): Node<"ConstantExpression"> {
    return this.constant(this.constants.tearOff(target));
  }

  /** The symbol `#name`. */
  symbol(name: string): Node<"ConstantExpression"> {
    return this.constant(this.constants.symbol(name));
  }

  /** The expression `this`. */
  this(): Node<"ThisExpression"> {
    return this.node("ThisExpression", {});
  }

  /** A new variable. It is in scope after `b.declare(variable)`. */
  variable(name: string, type: DartType = DYNAMIC, initializer?: Value): Variable {
    return this.node("Variable", {
      name,
      type,
      isSynthesized: name === "",
      initializer: initializer === undefined ? null : this.value(initializer),
    });
  }

  /** Evaluates `value` once, and lets `body` use it any number of times. */
  let(value: Value, body: (variable: Variable) => Value): Node<"Let"> {
    const variable = this.variable("", this.typeOf(value), value);
    return this.node("Let", { variable, body: this.value(body(variable)) });
  }

  /** `!operand` */
  not(operand: Value): Node<"Not"> {
    return this.node("Not", { operand: this.value(operand) });
  }

  /** `left && right` */
  and(left: Value, right: Value): Node<"LogicalExpression"> {
    return this.node("LogicalExpression", {
      left: this.value(left),
      operator: "&&",
      right: this.value(right),
    });
  }

  /** `left || right` */
  or(left: Value, right: Value): Node<"LogicalExpression"> {
    return this.node("LogicalExpression", {
      left: this.value(left),
      operator: "||",
      right: this.value(right),
    });
  }

  /** `condition ? whenTrue : whenFalse` */
  conditional(
    condition: Value,
    whenTrue: Value,
    whenFalse: Value,
    type: DartType = DYNAMIC,
  ): Node<"ConditionalExpression"> {
    const [test, yes, no] = this.values([condition, whenTrue, whenFalse]) as [
      Expression,
      Expression,
      Expression,
    ];
    return this.node("ConditionalExpression", { condition: test, whenTrue: yes, whenFalse: no, type });
  }

  /** `left == right` */
  equals(left: Value, right: Value): Expression {
    if (right === null) return this.node("EqualsNull", { operand: this.value(left) });
    return this.node("EqualsCall", {
      left: this.value(left),
      right: this.value(right),
      functionType: this.types.function([this.types.object], this.types.bool),
      target: this.types.object.class.member("@methods", "==", null),
    });
  }

  /** `operand is type` */
  is(operand: Value, type: DartType): Node<"IsExpression"> {
    return this.node("IsExpression", { operand: this.value(operand), type });
  }

  /** `operand as type` */
  as(operand: Value, type: DartType): Node<"AsExpression"> {
    return this.node("AsExpression", { operand: this.value(operand), type });
  }

  /** `operand!` */
  notNull(operand: Value): Node<"NullCheck"> {
    return this.node("NullCheck", { operand: this.value(operand) });
  }

  /** `throw operand` */
  throw(operand: Value): Node<"Throw"> {
    return this.node("Throw", { operand: this.value(operand) });
  }

  /** `rethrow`, for use inside a catch clause. */
  rethrow(): Node<"Rethrow"> {
    return this.node("Rethrow", {});
  }

  /** `await operand` */
  await(operand: Value): Node<"AwaitExpression"> {
    return this.node("AwaitExpression", { operand: this.value(operand) });
  }

  /** @internal */
  protected values(values: readonly Value[]): Expression[] {
    return values.map((value) => this.value(value));
  }

  /** @internal */
  protected boundOf(value: Value): DartType {
    return upperBound(this.typeOf(value));
  }
}
