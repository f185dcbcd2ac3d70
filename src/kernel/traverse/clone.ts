import { misuse, tooDeep } from "../errors.ts";
import { FunctionNode } from "../model/function.ts";
import type { DartType, Node, TypeParameter } from "../schema/nodes.ts";
import { MAX_DEPTH, schema } from "../schema/schema.ts";
import { type ChildSlot, childSlots } from "./children.ts";

type Holder = Record<string, unknown>;

/** The properties by which a node refers to a declaration that it does not hold. */
const USES = ["variable", "target", "parameter"];

/**
 * A deep copy. What the node declares is declared anew, and used in the copy in place of the original;
 * what it uses from outside stays the same, but for the type parameters in `types`.
 */
export function clone<N extends Node>(root: N, types?: ReadonlyMap<TypeParameter, DartType>): N {
  if ("reference" in root) {
    throw misuse(
      `${root.reference} has a name, so it cannot be copied.`,
      "Add a member, and copy the function of this one.",
    );
  }
  const copies = new Map<unknown, Holder>();
  const shell = (node: Node): Holder => {
    const copy = (node.kind === "FunctionNode" ? new FunctionNode() : {}) as unknown as Holder;
    copies.set(node, copy);
    return copy;
  };

  /** Copies the node's own properties, and gives its slots that hold nodes to copy. */
  function copyProperties(node: Node, copy: Holder): readonly ChildSlot[] {
    const { metadata: _, ...properties } = node as unknown as Holder;
    Object.assign(copy, properties);
    for (const key of USES) if (copies.has(copy[key])) copy[key] = copies.get(copy[key]);
    return childSlots.get(node.kind) ?? [];
  }

  /** Type parameters and switch cases can refer to later ones, so all of a list exist before one is filled. */
  function shellsFor({ kind }: Node, key: string, items: readonly Node[]): Holder[] {
    const field = schema[kind].fields[key];
    return field?.is === "list" && field.declares ? items.map(shell) : [];
  }

  // This recurs once for each level. Index loops keep its stack frame small.
  function copyOf(node: Node, depth: number, given?: Holder): Node {
    if (depth > MAX_DEPTH) throw tooDeep("A copied node");
    const substitute = node.kind === "TypeParameterType" && types?.get(node.parameter);
    if (substitute) return node.nullability === "nullable" ? nullable(substitute) : substitute;
    const copy = given ?? shell(node);
    const slots = copyProperties(node, copy);
    for (let slot = 0; slot < slots.length; slot++) {
      const { key, holds } = slots[slot] as ChildSlot;
      const value = (node as unknown as Holder)[key] as Node | Node[] | null;
      if (holds === "Constant" || !value) continue;
      if (!Array.isArray(value)) {
        copy[key] = copyOf(value, depth + 1);
        continue;
      }
      const shells = shellsFor(node, key, value);
      const items: Node[] = [];
      for (let index = 0; index < value.length; index++)
        items.push(copyOf(value[index] as Node, depth + 1, shells[index]));
      copy[key] = items;
    }
    return copy as unknown as Node;
  }

  return copyOf(root, 0) as N;
}

/** `type?` */
export function nullable(type: DartType): DartType {
  if (type.kind === "NeverType") return { kind: "NullType" };
  if (type.kind === "IntersectionType") return nullable(type.left);
  if (type.kind === "ExtensionType")
    return { ...type, nullability: "nullable", erasure: nullable(type.erasure) };
  return "nullability" in type ? { ...type, nullability: "nullable" } : type;
}
