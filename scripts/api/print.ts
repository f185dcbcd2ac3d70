import {
  type Case,
  isForeign,
  isReference,
  isShape,
  isVariable,
  type Shape,
  type Signature,
  type Surface,
  sortedEntries,
  type Union,
} from "./surface.ts";

/** One sorted line for each export and member, so that a change to the API is a small diff. */
export function printReport({ exports, definitions }: Surface): string {
  const lines = ['# The public types. Written by "npm run api"; do not edit.'];
  for (const [entry, names] of sortedEntries(exports)) {
    lines.push("", `# ${entry}`);
    for (const [name, { type, value, deprecated }] of sortedEntries(names)) {
      const mark = deprecated ? "deprecated " : "";
      if (type) lines.push(`${mark}type ${name}`);
      if (value) lines.push(`${mark}value ${name}: ${printUnion(value)}`);
    }
  }
  lines.push("", "# Types");
  for (const [name, union] of sortedEntries(definitions)) {
    const [only] = union;
    const parts = only && union.length === 1 && isShape(only) && !only.tuple ? partsOf(only) : [];
    if (parts.length > 0) lines.push(...parts.map((part) => `${name} { ${part} }`));
    else lines.push(`${name} = ${printUnion(union)}`);
  }
  return `${lines.join("\n")}\n`;
}

export function printUnion(union: Union): string {
  const cases = union.map(printCase);
  const isBoolean = cases.includes("true") && cases.includes("false");
  const merged = isBoolean ? ["boolean", ...cases.filter((it) => it !== "true" && it !== "false")] : cases;
  return merged.sort().join(" | ") || "never";
}

export function printCase(it: Case): string {
  if (typeof it === "string") return it;
  if (isReference(it)) return it.ref;
  if (isForeign(it)) return withArguments(it.foreign, it.args);
  if (isVariable(it))
    return it.bound.length ? `(${it.variable} extends ${printUnion(it.bound)})` : it.variable;
  if (it.tuple) return `[${printList(it.members)}]`;
  return it.label ?? `{ ${partsOf(it).join("; ")} }`.replace(/^\{ (\([^;]*) \}$/, "($1)");
}

export function withArguments(name: string, args: readonly Union[]): string {
  return args.length > 0 ? `${name}<${args.map(printUnion).join(", ")}>` : name;
}

function partsOf({ members, writable = [], calls = [], constructs = [] }: Shape): string[] {
  return [
    ...calls.map(printSignature),
    ...constructs.map((signature) => `new ${printSignature(signature)}`),
    ...sortedEntries(members).map(
      ([name, union]) => `${name}${writable.includes(name) ? " (writable)" : ""}: ${printUnion(union)}`,
    ),
  ];
}

function printSignature({ parameters, returns }: Signature): string {
  return `(${printList(parameters)}) => ${printUnion(returns)}`;
}

function printList(items: Record<string, Union>): string {
  return Object.entries(items)
    .map(([position, union]) => (position.startsWith("...") ? "..." : "") + printUnion(union))
    .join(", ");
}
