import type { Constant, Node } from "../schema/nodes.ts";

type Part = Readonly<Record<string, unknown>>;

/** Whether Dart would call the two `identical`. Equal constants of different components are different objects. */
export function constantsEqual(a: Constant, b: Constant): boolean {
  // Constants share their parts, and type parameters refer to themselves: compare each pair once.
  const assumed = new Map<unknown, Set<unknown>>();
  const equal = (left: unknown, right: unknown): boolean => {
    if (Object.is(left, right)) return true;
    if (typeof left !== "object" || typeof right !== "object" || !left || !right) return false;
    const [x, y] = [left as Part, right as Part];
    if (x.kind === "Reference" || x.kind !== y.kind || x.length !== y.length) return false;
    if (assumed.get(x)?.has(y)) return true;
    assumed.set(x, (assumed.get(x) ?? new Set()).add(y));
    if (x.kind !== "InstanceConstant") return Object.keys(x).every((key) => equal(x[key], y[key]));
    const [first, second] = [left, right] as [Node<"InstanceConstant">, Node<"InstanceConstant">];
    return (
      first.class === second.class &&
      equal(first.types, second.types) &&
      first.fields.length === second.fields.length &&
      first.fields.every(({ field, value }) =>
        equal(value, second.fields.find((other) => other.field === field)?.value),
      )
    );
  };
  return equal(a, b);
}

/**
 * A constant as JavaScript data, for reading an annotation. An int is a number if that is exact and else a
 * bigint; lists and sets are arrays; an instance is an object of its fields. Other kinds come back as they are.
 */
export function constantValue(constant: Constant): unknown {
  const done = new Map<Constant, unknown>();
  const value = (part: Constant): unknown => {
    if (!done.has(part)) done.set(part, convert(part));
    return done.get(part);
  };
  const convert = (part: Constant): unknown => {
    switch (part.kind) {
      case "NullConstant":
        return null;
      case "BoolConstant":
      case "DoubleConstant":
      case "StringConstant":
        return part.value;
      case "IntConstant":
        return Number.isSafeInteger(Number(part.value)) ? Number(part.value) : part.value;
      case "ListConstant":
      case "SetConstant":
        return part.elements.map(value);
      case "MapConstant":
        return new Map(part.entries.map((entry) => [value(entry.key), value(entry.value)]));
      case "InstanceConstant":
        return Object.fromEntries(part.fields.map((entry) => [entry.field.name, value(entry.value)]));
      default:
        return part;
    }
  };
  return value(constant);
}
