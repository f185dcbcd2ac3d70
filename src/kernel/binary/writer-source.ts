/** The text of the writer. In it, `io` is an Encoder. */
import type { Form } from "../schema/fields.ts";
import type { Derived, Format, Place, StoredField, StoredList } from "../schema/layout.ts";
import { isCategory, isValueKind, type Kind, kinds, kindsOf, MAX_DEPTH, schema } from "../schema/schema.ts";
import type { Hidden } from "./hidden-source.ts";
import { childNames, scoped } from "./scope-source.ts";

export function writerSource(format: Format, hidden: Hidden): string {
  function kindWriter(kind: Kind): string {
    const spec = hidden.stored[kind];
    const { forms = [] } = spec;
    const leave = `${(spec.scopes ?? []).map((stack) => `io.${stack}.length = ${stack}Length;`).join(" ")} return;`;
    const alternatives = forms.map((form, index) => {
      const stored = Object.entries(spec.fields).filter(([name]) => form.implies?.[name] === undefined);
      const tag = form.tag === undefined ? "" : `io.byte(${form.tag});`;
      const writes = stored.map(
        ([name, field]) =>
          (name === spec.lazyFrom ? `if (io.copyMembers(node)) { ${leave} } ` : "") +
          write(field, `node.${name}`, `${kind}.${name}`),
      );
      return `${index < forms.length - 1 ? `if (${fits(kind, form)})` : ""} { ${tag} ${writes.join("\n")} }`;
    });
    return [
      `function ${kind}_(io, node, place) {`,
      hidden.deriveFlags(kind),
      spec.trailer ? "const trailer = { classes: [], procedures: [] };" : "",
      spec.declares === "variables" ? "const position = io.at;" : "",
      ...scoped(spec, [spec.packedTags ? `io.${kind}(node);` : alternatives.join(" else ")]),
      spec.declares === "variables" ? "io.declareVariable(node, position);" : "",
      spec.trailer ? `io.trailer("${kind}", trailer);` : "",
      "}",
    ].join("\n");
  }

  /** @param holder The node that a derived field follows from. */
  function write(field: StoredField | Derived["item"], value: string, place: Place, holder = "node"): string {
    switch (field.is) {
      case "leaf":
        if (field.codec === "closureId") return `${value} = io.closureId(${value});`;
        return `io.${field.codec}(${value}${field.codec === "nameLibrary" ? ", node.name" : ""});`;
      case "child":
        return `${field.name}(io, ${value}${isCategory(field.name) ? "" : `, "${place}"`});`;
      case "computed":
        return `io.uint(${field.code});`;
      case "byte":
        return `io.byte(${value});`;
      case "absent":
        return "";
      case "fixed":
        return `io.byte(${field.value});`;
      case "derived":
        return `{ const value = ${hidden.value(field, holder)}; ${write(field.item, "value", place)} }`;
      case "wrapped":
        return [...Object.values(field.fields), field.item]
          .map((part) => write(part, value, place, value))
          .join("\n");
      case "flags": {
        const bits = field.bits.map(
          (bit, index) => `(${typeof bit === "string" ? `node.${bit}` : bit.code} ? ${1 << index} : 0)`,
        );
        return `io.${field.width}(${[0, ...bits, format.keepsUnknownFlags ? "node[MORE_FLAGS]" : 0].join(" | ")});`;
      }
      case "choice":
        return `io.byte(${field.names.map((name, index) => `${value} === "${name}" ? ${index} : `).join("")} 255);`;
      case "optional": {
        const code = `if (${value} === null) io.byte(0); else { io.byte(1); ${write(field.item, value, place)} }`;
        return field.lazy ? `if (!io.pendingBody(node)) { ${code} }` : code;
      }
      case "list":
        return writeList(field, value, place);
    }
  }

  function writeList(list: StoredList, value: string, place: Place): string {
    const { item, declares, indexed, seesParameters } = list;
    const mark = indexed ? `trailer.${indexed}.push(io.at);` : "";
    return `{
      const items = ${value};
      ${seesParameters ? hidden.restoreParameters("node.function") : ""}
      ${declares ? `for (let i = 0; i < items.length; i++) io.${declares}.push(items[i]);` : ""}
      io.uint(items.length);
      for (let i = 0; i < items.length; i++) { ${mark} ${write(item, "items[i]", place)} }
      ${mark}
    }`;
  }

  return [...[...childNames()].map(dispatcher), ...kinds.map(kindWriter)].join("\n");
}

function dispatcher(name: string): string {
  const options = kindsOf(name);
  const [first] = options as [Kind];
  const hasMetadata = !schema[first].transparent && !isValueKind(first);
  return `const ${name}Kinds = new Map([${options.map((kind) => `["${kind}", ${kind}_]`)}]);
  function ${name}(io, node, place) {
    if (++io.depth > ${MAX_DEPTH}) throw io.tooDeep();
    ${hasMetadata ? "if (node.metadata !== undefined) io.metadata(node.metadata);" : ""}
    const write = ${options.length > 1 ? `${name}Kinds.get(node.kind)` : `node.kind === "${first}" ? ${first}_ : undefined`};
    if (write === undefined) throw io.badKind(node, "${name}");
    write(io, node, place);
    io.depth--;
  }`;
}

function fits(kind: Kind, { implies = {} }: Form): string {
  const tests = Object.entries(implies).flatMap(([name, value]) => {
    if (schema[kind].fields[name]?.is === "computed") return [];
    if (typeof value === "boolean") return `${value ? "" : "!"}node.${name}`;
    return "code" in value ? `node.${name} === ${value.code}` : `node.${name}.length === 0`;
  });
  return tests.join(" && ");
}
