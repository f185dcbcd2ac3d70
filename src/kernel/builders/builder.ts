import type { Class } from "../model/class.ts";
import { DYNAMIC } from "../model/type-algebra.ts";
import type { DartType, Expression, Node, Statement, Variable } from "../schema/nodes.ts";
import { categories } from "../schema/schema.ts";
import { clone } from "../traverse/clone.ts";
import { spanOf } from "../traverse/offset.ts";
import type { Inspector, Visitor } from "../traverse/visitor.ts";
import { walk } from "../traverse/walk.ts";
import { CallBuilder } from "./calls.ts";
import { buildFunction, type FunctionSpec } from "./functions.ts";
import type { Value } from "./values.ts";

/** One statement or several. An expression among them is evaluated for its effect. */
export type Body = Statement | Expression | readonly (Statement | Expression)[];

/** Makes nodes, and only in the forms that the VM and the AOT compiler accept. By custom it is called `b`. */
export class Builder extends CallBuilder {
  /**
   * A builder whose nodes get the source position of `node`. If `node` is a member or a class, the builder also
   * knows the type of `this`.
   */
  at(node: Node): Builder {
    const owner =
      node.kind === "Class" ? node : "enclosingClass" in node ? node.enclosingClass : this.enclosingClass;
    return this.placed("offset" in node ? node.offset : this.offset, owner);
  }

  /** @internal */
  placed(offset: number, enclosingClass: Class | undefined): Builder {
    return new Builder(this.program, offset, enclosingClass);
  }

  /** A deep copy that declares its own variables and labels. */
  clone<N extends Node>(node: N): N {
    return clone(node);
  }

  /** Like `Library.transform`, for any node. Returns what should stand in its place. */
  transform<N extends Node>(node: N, visitor: Visitor): N {
    const result = [walk(this, node, visitor, true)].flat();
    return (result.length === 1 ? result[0] : this.block(result as Statement[])) as N;
  }

  /** Like `Library.visit`, for any node. */
  visit(node: Node, visitor: Inspector): void {
    walk(this, node, visitor as Visitor, false);
  }

  /** An anonymous function. */
  closure<const Name extends string = never>(spec: FunctionSpec<Name>): Node<"FunctionExpression"> {
    const node = buildFunction(this, spec);
    // The VM reports coverage and sets breakpoints only between a function's first and last offsets.
    Object.assign(node, spanOf(node));
    return this.node("FunctionExpression", { function: node });
  }

  /** An expression that runs the statements of `body`, and then gives `value`. */
  blockExpression(body: Body, value: Value): Node<"BlockExpression"> {
    return this.node("BlockExpression", { statements: this.#statements(body), value: this.value(value) });
  }

  /** Turns an expression into a statement. A statement is returned as it is. */
  statement(node: Statement | Expression): Statement {
    if (Object.hasOwn(categories.Statement, node?.kind)) return node as Statement;
    return this.node("ExpressionStatement", { expression: this.value(node as Expression) });
  }

  /** Statements in braces. */
  block(body: Body): Node<"Block"> {
    return this.node("Block", { endOffset: this.offset, statements: this.#statements(body) });
  }

  /** The statement that declares a variable from `b.variable`. */
  declare(variable: Variable): Node<"VariableDeclaration"> {
    return this.node("VariableDeclaration", { variable });
  }

  /** `return value;` */
  return(value?: Value): Node<"ReturnStatement"> {
    return this.node("ReturnStatement", { value: value === undefined ? null : this.value(value) });
  }

  /** `yield value;` */
  yield(value: Value): Node<"YieldStatement"> {
    return this.node("YieldStatement", { value: this.value(value) });
  }

  /** `if (condition) whenTrue else whenFalse` */
  if(condition: Value, whenTrue: Body, whenFalse?: Body): Node<"IfStatement"> {
    return this.node("IfStatement", {
      condition: this.value(condition),
      whenTrue: this.block(whenTrue),
      whenFalse: whenFalse ? this.block(whenFalse) : { kind: "EmptyStatement" },
    });
  }

  /** `while (condition) body` */
  while(condition: Value, body: Body): Node<"WhileStatement"> {
    return this.node("WhileStatement", { condition: this.value(condition), body: this.block(body) });
  }

  /** `for (final item in iterable)`, as the loop over an iterator that the VM needs. */
  forIn(iterable: Value, body: (item: Variable) => Body): Statement {
    const getIterator = this.property(iterable, "iterator");
    const iterator = this.variable("", this.typeOf(getIterator), getIterator);
    const current = this.property(iterator, "current");
    const item = this.variable("", this.typeOf(current), current);
    const moved = this.invoke(iterator, "moveNext");
    const condition = moved.kind === "DynamicInvocation" ? this.as(moved, this.types.bool) : moved;
    return this.block([
      this.declare(iterator),
      this.while(condition, [this.declare(item), this.block(body(item))]),
    ]);
  }

  /** A statement that `b.break(label)` leaves. */
  labeled(body: (label: Node<"LabeledStatement">) => Body): Node<"LabeledStatement"> {
    const label = this.node("LabeledStatement", { body: { kind: "EmptyStatement" } });
    label.body = this.block(body(label));
    return label;
  }

  /** Leaves a statement that `b.labeled` made. */
  break(target: Node<"LabeledStatement">): Node<"BreakStatement"> {
    return this.node("BreakStatement", { target });
  }

  /** `try body catch (error, stackTrace) handler`. With `on`, it catches only errors of that type. */
  tryCatch(
    body: Body,
    handler: (error: Variable, stackTrace: Variable) => Body,
    on?: DartType,
  ): Node<"TryCatch"> {
    const exception = this.variable("", on ?? this.types.object);
    const stackTrace = this.variable("", this.types.platform("dart:core", "StackTrace"));
    const clause = this.node("Catch", {
      guard: on ?? DYNAMIC,
      exception,
      stackTrace,
      body: this.block(handler(exception, stackTrace)),
    });
    return this.node("TryCatch", { body: this.block(body), catches: [clause] });
  }

  /** `try body finally finalizer` */
  tryFinally(body: Body, finalizer: Body): Node<"TryFinally"> {
    return this.node("TryFinally", { body: this.block(body), finalizer: this.block(finalizer) });
  }

  #statements(body: Body): Statement[] {
    return [body].flat().map((node) => this.statement(node));
  }
}
