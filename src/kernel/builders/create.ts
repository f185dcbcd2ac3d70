import { Class } from "../model/class.ts";
import { FunctionNode } from "../model/function.ts";
import { Constructor, Field, Procedure } from "../model/members.ts";
import type { Child, Field as FieldSpec, Leaf, LeafCodec } from "../schema/fields.ts";
import type { Node, Properties } from "../schema/nodes.ts";
import { type Kind, type Schema, schema } from "../schema/schema.ts";

const LEAF_DEFAULTS = {
  boolean: false,
  uint: 0,
  offset: -1,
  string: "",
  fileUri: "",
  optionalReference: null,
  nameLibrary: null,
  closureId: 0,
} as const satisfies Partial<Record<LeafCodec, unknown>>;

type Essential = Child | Leaf<Exclude<LeafCodec, keyof typeof LEAF_DEFAULTS>>;
type EssentialKeys<F> = { [Key in keyof F]: F[Key] extends Essential ? Key : never }[keyof F];
type Loose<T> = { [Key in keyof T]: T[Key] extends (infer Item)[] ? readonly Item[] : T[Key] };

/** The properties of a new node. Flags, offsets, lists and optional parts may be left out. */
export type Init<K extends Kind> = Partial<Loose<Properties<K>>> &
  Pick<Properties<K>, EssentialKeys<Schema[K]["fields"]> & keyof Properties<K>>;

function defaultOf(field: FieldSpec): unknown {
  if (field.is === "leaf") return LEAF_DEFAULTS[field.codec as keyof typeof LEAF_DEFAULTS];
  if (field.is === "choice") return field.names[0];
  return field.is === "optional" ? null : undefined;
}

function blank(kind: Kind): object {
  switch (kind) {
    case "Class":
      return new Class();
    case "Field":
      return new Field();
    case "Constructor":
      return new Constructor();
    case "Procedure":
      return new Procedure();
    case "FunctionNode":
      return new FunctionNode();
    default:
      return { kind };
  }
}

/** Makes a node of any kind, with its properties in the order that the reader gives them. */
export function create<K extends Kind>(kind: K, init: Init<K>): Node<K> {
  const given = init as Record<string, unknown>;
  const node = blank(kind) as Record<string, unknown>;
  const { fields } = schema[kind];
  for (const name in fields) {
    const field = fields[name] as FieldSpec;
    if (field.is === "flags") {
      for (const bit of field.bits) if (typeof bit === "string") node[bit] = given[bit] ?? false;
    } else if (field.is === "list") {
      node[name] = [...((given[name] ?? []) as unknown[])];
    } else if (field.is !== "computed") {
      node[name] = given[name] ?? defaultOf(field);
    }
  }
  return node as Node<K>;
}
