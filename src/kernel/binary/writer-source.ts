/** The text of the writer. In it, `io` is an Encoder. */
import type { Field, Form, List } from "../schema/fields.ts";
import type { Format } from "../schema/formats.ts";
import { isValueKind, type Kind, kinds, kindsOf, MAX_DEPTH, schema } from "../schema/schema.ts";
import { childNames, scoped } from "./scope-source.ts";

export function writerSource(format: Format): string {
  return [...[...childNames()].map(dispatcher), ...kinds.map((kind) => kindWriter(kind, format))].join("\n");
}

function dispatcher(name: string): string {
  const options = kindsOf(name);
  const [first] = options as [Kind];
  const hasMetadata = !schema[first].transparent && !isValueKind(first);
  return `const ${name}Kinds = new Map([${options.map((kind) => `["${kind}", ${kind}_]`)}]);
  function ${name}(io, node) {
    if (++io.depth > ${MAX_DEPTH}) throw io.tooDeep();
    ${hasMetadata ? "if (node.metadata !== undefined) io.metadata(node.metadata);" : ""}
    const write = ${options.length > 1 ? `${name}Kinds.get(node.kind)` : `node.kind === "${first}" ? ${first}_ : undefined`};
    if (write === undefined) throw io.badKind(node, "${name}");
    write(io, node);
    io.depth--;
  }`;
}

function kindWriter(kind: Kind, format: Format): string {
  const spec = schema[kind];
  const { forms = [] } = spec;
  const leave = `${(spec.scopes ?? []).map((stack) => `io.${stack}.length = ${stack}Length;`).join(" ")} return;`;
  const alternatives = forms.map((form, index) => {
    const stored = Object.entries(spec.fields).filter(
      ([name]) => form.implies?.[name] === undefined && format.lacks[kind]?.[name] === undefined,
    );
    const tag = form.tag === undefined ? "" : `io.byte(${form.tag});`;
    const writes = stored.map(
      ([name, field]) =>
        (name === spec.lazyFrom ? `if (io.copyMembers(node)) { ${leave} } ` : "") +
        write(field, `node.${name}`),
    );
    return `${index < forms.length - 1 ? `if (${fits(kind, form)})` : ""} { ${tag} ${writes.join("\n")} }`;
  });
  return [
    `function ${kind}_(io, node) {`,
    spec.trailer ? "const trailer = { classes: [], procedures: [] };" : "",
    spec.declares === "variables" ? "const position = io.at;" : "",
    ...scoped(spec, [spec.packedTags ? `io.${kind}(node);` : alternatives.join(" else ")]),
    spec.declares === "variables" ? "io.declareVariable(node, position);" : "",
    spec.trailer ? `io.trailer("${kind}", trailer);` : "",
    "}",
  ].join("\n");
}

function fits(kind: Kind, { implies = {} }: Form): string {
  const tests = Object.entries(implies).flatMap(([name, value]) => {
    if (schema[kind].fields[name]?.is === "computed") return [];
    if (typeof value === "boolean") return `${value ? "" : "!"}node.${name}`;
    return "code" in value ? `node.${name} === ${value.code}` : `node.${name}.length === 0`;
  });
  return tests.join(" && ");
}

function write(field: Field, value: string): string {
  switch (field.is) {
    case "leaf":
      if (field.codec === "closureId") return `${value} = io.closureId(${value});`;
      return `io.${field.codec}(${value}${field.codec === "nameLibrary" ? ", node.name" : ""});`;
    case "child":
      return `${field.name}(io, ${value});`;
    case "computed":
      return `io.uint(${field.code});`;
    case "flags": {
      const bits = field.bits.map(
        (bit, index) => `(${typeof bit === "string" ? `node.${bit}` : bit.code} ? ${1 << index} : 0)`,
      );
      return `io.${field.width}(${[0, ...bits].join(" | ")});`;
    }
    case "choice":
      return `io.byte(${field.names.map((name, index) => `${value} === "${name}" ? ${index} : `).join("")} 255);`;
    case "optional": {
      const code = `if (${value} === null) io.byte(0); else { io.byte(1); ${write(field.item, value)} }`;
      return field.lazy ? `if (!io.pendingBody(node)) { ${code} }` : code;
    }
    case "list":
      return writeList(field, value);
  }
}

function writeList({ item, declares, indexed, seesParameters }: List, value: string): string {
  const mark = indexed ? `trailer.${indexed}.push(io.at);` : "";
  return `{
    const items = ${value};
    ${seesParameters ? "io.restoreParameters(node.function);" : ""}
    ${declares ? `for (let i = 0; i < items.length; i++) io.${declares}.push(items[i]);` : ""}
    io.uint(items.length);
    for (let i = 0; i < items.length; i++) { ${mark} ${write(item, "items[i]")} }
    ${mark}
  }`;
}
