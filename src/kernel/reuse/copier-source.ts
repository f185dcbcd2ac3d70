/**
 * The text of a copier, which moves a stored library into another component without making nodes. It skips over the
 * bytes and copies them in runs. It rewrites only indexes into the tables, and positions.
 */

import type { Encoder } from "../binary/encoder.ts";
import { childNames } from "../binary/scope-source.ts";
import type { Form } from "../schema/fields.ts";
import type { Derived, StoredField, StoredSchema } from "../schema/layout.ts";
import { INT_TAGS, SHORT_VARIABLE_GET, SHORT_VARIABLE_SET } from "../schema/packed-tags.ts";
import { type Kind, kinds, kindsOf } from "../schema/schema.ts";

/** The index that each entry of the old tables has in the new ones. Asking for one adds it. */
export interface Renumbering {
  string(index: number): number;
  name(index: number): number;
  constant(index: number): number;
  isPrivate(string: number): boolean;
}

/** Each writes the node that starts at `start`. */
export type Copier = Record<"library" | "constant", (start: number, encoder: Encoder) => void>;

const PRIMITIVES = `
  const { bytes, sources } = component;
  // The bytes before \`copied\` have been written, and those from there to \`at\` will be written as they are.
  let out, at = 0, copied = 0, lastString = 0;
  const variables = new Map();
  function next() {
    const first = bytes[at++];
    if (first < 0x80) return first;
    if (first < 0xc0) return (first & 0x3f) << 8 | bytes[at++];
    return (first & 0x3f) << 24 | bytes[at++] << 16 | bytes[at++] << 8 | bytes[at++];
  }
  function flush() { while (copied < at) out.byte(bytes[copied++]); }
  function position() { return out.at + at - copied; }
  function take() { flush(); const value = next(); copied = at; return value; }
  function string() { out.uint(renumbering.string(lastString = take())); }
  function reference() { const link = take(); out.uint(link === 0 ? 0 : renumbering.name(link - 1) + 1); }
  // A constant is copied when it is first used, which is in the middle of something else.
  function copyNode(start, encoder, copy) {
    const outerOut = out, outerAt = at;
    out = encoder; at = copied = start;
    copy();
    flush();
    out = outerOut; at = copied = outerAt;
  }
  function variablePosition() { out.uint(variables.get(take())); }
  function IntLiteral_packed(tag) {
    next();
    if (tag === ${INT_TAGS.big}) string(); else if (tag < ${INT_TAGS.small}) next();
  }
  function VariableGet_packed(tag) {
    next(); variablePosition();
    if (tag >= ${SHORT_VARIABLE_GET}) return;
    next();
    if (bytes[at++] !== 0) DartType();
  }
  function VariableSet_packed(tag) {
    next(); variablePosition();
    if (tag < ${SHORT_VARIABLE_SET}) next();
    Expression();
  }`;

const LEAVES: Readonly<Record<string, string>> = {
  boolean: "at++;",
  int: "IntLiteral_packed(bytes[at++]);",
  double: "at += 8;",
  string: "string();",
  text: "{ const length = next(); at += length; }",
  fileUri: "out.fileUri(sources.get(take()).fileUri);",
  self: "reference();",
  reference: "reference();",
  optionalReference: "reference();",
  nameLibrary: "if (renumbering.isPrivate(lastString)) reference();",
  constant: "{ const index = renumbering.constant(take()); out.uint(index); }",
  variable: "variablePosition(); next();",
};

function copy(field: StoredField | Derived["item"]): string {
  switch (field.is) {
    case "leaf":
      return LEAVES[field.codec] ?? "next();";
    case "child":
      return `${field.name}();`;
    case "absent":
      return "";
    case "byte":
    case "fixed":
    case "choice":
      return "at++;";
    case "flags":
      return field.width === "byte" ? "at++;" : "next();";
    case "computed":
      return "next();";
    case "derived":
      return copy(field.item);
    case "wrapped":
      return [...Object.values(field.fields), field.item].map(copy).join(" ");
    case "optional":
      return `if (bytes[at++] !== 0) { ${copy(field.item)} }`;
    case "list": {
      const mark = field.indexed ? `trailer.${field.indexed}.push(position());` : "";
      return `for (let count = next(); count > 0; count--) { ${mark} ${copy(field.item)} } ${mark}`;
    }
  }
}

/** The body of a function of `component` and `renumbering` that returns a `Copier`. */
export function copierSource(stored: StoredSchema): string {
  const formName = (kind: Kind, { tag }: Form): string => `${kind}_${tag ?? ""}`;
  const dispatchers = [...childNames()].map((name) => {
    const options = kindsOf(name).flatMap((kind) => [
      ...(stored[kind].forms ?? []).map((form) => ({ tag: form.tag, copier: formName(kind, form) })),
      ...(stored[kind].packedTags ?? []).map((tag) => ({ tag, copier: `${kind}_packed` })),
    ]);
    const declare = name === "Variable" ? "variables.set(at, position());" : "";
    if (options[0]?.tag === undefined) return `function ${name}() { ${declare} ${options[0]?.copier}(); }`;
    return `const ${name}Tags = new Array(256).fill(null);
      ${options.map(({ tag, copier }) => `${name}Tags[${tag}] = ${copier};`).join(" ")}
      function ${name}() { ${declare} const tag = bytes[at++]; ${name}Tags[tag](tag); }`;
  });
  const forms = kinds.flatMap((kind) =>
    (stored[kind].forms ?? []).map((form) => {
      const fields = Object.entries(stored[kind].fields).filter(
        ([name]) => form.implies?.[name] === undefined,
      );
      const body = fields.map(([, field]) => copy(field)).join("\n");
      if (!stored[kind].trailer) return `function ${formName(kind, form)}() { ${body} }`;
      // A class's stored trailer has a word for each position, and one for their number. Nothing follows a library's.
      return `function ${formName(kind, form)}() {
        const trailer = { classes: [], procedures: [] };
        ${body}
        flush();
        out.trailer("${kind}", trailer);
        copied = at += 4 * (trailer.procedures.length + 1);
      }`;
    }),
  );
  return `"use strict"; ${PRIMITIVES}
    ${[...dispatchers, ...forms].join("\n")}
    return {
      library(start, encoder) { variables.clear(); copyNode(start, encoder, Library); },
      constant(start, encoder) { copyNode(start, encoder, Constant); },
    };`;
}
