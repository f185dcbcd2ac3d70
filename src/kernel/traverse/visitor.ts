import type { Builder } from "../builders/builder.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Library } from "../model/library.ts";
import type { Location } from "../model/source.ts";
import type {
  Constant,
  DartType,
  Expression,
  Initializer,
  Member,
  Node,
  NodeNamed,
  Statement,
} from "../schema/nodes.ts";
import type { Category, Kind } from "../schema/schema.ts";

/**
 * A handler's third argument, which says where the visited node is. The object changes as the walk goes on, so do
 * not keep it.
 */
export interface Context {
  /** The library that the node is in. */
  readonly library: Library | undefined;
  /** The class that the node is in. */
  readonly class: Class | undefined;
  /** The field, constructor or procedure that the node is in. */
  readonly member: Member | undefined;
  /** The innermost function around the node: a closure, or else the member's own function. */
  readonly function: FunctionNode | undefined;
  /** The node that holds this one. */
  readonly parent: Node | undefined;
  /** The nodes around this one, from the node where the walk began down to the parent. */
  readonly ancestors: readonly Node[];
  /** The URI of the file that the node's offset is in. */
  readonly fileUri: string | undefined;
  /**
   * The node's place in the source. For a statement, that is its start. A node without a place gets that of the
   * nearest node around it.
   */
  readonly location: Location | undefined;
}

/** What may take the place of `N`. */
type Substitute<N> = N extends Expression
  ? Expression
  : N extends Statement
    ? Statement
    : N extends Initializer
      ? Initializer
      : N extends DartType
        ? DartType
        : N extends Constant
          ? Constant
          : N;

// biome-ignore lint/suspicious/noConfusingVoidType: a handler that only looks need not return anything.
type Handler<N, Result> = (node: N, b: Builder, context: Context) => Result | undefined | void;

/** A function runs after the node's children. `enter` runs before them, and skips the node by returning false. */
type Handlers<N, Result> = Handler<N, Result> | { enter?: Handler<N, boolean>; exit?: Handler<N, Result> };

/**
 * Handlers by kind or category. One returns nothing or its node to keep it, another node to replace it,
 * several to insert, or `[]` to remove it. What it returns is not visited.
 */
export type Visitor = {
  readonly [Name in Kind | Category]?: Handlers<
    NodeNamed<Name>,
    Substitute<NodeNamed<Name>> | readonly Substitute<NodeNamed<Name>>[]
  >;
};

/** A visitor that only looks. */
export type Inspector = { readonly [Name in Kind | Category]?: Handlers<NodeNamed<Name>, unknown> };
