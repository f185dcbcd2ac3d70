import type { Field, NodeOptions } from "../schema/fields.ts";
import type { StoredField, StoredSpec } from "../schema/layout.ts";
import { type Kind, kinds, schema } from "../schema/schema.ts";

/** Wraps `body` in the statements that open and close the node's scope. The reader and the writer share it, as `io`. */
export function scoped({ scopes = [], restarts = [], declares }: NodeOptions, body: string[]): string[] {
  return [
    ...scopes.map((stack) => `const ${stack}Length = io.${stack}.length;`),
    ...restarts.map((stack) => `const ${stack} = io.${stack}; if (${stack}.length) io.${stack} = [];`),
    ...(declares === "labels" ? ["io.labels.push(node);"] : []),
    ...body,
    ...restarts.map((stack) => `io.${stack} = ${stack};`),
    ...scopes.map((stack) => `while (io.${stack}.length > ${stack}Length) io.${stack}.pop();`),
  ];
}

/** A node's fields: those that are read at once, and those that are decoded on first use. */
export function splitFields({
  fields,
  lazyFrom,
}: StoredSpec): [now: [string, StoredField][], later: [string, StoredField][]] {
  const all = Object.entries(fields);
  const split = lazyFrom === undefined ? all.length : all.findIndex(([name]) => name === lazyFrom);
  return [all.slice(0, split), all.slice(split)];
}

function fieldsWithin(field: Field): Field[] {
  return "item" in field ? [field, ...fieldsWithin(field.item)] : [field];
}

const allFields = (): Field[] =>
  kinds.flatMap((kind) => Object.values(schema[kind].fields).flatMap(fieldsWithin));

/** The kinds and categories that a field can ask for. */
export function childNames(): Set<string> {
  const names = allFields().flatMap((field) => (field.is === "child" ? [field.name] : []));
  return new Set(["Library", "Constant", ...names]);
}

/** The kinds whose object exists before their bytes are read, because an earlier node may refer to it. */
export function predeclaredKinds(): Set<Kind> {
  const declared = allFields().flatMap((field) =>
    field.is === "list" && field.declares && field.item.is === "child" ? [field.item.name as Kind] : [],
  );
  return new Set(declared);
}
