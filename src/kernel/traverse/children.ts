import type { Field } from "../schema/fields.ts";
import { isValueKind, type Kind, kinds, kindsOf, schema } from "../schema/schema.ts";

/** A property that holds nested nodes. */
export interface ChildSlot {
  readonly key: string;
  /** The kind or category of what it holds. */
  readonly holds: string;
  readonly isOptional: boolean;
  /** The tree of a declaration, or the types or constants that hang from it. */
  readonly layer: "tree" | "types" | "constants";
}

function slotOf(key: string, field: Field, isOptional = false): ChildSlot | undefined {
  if ("item" in field) return slotOf(key, field.item, isOptional || field.is === "optional");
  if (field.is === "leaf" && field.codec === "constant")
    return { key, holds: "Constant", isOptional, layer: "constants" };
  if (field.is !== "child") return undefined;
  return { key, holds: field.name, isOptional, layer: layerOf(kindsOf(field.name)[0] as Kind) };
}

export function layerOf(kind: Kind): ChildSlot["layer"] {
  if (!isValueKind(kind)) return "tree";
  return kind.includes("Constant") ? "constants" : "types";
}

/** For each kind, where its children are, in the order of the file. */
export const childSlots: ReadonlyMap<string, readonly ChildSlot[]> = new Map(
  kinds.map((kind) => [
    kind,
    Object.entries(schema[kind].fields).flatMap(([key, field]) => slotOf(key, field) ?? []),
  ]),
);
