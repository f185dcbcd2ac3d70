import type {
  Builder,
  Constant,
  DartType,
  Expression,
  Library,
  Node,
  Reference,
} from "../../../kernel/index.ts";
import { constantParts } from "../../../kernel/index.ts";
import { parameterOf } from "../track-creation/marker.ts";
import type { Runtime } from "./runtime.ts";

/** A string inside a constant. */
export interface Held {
  readonly text: string;
  /** The class of the outermost const object around it. */
  readonly holder?: string | undefined;
  /** Whether the SDK or a tool put it there: an enum value's name, a native symbol, or a widget's location. */
  readonly isGenerated?: boolean | undefined;
  /**
   * Set if a list, set or map holds it.
   * - `outer`: that collection is the whole constant.
   * - `inner`: it is a part of the constant.
   * - `key`: it is a key of a map or an element of a set.
   */
  readonly collection?: "outer" | "inner" | "key" | undefined;
}

const held = new WeakMap<Constant, readonly Held[]>();

/** The strings in a constant, however deep. The empty one has nothing to hide. */
export function stringsIn(constant: Constant): readonly Held[] {
  if (constant.kind === "StringConstant") return constant.value ? [{ text: constant.value }] : [];
  let strings = held.get(constant);
  if (!strings) {
    const all = constant.kind === "InstanceConstant" ? inObject(constant) : inParts(constant);
    // Constants share their parts, so without this the lists could grow exponentially.
    const keyOf = (it: Held): string => `${it.holder} ${it.isGenerated} ${it.collection} ${it.text}`;
    strings = [...new Map(all.map((it) => [keyOf(it), it])).values()];
    held.set(constant, strings);
  }
  return strings;
}

function inParts(constant: Constant): readonly Held[] {
  const asPart = (part: Constant): Held[] =>
    stringsIn(part).map((it) => (it.collection === "outer" ? { ...it, collection: "inner" } : it));
  const asValue = (part: Constant): Held[] => asPart(part).map((it) => ({ collection: "outer", ...it }));
  const asKey = (part: Constant): Held[] =>
    stringsIn(part).map((it) => ({ ...it, collection: it.collection ? "key" : "outer" }));
  switch (constant.kind) {
    case "ListConstant":
      return constant.elements.flatMap(asValue);
    case "SetConstant":
      return constant.elements.flatMap(asKey);
    case "MapConstant":
      return constant.entries.flatMap(({ key, value }) => [...asKey(key), ...asValue(value)]);
    default:
      return constantParts(constant).flatMap(asPart);
  }
}

function inObject({ class: owner, fields }: Node<"InstanceConstant">): Held[] {
  const library = owner.library.declaration as Library | undefined;
  const platformStrings = library?.role === "platform" ? library.slot.component.strings : undefined;
  return fields.flatMap(({ field, value }) => {
    const strings = stringsIn(value);
    const isGenerated = strings.length > 0 && isGeneratedField(field);
    return strings.map(({ text, ...inner }) => ({
      text,
      holder: owner.name,
      isGenerated: isGenerated || inner.isGenerated || platformStrings?.find(text) !== undefined,
    }));
  });
}

function isGeneratedField(reference: Reference): boolean {
  // The compiler turns the annotation `@Native` into a constant in the code, and fills in its names.
  if (/^dart:(core#_Enum\._name$|ffi#Native\.)/.test(String(reference))) return true;
  const field = reference.declaration;
  if (field?.kind !== "Field" || field.type.kind !== "InterfaceType") return false;
  const { class: fieldClass } = field.type;
  // A creation tracker fills its field from a parameter that it adds to the constructors.
  return (field.enclosingClass?.constructors ?? []).some(({ function: node }) => {
    const type = parameterOf(node)?.type;
    return type?.kind === "InterfaceType" && type.class === fieldClass;
  });
}

/** Decides which parts of constants are made at run time, and makes them. */
export class Rebuilder {
  constructor(readonly isHidden: (text: string) => boolean) {}

  /** Whether an expression will take the constant's place. An object always stays constant. */
  rebuilds(constant: Constant): boolean {
    return stringsIn(constant).some(({ text, holder }) => holder === undefined && this.isHidden(text));
  }

  build(constant: Constant, runtime: Runtime, b: Builder): Expression {
    if (!this.rebuilds(constant)) return b.constant(constant);
    if (constant.kind === "StringConstant") return runtime.string(constant.value, b);
    return b.get(runtime.fieldFor(constant, (inField) => this.#make(constant, runtime, inField)));
  }

  #make(constant: Constant, runtime: Runtime, b: Builder): Expression {
    const part = (inner: Constant): Expression => this.build(inner, runtime, b);
    const frozen = (name: string, types: readonly DartType[], source: Expression): Expression =>
      b.call(`dart:core#${name}.unmodifiable`, [source], { types });
    switch (constant.kind) {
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
}
