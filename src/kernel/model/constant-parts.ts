/** Constants as trees of other constants. */
import { createHash } from "node:crypto";
import type { Constant } from "../schema/nodes.ts";

/** The constants that a constant holds directly. */
export function constantParts(constant: Constant): Constant[] {
  const parts: Constant[] = [];
  mapConstantParts(constant, (part) => {
    parts.push(part);
    return part;
  });
  return parts;
}

/** The constant with `change` applied to those that it holds; the same object if none changed. */
export function mapConstantParts(constant: Constant, change: (part: Constant) => Constant): Constant {
  let isChanged = false;
  const next = (part: Constant): Constant => {
    const changed = change(part);
    isChanged ||= changed !== part;
    return changed;
  };
  const inside = <Entry extends { value: Constant }>(entry: Entry): Entry => ({
    ...entry,
    value: next(entry.value),
  });
  const copy = ((): Constant => {
    switch (constant.kind) {
      case "InstanceConstant":
        return { ...constant, fields: constant.fields.map(inside) };
      case "ListConstant":
      case "SetConstant":
        return { ...constant, elements: constant.elements.map(next) };
      case "MapConstant":
        return {
          ...constant,
          entries: constant.entries.map((entry) => inside({ ...entry, key: next(entry.key) })),
        };
      case "RecordConstant":
        return { ...constant, positional: constant.positional.map(next), named: constant.named.map(inside) };
      default:
        return constant;
    }
  })();
  return isChanged ? copy : constant;
}

const keys = new WeakMap<object, string>();

/** A short text that is the same for constants that Dart calls identical, in any library and any build. */
export function constantKey(constant: Constant): string {
  let key = keys.get(constant);
  if (key === undefined) {
    const typeParameters: unknown[] = [];
    const plain = (name: string, value: unknown): unknown => {
      if (typeof value === "bigint") return String(value);
      if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value);
      const kind = (value as { kind?: string } | null)?.kind;
      if (kind === "Reference") return String(value);
      if (kind?.endsWith("Constant") && kind !== "NamedConstant" && value !== constant)
        return constantKey(value as Constant);
      if (name === "fields")
        return (value as { field: unknown }[]).toSorted((a, b) =>
          String(a.field) < String(b.field) ? -1 : 1,
        );
      if (kind !== "TypeParameter") return value;
      // A type parameter may be in its own bound.
      if (typeParameters.includes(value)) return typeParameters.indexOf(value);
      typeParameters.push(value);
      return [(value as { bound: unknown }).bound];
    };
    key = createHash("sha256").update(JSON.stringify(constant, plain)).digest("base64url").slice(0, 22);
    keys.set(constant, key);
  }
  return key;
}
