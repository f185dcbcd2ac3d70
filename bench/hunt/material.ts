import type {
  Builder,
  Class,
  Constant,
  DartType,
  Expression,
  Library,
  Member,
  Node,
  Statement,
} from "../../src/kernel/index.ts";
import { kinds, kindsOf } from "../../src/kernel/schema/schema.ts";
import type { Random } from "./random.ts";

/** A node, and where a walk met it. */
export interface Spot<N extends Node = Node> {
  readonly node: N;
  readonly b: Builder;
  readonly member: Member | undefined;
  readonly class: Class | undefined;
  readonly ancestors: readonly Node[];
}

/** The nodes of one library, and random nodes made from them. */
export class Material {
  readonly spots: Spot[] = [];

  constructor(
    readonly library: Library,
    readonly random: Random,
  ) {
    const note = (node: Node, b: Builder, at: Omit<Spot, "node" | "b">): number =>
      this.spots.push({ node, b, member: at.member, class: at.class, ancestors: [...at.ancestors] });
    library.visit(Object.fromEntries(kinds.map((kind) => [kind, note])));
  }

  /** One of a kind or category, from the member of `near` if that is given. */
  spot<N extends Node>(name: string, near?: Spot): Spot<N> {
    const wanted: string[] = kindsOf(name);
    const found = this.spots.filter(
      ({ node, member }) => wanted.includes(node.kind) && (!near || member === near.member),
    );
    return this.random.pick(found) as Spot<N>;
  }

  type(near: Spot): DartType {
    const { types } = near.b;
    return this.random.any(
      () => this.random.pick([types.int, types.double, types.string, types.bool, types.object]),
      () => this.random.pick([types.dynamic, types.void, types.never, types.null, types.list(types.dynamic)]),
      () => this.spot<DartType>("DartType").node,
      () => this.spot<DartType>("DartType", near).node,
      () => types.nullable(this.spot<DartType>("DartType", near).node),
    );
  }

  constant({ b }: Spot): Constant {
    return this.random.any(
      () => b.constants.of(this.random.pick([null, 0, 7, 2.5, "text", true])),
      () => this.spot<Constant>("Constant").node,
    );
  }

  value(near: Spot): Expression {
    const { b } = near;
    return this.random.any(
      () => b.value(this.random.pick([null, 0, -3, 2n ** 62n, 2.5, "text", true, false])),
      () => b.clone(this.spot<Expression>("Expression", near).node),
      () => b.clone(this.spot<Expression>("Expression", near).node),
      () => b.get(this.spot<Node<"Variable">>("Variable", near).node),
      () => b.constant(this.constant(near)),
      () =>
        this.random.any<Expression>(
          () => b.this(),
          () => b.list(this.type(near), [this.value(near)]),
          () => b.throw(this.value(near)),
          () => b.get(this.spot<Member>("Member").node),
          () => b.call(this.spot<Member>("Member").node, [this.value(near)].slice(this.random.below(2))),
          () => b.closure({ parameters: { x: this.type(near) }, body: () => this.value(near) }),
          () => this.untyped(b, this.value(near)),
        ),
    );
  }

  /** The same value, as the result of a dynamic call. */
  untyped(b: Builder, value: Expression): Expression {
    return b.property(b.as(b.list(b.types.dynamic, [value]), b.types.dynamic), "first");
  }

  statement(near: Spot): Statement {
    const { b } = near;
    return this.random.any<Statement>(
      () => b.return(),
      () => b.return(this.value(near)),
      () => b.yield(this.value(near)),
      () => b.break(this.spot<Node<"LabeledStatement">>("LabeledStatement", near).node),
      () => b.statement(b.set(this.spot<Node<"Variable">>("Variable", near).node, this.value(near))),
      () =>
        b.statement(
          this.random.any<Expression>(
            () => b.rethrow(),
            () => b.await(this.value(near)),
          ),
        ),
      () => b.clone(this.spot<Statement>("Statement", near).node),
      () => b.clone(this.spot<Statement>("Statement").node),
      () => this.guarded(near, b.statement(b.throw("thrown"))),
      () => this.guarded(near, this.statement(near)),
    );
  }

  /** The statement inside some other. */
  guarded(near: Spot, inner: Statement): Statement {
    const { b } = near;
    const maybe = (): Expression => b.call("package:hunt/support.dart#tick");
    return this.random.any<Statement>(
      () => b.tryCatch(inner, () => []),
      () => b.tryCatch(inner, () => this.statement(near), this.type(near)),
      () => b.tryFinally(inner, maybe()),
      () => b.tryFinally(inner, this.statement(near)),
      () =>
        b.if(
          this.random.any(maybe, () => b.not(maybe())),
          inner,
        ),
      () => b.labeled((end) => b.while(maybe(), [inner, b.break(end)])),
      () => b.forIn(b.list(b.types.int, [1, 2]), () => inner),
      () => b.statement(b.callValue(b.closure({ body: () => [inner] }))),
    );
  }
}
