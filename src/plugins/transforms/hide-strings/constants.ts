import type { Builder, Constant, DartType, Expression, Node } from "../../../kernel/index.ts";
import { constantKey, constantParts } from "../../../kernel/index.ts";
import type { Runtime } from "./runtime.ts";

type Collection = Node<"ListConstant" | "SetConstant" | "MapConstant">;

const isCollection = (constant: Constant): constant is Collection =>
  constant.kind === "ListConstant" || constant.kind === "SetConstant" || constant.kind === "MapConstant";

const held = new WeakMap<Constant, readonly string[]>();

/** The texts in a constant, however deep. An enum value's own name is no literal. */
export function textsIn(constant: Constant): readonly string[] {
  if (constant.kind === "StringConstant") return constant.value ? [constant.value] : [];
  let texts = held.get(constant);
  if (!texts) {
    const parts =
      constant.kind === "InstanceConstant"
        ? constant.fields.flatMap(({ field, value }) =>
            String(field) === "dart:core#_Enum._name" ? [] : value,
          )
        : constantParts(constant);
    texts = [...new Set(parts.flatMap(textsIn))];
    held.set(constant, texts);
  }
  return texts;
}

/** Decides which parts of constants can be made at run time, and makes them. */
export class Rebuilder {
  /**
   * @param isWanted Whether a text is to be hidden.
   * @param pinned The keys of the collections that stay constant somewhere, and so must everywhere: `==` on a
   * collection compares identity.
   */
  constructor(
    readonly isWanted: (text: string) => boolean,
    readonly pinned: ReadonlySet<string>,
  ) {}

  /** Whether an expression will take the constant's place. */
  rebuilds(constant: Constant): boolean {
    return (
      this.#hasLooseText(constant) && !(isCollection(constant) && this.pinned.has(constantKey(constant)))
    );
  }

  /** The parts of a constant that stay constants, and hold text. */
  leftOf(constant: Constant): Constant[] {
    if (textsIn(constant).length === 0) return [];
    return this.rebuilds(constant)
      ? [...new Set(constantParts(constant).flatMap((part) => this.leftOf(part)))]
      : [constant];
  }

  build(constant: Constant, runtime: Runtime, b: Builder): Expression {
    if (!this.rebuilds(constant)) return b.constant(constant);
    const part = (inner: Constant): Expression => this.build(inner, runtime, b);
    const frozen = (name: string, types: readonly DartType[], source: Expression): Expression => {
      const made = b.call(`dart:core#${name}.unmodifiable`, [source], { types });
      return runtime.once(constantKey(constant), b.typeOf(constant), made, b);
    };
    switch (constant.kind) {
      case "StringConstant":
        return runtime.string(constant.value, b);
      case "ListConstant":
      case "SetConstant": {
        const { kind, elementType, elements } = constant;
        return frozen(
          kind === "ListConstant" ? "List" : "Set",
          [elementType],
          b.list(elementType, elements.map(part)),
        );
      }
      case "MapConstant": {
        const { keyType, valueType, entries } = constant;
        const pairs = entries.map(({ key, value }) => [part(key), part(value)] as const);
        return frozen("Map", [keyType, valueType], b.map(keyType, valueType, pairs));
      }
      case "RecordConstant": {
        const named = constant.named.map(({ name, value }) =>
          b.node("NamedExpression", { name, value: part(value) }),
        );
        return b.node("RecordLiteral", {
          positional: constant.positional.map(part),
          named,
          recordType: constant.recordType,
        });
      }
      default:
        return b.constant(constant);
    }
  }

  /** Whether a wanted text is in it, and not inside an object. */
  #hasLooseText(constant: Constant): boolean {
    if (constant.kind === "InstanceConstant" || !textsIn(constant).some(this.isWanted)) return false;
    return (
      constant.kind === "StringConstant" || constantParts(constant).some((part) => this.#hasLooseText(part))
    );
  }
}

/** Adds the keys of the collections with text that are in a constant, or are it. */
export function pin(constant: Constant, keys: Set<string>, seen: Set<Constant> = new Set()): void {
  if (seen.has(constant) || textsIn(constant).length === 0) return;
  seen.add(constant);
  if (isCollection(constant)) keys.add(constantKey(constant));
  for (const part of constantParts(constant)) pin(part, keys, seen);
}
