import { create } from "../builders/create.ts";
import type { DartType, Expression, Node } from "../schema/nodes.ts";
import { childSlots } from "../traverse/children.ts";

export const checkedCast = (operand: Expression, type: DartType): Node<"AsExpression"> =>
  create("AsExpression", { offset: operand.offset, isTypeError: true, operand, type: castable(type) });

/** The VM cannot test for `T & int`, so such a value is tested for `int`. */
const castable = (type: DartType): DartType => (type.kind === "IntersectionType" ? type.right : type);

export function replaceChild(parent: Node, child: Node, replacement: Node): void {
  const holder = parent as unknown as Record<string, unknown>;
  for (const { key } of childSlots.get(parent.kind) ?? []) {
    const held = holder[key];
    if (held === child) holder[key] = replacement;
    else if (Array.isArray(held) && held.includes(child)) held[held.indexOf(child)] = replacement;
  }
}
