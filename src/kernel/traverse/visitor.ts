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

/** Where the visited node is. It is one object that moves with the walk: read it, do not keep it. */
export interface Context {
  readonly library: Library | undefined;
  readonly class: Class | undefined;
  readonly member: Member | undefined;
  /** The innermost function: a closure, or else the member's. */
  readonly function: FunctionNode | undefined;
  readonly parent: Node | undefined;
  /** From the node that the walk began at down to the parent. */
  readonly ancestors: readonly Node[];
  /** The URI of the file that the node's offset is in. */
  readonly fileUri: string | undefined;
  /** Where the node is in the source, or a statement starts; for one that has no place, where the nearest around it is. */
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
