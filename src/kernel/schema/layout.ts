/**
 * The vocabulary of a format. The schema is the public tree, laid out as in format 130. Any other format lists
 * how its bytes differ, and what it stores beyond the schema never shows in a node's properties.
 */
import type { Field, List, NodeOptions } from "./fields.ts";
import type { Node } from "./nodes.ts";
import { type Kind, kinds, schema } from "./schema.ts";

/** The property that a node stands in, such as `Catch.exception`. Known for the kinds that are in no category. */
export type Place = `${Kind}.${string}`;

/** A field of the schema that the format does not store. */
export interface Absent {
  readonly is: "absent";
  /** What a reader sees. */
  readonly value: unknown;
}

/** A byte that has one value in all the files that are supported. */
export interface Fixed {
  readonly is: "fixed";
  readonly value: number;
  /** What a file that has another value uses. Without it, such a file is damaged. */
  readonly otherwise?: string;
}

/**
 * A value that follows from the node, so that new and moved nodes get it right. Where a file has another value,
 * that one is written back for as long as `derive` gives what it gave when the node was read.
 */
export interface Derived {
  readonly is: "derived";
  readonly item: Field | { readonly is: "byte" };
  readonly derive: (node: never, place: Place) => unknown;
}

/** A nested node with some fields in front of it. They are derived from that node. */
export interface Wrapped {
  readonly is: "wrapped";
  readonly fields: Readonly<Record<string, Fixed | Derived>>;
  readonly item: Field;
}

export type StoredList = Omit<List, "item"> & { readonly item: Field | Wrapped };
export type StoredField = Field | StoredList | Absent | Fixed | Derived | Wrapped;
type StoredFields = Readonly<Record<string, StoredField>>;

/** How one kind differs from the schema. */
export interface Layout<K extends Kind = Kind> extends NodeOptions {
  /** Fields of the schema that are stored in another way. */
  readonly changes?: StoredFields;
  /** More fields, by the field of the schema that they come before. */
  readonly before?: Readonly<Record<string, StoredFields>>;
  /** More fields, at the end. */
  readonly last?: StoredFields;
  /** Flag bits that the schema has no name for. They are added to those read, when a library is edited. */
  readonly moreFlags?: (node: Node<K>) => number;
}

export interface Format {
  readonly version: number;
  /** The Dart release that writes it. */
  readonly dart: string;
  /** Whether a flag bit that the schema has no name for is kept. Otherwise it is taken for damage. */
  readonly keepsUnknownFlags?: true;
  readonly layouts: { readonly [K in Kind]?: Layout<K> };
}

export interface StoredSpec extends NodeOptions {
  /** In the order of the bytes. */
  readonly fields: StoredFields;
  readonly moreFlags?: (node: never) => number;
}

export type StoredSchema = Readonly<Record<Kind, StoredSpec>>;

export const absent = (value: unknown): Absent => ({ is: "absent", value });
export const byte = { is: "byte" } as const;

export function fixed(value: number, otherwise?: string): Fixed {
  return { is: "fixed", value, ...(otherwise && { otherwise }) };
}

export function derived<N extends Node>(
  item: Derived["item"],
  derive: (node: N, place: Place) => unknown,
): Derived {
  return { is: "derived", item, derive };
}

export function wrapped(fields: Wrapped["fields"], item: Field): Wrapped {
  return { is: "wrapped", fields, item };
}

/** The schema with a format's differences applied. */
export function storedSchema({ layouts }: Format): StoredSchema {
  const stored = kinds.map((kind) => {
    const { changes, before, last, ...options } = (layouts[kind] ?? {}) as Layout;
    const fields = Object.entries(schema[kind].fields).flatMap(([name, field]) => [
      ...Object.entries(before?.[name] ?? {}),
      [name, changes?.[name] ?? field],
    ]);
    return [kind, { ...schema[kind], ...options, fields: { ...Object.fromEntries(fields), ...last } }];
  });
  return Object.fromEntries(stored);
}
