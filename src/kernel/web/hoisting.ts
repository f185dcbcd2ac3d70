/**
 * dart2wasm makes a state machine of an `async` or `sync*` function, with a new state after each `await`, `yield` and
 * `try`. It can leave a state only between statements, so none of those may be inside an expression.
 */
import type { Builder } from "../builders/builder.ts";
import type { Library } from "../model/library.ts";
import type { DartType, Expression, Node, Statement, Variable } from "../schema/nodes.ts";
import { categories } from "../schema/schema.ts";
import { childSlots } from "../traverse/children.ts";
import type { Context } from "../traverse/visitor.ts";

/** A place that holds an expression. */
type Slot = readonly [holder: Record<string | number, Expression>, key: string | number];

export function hoistSuspensions(library: Library): void {
  /** The nodes that are or hold one of those three, outside any closure of their own. */
  const suspending = new Set<Node>();
  function mark(node: Node, _: unknown, { function: within, ancestors }: Context): void {
    if (!within || within.asyncMarker === "sync") return;
    for (const each of [...ancestors.slice(ancestors.lastIndexOf(within) + 1), node]) suspending.add(each);
  }
  library.visit({ AwaitExpression: mark, YieldStatement: mark, TryCatch: mark, TryFinally: mark });
  if (suspending.size === 0) return;

  library.transform({
    Statement(statement, b) {
      if (!suspending.has(statement) || isPlainAwait(statement, suspending)) return undefined;
      const hoister = new Hoister(suspending, b);
      hoister.operandsOf(statement);
      return hoister.statements.length > 0 ? [...hoister.statements, statement] : undefined;
    },
  });
}

/** `variable = await future;` is the one form that dart2wasm takes. */
function isPlainAwait(statement: Statement, suspending: ReadonlySet<Node>): boolean {
  if (statement.kind !== "ExpressionStatement" || statement.expression.kind !== "VariableSet") return false;
  const { value } = statement.expression;
  return value.kind === "AwaitExpression" && !suspending.has(value.operand);
}

/** The expressions that a node evaluates itself, in order. */
function slotsOf(node: Node): Slot[] {
  return (childSlots.get(node.kind) ?? []).flatMap(({ key, layer, holds }): Slot[] => {
    const held: Node | Node[] | null = Reflect.get(node, key);
    if (!held || layer !== "tree" || key === "annotations") return [];
    if (holds !== "Expression")
      return [held]
        .flat()
        .flatMap((part) => (Object.hasOwn(categories.Statement, part.kind) ? [] : slotsOf(part)));
    return Array.isArray(held) ? held.map((_, index) => [held as never, index]) : [[node as never, key]];
  });
}

class Hoister {
  /** What must run first. */
  readonly statements: Statement[] = [];

  constructor(
    private readonly suspending: ReadonlySet<Node>,
    private readonly b: Builder,
  ) {}

  /** The operands before the last that suspends are evaluated ahead too, which keeps their order. */
  operandsOf(node: Node): void {
    const slots = slotsOf(node);
    const last = slots.findLastIndex(([holder, key]) => this.suspending.has(holder[key] as Expression));
    for (const [index, [holder, key]] of slots.slice(0, last + 1).entries()) {
      const value = this.#hoist(holder[key] as Expression);
      const isFixed = /^(This|Constant)Expression$/.test(value.kind);
      holder[key] = index === last || isFixed ? value : this.#store(value);
    }
  }

  /** Gives an expression that does not suspend, and has the same value after `statements`. */
  #hoist(node: Expression): Expression {
    if (!this.suspending.has(node)) return node;
    const { b } = this;
    switch (node.kind) {
      case "BlockExpression":
        this.statements.push(...node.statements);
        return this.#hoist(node.value);
      case "Let":
        this.operandsOf(node.variable);
        this.statements.push(b.declare(node.variable));
        return this.#hoist(node.body);
      case "ConditionalExpression":
        return this.#choose(node.condition, node.whenTrue, node.whenFalse, b.typeOf(node));
      case "LogicalExpression":
        return node.operator === "&&"
          ? this.#choose(node.left, node.right, b.bool(false), b.types.bool)
          : this.#choose(node.left, b.bool(true), node.right, b.types.bool);
      default:
        this.operandsOf(node);
        return node.kind === "AwaitExpression" ? this.#store(node) : node;
    }
  }

  #choose(condition: Expression, whenTrue: Expression, whenFalse: Expression, type: DartType): Expression {
    const { b } = this;
    const test = this.#hoist(condition);
    const result = this.#declare(type);
    const branch = (value: Expression): Statement[] => {
      const inner = new Hoister(this.suspending, b);
      const assignment = b.statement(b.set(result, inner.#hoist(value)));
      return [...inner.statements, assignment];
    };
    this.statements.push(b.if(test, branch(whenTrue), branch(whenFalse)));
    return b.get(result);
  }

  #store(value: Expression): Expression {
    const { b } = this;
    const variable = this.#declare(b.typeOf(value));
    this.statements.push(b.statement(b.set(variable, value)));
    return b.get(variable);
  }

  #declare(type: DartType): Variable {
    const variable = this.b.variable("", type.kind === "IntersectionType" ? type.right : type);
    this.statements.push(this.b.declare(variable));
    return variable;
  }
}
