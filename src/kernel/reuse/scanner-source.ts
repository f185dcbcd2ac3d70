/**
 * The text of a scanner, which hashes the bytes of a library without making nodes. An index into one of the
 * component's tables counts as the entry's own hash, and positions do not count, so that the result is the same in
 * any file that holds the library.
 */

import { childNames } from "../binary/scope-source.ts";
import type { Form } from "../schema/fields.ts";
import type { Derived, StoredField, StoredSchema } from "../schema/layout.ts";
import { INT_TAGS, SHORT_VARIABLE_GET, SHORT_VARIABLE_SET } from "../schema/packed-tags.ts";
import { type Kind, kinds, kindsOf } from "../schema/schema.ts";

/** Two 32-bit words for each entry of a table. */
export interface TableHashes {
  readonly strings: Int32Array;
  readonly names: Int32Array;
  readonly files: Int32Array;
  readonly texts: Int32Array;
  readonly constants: Int32Array;
  /** Whether each string starts with an underscore. */
  readonly isPrivate: Uint8Array;
  /** For each name, the index of its library's. */
  readonly libraryOf: Uint32Array;
  /** For each constant, the libraries that it names. */
  readonly constantUses: (readonly number[])[];
}

/** What code elsewhere can rely on is the outline. Bodies, imports and offsets are the detail. */
export interface Scan {
  readonly outline: readonly [number, number];
  readonly detail: readonly [number, number];
  /** The libraries that each part names, by the indexes of their names. */
  readonly outlineUses: number[];
  readonly detailUses: number[];
}

export interface Scanner {
  library(start: number): Scan;
  constant(start: number): Scan;
}

const DETAIL = ["FunctionNode.body", "Constructor.initializers", "Library.problems"];

/** A field's initializer is part of the outline if it is a plain value, which constants of the class take on. */
const PLAIN_VALUES = /^(Null|Bool|Int|Double|String)Literal$|ConstantExpression$/;

const PRIMITIVES = `
  const { strings, names, files, texts, constants, isPrivate, libraryOf, constantUses } = tables;
  // (a, b) is the hash that is being added to, and (c, d) the other one.
  let at = 0, a = 0, b = 0, c = 0, d = 0, inDetail = false, lastString = 0;
  let round = 0, outlineUses, detailUses, countsUses = true;
  const inOutlineAt = new Uint32Array(libraryOf.length), inDetailAt = new Uint32Array(libraryOf.length);
  function mix(value) {
    a = Math.imul(a ^ value, 0x9e3779b1); a ^= a >>> 15;
    b = Math.imul(b + value, 0x85ebca6b); b = (b << 13 | b >>> 19) + a | 0;
  }
  function swap() { const x = a, y = b; a = c; b = d; c = x; d = y; inDetail = !inDetail; }
  function uint() {
    const first = bytes[at++];
    if (first < 0x80) return first;
    if (first < 0xc0) return (first & 0x3f) << 8 | bytes[at++];
    return (first & 0x3f) << 24 | bytes[at++] << 16 | bytes[at++] << 8 | bytes[at++];
  }
  function entry(table, index) { mix(table[2 * index]); mix(table[2 * index + 1]); }
  function raw(length) { mix(length); while (length-- > 0) mix(bytes[at++]); }
  function use(library) {
    if (!countsUses) return;
    const seen = inDetail ? inDetailAt : inOutlineAt;
    if (seen[library] === round) return;
    seen[library] = round;
    (inDetail ? detailUses : outlineUses).push(library);
  }
  function offset() { if (inDetail) mix(uint()); else { swap(); mix(uint()); swap(); } }
  function file() {
    const index = uint();
    entry(files, index);
    if (inDetail) entry(texts, index); else { swap(); entry(texts, index); swap(); }
  }
  function string() { entry(strings, lastString = uint()); }
  function reference() {
    const index = uint() - 1;
    if (index < 0) return mix(0);
    entry(names, index);
    use(libraryOf[index]);
  }
  function constant() {
    const index = uint(), uses = constantUses[index];
    entry(constants, index);
    for (let i = 0; i < uses.length; i++) use(uses[i]);
  }
  function variable() { uint(); mix(uint()); }
  function IntLiteral_packed(tag) {
    offset();
    if (tag === ${INT_TAGS.big}) string(); else if (tag < ${INT_TAGS.small}) mix(uint());
  }
  function VariableGet_packed(tag) {
    offset();
    if (tag >= ${SHORT_VARIABLE_GET}) return uint();
    variable();
    mix(bytes[at]);
    if (bytes[at++] !== 0) DartType();
  }
  function VariableSet_packed(tag) {
    offset();
    if (tag >= ${SHORT_VARIABLE_SET}) uint(); else variable();
    Expression();
  }
  function scan(start, read) {
    at = start; a = 1; b = 2; c = 3; d = 4; inDetail = false; round++; outlineUses = []; detailUses = [];
    read();
    return { outline: [a, b], detail: [c, d], outlineUses, detailUses };
  }`;

