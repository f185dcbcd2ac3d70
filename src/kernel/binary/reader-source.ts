/** The text of the reader. In it, `io` is a Decoder, and a field is first read into `$` + its name. */
import type { Flags, Form } from "../schema/fields.ts";
import type { Derived, Format, Place, StoredField, StoredList } from "../schema/layout.ts";
import { isCategory, isValueKind, type Kind, kinds, kindsOf, MAX_DEPTH, schema } from "../schema/schema.ts";
import type { Hidden } from "./hidden-source.ts";
import { childNames, predeclaredKinds, scoped, splitFields } from "./scope-source.ts";

export function readerSource(format: Format, hidden: Hidden, classNames: string[]): string {
  const { stored } = hidden;
  const predeclared = predeclaredKinds();
  const choices: string[] = [];
  const bytesAfterBody = Object.keys(stored.FunctionNode.fields).reverse().indexOf("body");

  const formName = (kind: Kind, form: Form): string => `${kind}_${form.tag ?? ""}`;

  /** Picks the form by its tag, and does what is the same for every node. V8 would recompile a switch for each new case. */
  function dispatcher(name: string): string {
    const options = kindsOf(name);
    const [first] = options as [Kind];
    const { forms = [], transparent } = stored[first];
    const entries = options.flatMap((kind) => {
      const { forms = [], packedTags = [] } = stored[kind];
      return [
        ...forms.map((form) => `${name}Tags[${form.tag}] = ${formName(kind, form)};`),
        ...packedTags.map((tag) => `${name}Tags[${tag}] = ${kind}_packed;`),
      ];
    });
    const isTagged = forms[0]?.tag !== undefined;
    const hasMetadata = !transparent && !isValueKind(first);
    return `${isTagged ? `const ${name}Tags = new Array(256).fill(null); ${entries.join("\n")}` : ""}
    function ${name}(io, node, place) {
      if (++io.depth > ${MAX_DEPTH}) throw io.tooDeep();
      ${hasMetadata ? "const metadata = io.at >= io.nextMetadata ? io.metadata() : undefined;" : ""}
      ${
        isTagged
          ? `const tag = io.byte(), read = ${name}Tags[tag];
            if (read === null) throw io.badTag(tag, "${name}");
            node = read(io, undefined, place, tag);`
          : `node = ${formName(first, {})}(io, node, place);`
      }
      ${hasMetadata ? "if (metadata !== undefined) node.metadata = metadata;" : ""}
      io.depth--;
      return node;
    }`;
  }

  /** Statements that read `field` into the variable `into`. */
  function read(field: StoredField | Derived["item"], into: string, place: Place): string {
    switch (field.is) {
      case "leaf":
        return `${into} = io.${field.codec}(${field.codec === "nameLibrary" ? "$name" : ""});`;
      case "child":
        return `${into} = ${field.name}(io${isCategory(field.name) ? "" : `, undefined, "${place}"`});`;
      case "byte":
        return `${into} = io.byte();`;
      case "absent":
        return `${into} = ${JSON.stringify(field.value)};`;
      case "fixed":
        return `io.fixed(${field.value}, ${JSON.stringify(field.otherwise)});`;
      case "derived":
        return read(field.item, into, place);
      case "wrapped": {
        const fields = Object.entries(field.fields);
        return `{ ${fields.map(([name, part]) => `let _${name}; ${read(part, `_${name}`, place)}`).join("\n")}
          ${read(field.item, into, place)}
          ${fields.map(([name, part]) => (part.is === "derived" ? hidden.keep(part, into, `_${name}`) : "")).join("")} }`;
      }
      case "computed":
        return "io.uint();";
      case "flags":
        if (format.keepsUnknownFlags) return `${into} = io.${field.width}();`;
        return `${into} = io.below(io.${field.width}(), ${2 ** field.bits.length});`;
      case "choice":
        choices.push(JSON.stringify(field.names));
        return `${into} = choices[${choices.length - 1}][io.below(io.byte(), ${field.names.length})];`;
      case "optional": {
        const unlessDeferred = field.lazy ? `if (!io.deferBody(node, ${bytesAfterBody}))` : "";
        return `${into} = null; if (io.boolean()) { ${unlessDeferred} ${read(field.item, into, place)} }`;
      }
      case "list":
        return readList(field, into, place);
    }
  }

  function readList(
    { item, declares, indexed, seesParameters }: StoredList,
    into: string,
    place: Place,
  ): string {
    if (declares && item.is === "child") {
      return `${into} = io.declare(io.${declares}, "${item.name}");
        for (let i = 0; i < ${into}.length; i++) ${item.name}(io, ${into}[i], "${place}");`;
    }
    const next = indexed ? `io.enterItem(trailer, "${indexed}", i);` : "";
    // A damaged count must not reserve memory, but a short list is smallest when it is made at its size.
    return `${seesParameters ? hidden.restoreParameters("$function") : ""} {
      const count = io.count();
      ${into} = count === 0 || count > 64 ? [] : new Array(count);
      for (let i = 0; i < count; i++) { ${next} ${read(item, `${into}[i]`, place)} }
    }`;
  }

  function formReader(kind: Kind, form: Form): string {
    const spec = stored[kind];
    const reads: string[] = [];
    const properties: [name: string, value: string][] = [];
    const afterwards: string[] = [];
    const [now, later] = splitFields(spec);
    for (const [name, field] of now) {
      const implied = form.implies?.[name];
      const isComputed = typeof implied === "object" && "code" in implied;
      reads.push(
        `let $${name}${implied === undefined ? `; ${read(field, `$${name}`, `${kind}.${name}`)}` : ` = ${isComputed ? 0 : JSON.stringify(implied)};`}`,
      );
      if (field.is === "derived") afterwards.push(hidden.keep(field, "node", `$${name}`));
      const shown = schema[kind].fields[name];
      if (!shown || shown.is === "computed") continue;
      if (isComputed) afterwards.push(`node.${name} = ${implied.code};`);
      if (shown.is === "flags") {
        properties.push(...bits(shown));
        const limit = 2 ** shown.bits.length;
        if (format.keepsUnknownFlags)
          afterwards.push(`if ($flags >= ${limit}) node[MORE_FLAGS] = $flags & ${-limit};`);
      } else if (field.is === "optional" && field.lazy)
        afterwards.push(`if ($${name}) node.${name} = $${name};`);
      else properties.push([name, `$${name}`]);
    }

    if (later.length > 0) reads.push(`io.deferMembers(node, trailer, ${kind}Members);`);

    const isClass = classNames.includes(kind);
    const existsFirst = isClass || predeclared.has(kind) || spec.declares === "labels";
    const build = existsFirst
      ? properties.map(([name, value]) => `node.${name} = ${value};`)
      : [`node = { kind: "${kind}", ${properties.map(([name, value]) => `${name}: ${value}`)} };`];
    return [
      `function ${formName(kind, form)}(io, node, place) {`,
      isClass
        ? `node = new classes.${kind}();`
        : spec.declares === "labels"
          ? `node = { kind: "${kind}" };`
          : "",
      spec.trailer ? `const trailer = io.trailer("${kind}");` : "",
      ...scoped(spec, reads),
      ...build,
      ...afterwards,
      spec.trailer ? "io.skipTrailer(trailer);" : "",
      spec.declares === "variables" ? "io.variables.push(node);" : "",
      "return node; }",
    ].join("\n");
  }

  function membersReader(kind: Kind): string[] {
    const [, later] = splitFields(stored[kind]);
    if (later.length === 0) return [];
    const reads = later.map(([name, field]) => `let $${name}; ${read(field, `$${name}`, `${kind}.${name}`)}`);
    const members = later.map(([name]) => `${name}: $${name}`);
    return [`function ${kind}Members(io, trailer) { ${reads.join("\n")} return { ${members} }; }`];
  }

  const functions = [
    ...kinds.flatMap(membersReader),
    ...kinds.flatMap((kind) =>
      stored[kind].packedTags ? `function ${kind}_packed(io, _, place, tag) { return io.${kind}(tag); }` : [],
    ),
    ...[...childNames()].map(dispatcher),
    ...kinds.flatMap((kind) => stored[kind].forms?.map((form) => formReader(kind, form)) ?? []),
  ];
  return [`const choices = [${choices}];`, ...functions].join("\n");
}

function bits(field: Flags): [string, string][] {
  return field.bits.flatMap((bit, index) =>
    typeof bit === "string" ? [[bit, `($flags & ${1 << index}) !== 0`]] : [],
  );
}
