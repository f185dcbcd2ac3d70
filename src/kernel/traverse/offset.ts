import type { FunctionNode } from "../model/function.ts";
import type { Node } from "../schema/nodes.ts";
import { categories, MAX_DEPTH } from "../schema/schema.ts";
import { childSlots } from "./children.ts";

const isStatement = ({ kind }: Node): boolean => Object.hasOwn(categories.Statement, kind);

/** For each kind, the properties that hold code of the same file that is written in place. */
const codeSlots = new Map(
  [...childSlots].map(([kind, slots]) => [
    kind,
    kind === "FileUriExpression" || kind === "FunctionNode"
      ? []
      : slots.filter(({ layer, key }) => layer === "tree" && key !== "annotations").map(({ key }) => key),
  ]),
);

function ownOffset(node: Node): number {
  if (node.kind === "AssertStatement") return node.startOffset;
  return "offset" in node && !node.kind.startsWith("FileUri") ? node.offset : -1;
}

/**
 * Where a node is in its file, or -1. Some statements store no offset, and that of a call is at its method's name,
 * which may be lines below its receiver. Such a statement starts where the first of its leading nodes is.
 */
export function offsetOf(node: Node): number {
  if ("offset" in node && (node.offset >= 0 || !isStatement(node))) return node.offset;
  if (!isStatement(node)) return -1;
  let first = -1;
  let next: Node | undefined = node;
  for (let depth = 0; next && depth < MAX_DEPTH; depth++) {
    const offset = ownOffset(next);
    if (offset >= 0 && (first < 0 || offset < first)) first = offset;
    next = firstChild(next);
  }
  return first;
}

/** The first and last offsets of a function and of all the code in its body. */
export function spanOf({
  body,
  offset,
  endOffset,
}: FunctionNode): Pick<FunctionNode, "offset" | "endOffset"> {
  const nodes = new Set<Node>(body ? [body] : []);
  for (const node of nodes) {
    for (const at of [ownOffset(node), "endOffset" in node ? node.endOffset : -1]) {
      if (at >= 0 && (offset < 0 || at < offset)) offset = at;
      if (at > endOffset) endOffset = at;
    }
    for (const key of codeSlots.get(node.kind) ?? []) {
      // Something that is no node is left for the verifier, which explains it.
      for (const child of [Reflect.get(node, key)].flat()) if (child?.kind) nodes.add(child);
    }
  }
  return { offset, endOffset };
}

function firstChild(node: Node): Node | undefined {
  for (const key of codeSlots.get(node.kind) ?? []) {
    const value = (node as unknown as Record<string, Node | Node[] | null>)[key];
    const child = Array.isArray(value) ? value[0] : value;
    if (child) return child;
  }
  return undefined;
}