const LEAVES: Readonly<Record<string, string>> = {
  boolean: "mix(bytes[at++]);",
  int: "mix(bytes[at]); IntLiteral_packed(bytes[at++]);",
  double: "raw(8);",
  offset: "offset();",
  string: "string();",
  text: "raw(uint());",
  fileUri: "file();",
  self: "reference();",
  reference: "reference();",
  optionalReference: "reference();",
  nameLibrary: "if (isPrivate[lastString]) reference();",
  constant: "constant();",
  variable: "variable();",
};

const inDetail = (code: string, when = "true"): string =>
  `{ const swaps = !inDetail && ${when}; if (swaps) swap(); ${code} if (swaps) swap(); }`;

function scan(field: StoredField | Derived["item"], place: string): string {
  switch (field.is) {
    case "leaf":
      return LEAVES[field.codec] ?? "mix(uint());";
    case "child":
      if (place === "Field.initializer") return inDetail("Expression();", "!isPlainValue[bytes[at]]");
      return DETAIL.includes(place) ? inDetail(`${field.name}();`) : `${field.name}();`;
    case "absent":
      return "";
    case "byte":
    case "fixed":
    case "choice":
      return "mix(bytes[at++]);";
    case "flags":
      return field.width === "byte" ? "mix(bytes[at++]);" : "mix(uint());";
    case "computed":
      return "uint();";
    case "derived":
      return scan(field.item, place);
    case "wrapped":
      return [...Object.values(field.fields), field.item].map((part) => scan(part, place)).join(" ");
    case "optional":
      return `mix(bytes[at]); if (bytes[at++] !== 0) { ${scan(field.item, place)} }`;
    case "list": {
      // A class ends with the position of each procedure, the end of the last, and their number.
      const trailer = place === "Class.procedures" ? "at += 4 * (count + 2);" : "";
      const code = `{ const count = uint(); mix(count); for (let i = 0; i < count; i++) { ${scan(field.item, place)} } ${trailer} }`;
      // An import by itself makes nothing depend on the library that it names.
      if (place === "Library.dependencies") return `countsUses = false; ${inDetail(code)} countsUses = true;`;
      return DETAIL.includes(place) ? inDetail(code) : code;
    }
  }
}

/** The body of a function of `bytes` and `tables` that returns a `Scanner`. */
export function scannerSource(stored: StoredSchema): string {
  const nameOf = (kind: Kind, { tag }: Form): string => `${kind}_${tag ?? ""}`;
  const tagsOf = (kind: Kind): [tag: number | undefined, read: string][] => [
    ...(stored[kind].forms ?? []).map((form): [number | undefined, string] => [form.tag, nameOf(kind, form)]),
    ...(stored[kind].packedTags ?? []).map((tag): [number, string] => [tag, `${kind}_packed`]),
  ];
  const dispatchers = [...childNames()].map((name) => {
    const tags = kindsOf(name).flatMap(tagsOf);
    if (tags[0]?.[0] === undefined) return `function ${name}() { ${tags[0]?.[1]}(); }`;
    return `const ${name}Tags = new Array(256).fill(null);
      ${tags.map(([tag, read]) => `${name}Tags[${tag}] = ${read};`).join(" ")}
      function ${name}() { const tag = bytes[at++]; mix(tag); ${name}Tags[tag](tag); }`;
  });
  const forms = kinds.flatMap((kind) =>
    (stored[kind].forms ?? []).map((form) => {
      const fields = Object.entries(stored[kind].fields).filter(
        ([name]) => form.implies?.[name] === undefined,
      );
      return `function ${nameOf(kind, form)}() { ${fields.map(([name, field]) => scan(field, `${kind}.${name}`)).join("\n")} }`;
    }),
  );
  const plainTags = kindsOf("Expression").flatMap((kind) => (PLAIN_VALUES.test(kind) ? tagsOf(kind) : []));
  return `"use strict"; ${PRIMITIVES}
    const isPlainValue = new Uint8Array(256);
    for (const tag of [${plainTags.map(([tag]) => tag)}]) isPlainValue[tag] = 1;
    ${[...dispatchers, ...forms].join("\n")}
    return { library: (start) => scan(start, Library), constant: (start) => scan(start, Constant) };`;
}
