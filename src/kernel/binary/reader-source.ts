/** The text of the reader. In it, `io` is a Decoder, and a field is first read into `$` + its name. */
import type { Field, Flags, Form, List } from "../schema/fields.ts";
import type { Format } from "../schema/formats.ts";
import { isValueKind, type Kind, kinds, kindsOf, MAX_DEPTH, schema } from "../schema/schema.ts";
import { childNames, predeclaredKinds, scoped, splitFields } from "./scope-source.ts";

export function readerSource(format: Format, classNames: string[]): string {
  const predeclared = predeclaredKinds();
  const choices: string[] = [];

  const formName = (kind: Kind, form: Form): string => `${kind}_${form.tag ?? ""}`;

  /** Picks the form by its tag, and does what is the same for every node. V8 would recompile a switch for each new case. */
  function dispatcher(name: string): string {
    const options = kindsOf(name);
    const [first] = options as [Kind];
    const { forms = [], transparent } = schema[first];
    const entries = options.flatMap((kind) => {
      const { forms = [], packedTags = [] } = schema[kind];
      return [
        ...forms.map((form) => `${name}Tags[${form.tag}] = ${formName(kind, form)};`),
        ...packedTags.map((tag) => `${name}Tags[${tag}] = ${kind}_packed;`),
      ];
    });
    const isTagged = forms[0]?.tag !== undefined;
    const hasMetadata = !transparent && !isValueKind(first);
    return `${isTagged ? `const ${name}Tags = new Array(256).fill(null); ${entries.join("\n")}` : ""}
    function ${name}(io, node) {
      if (++io.depth > ${MAX_DEPTH}) throw io.tooDeep();
      ${hasMetadata ? "const metadata = io.at >= io.nextMetadata ? io.metadata() : undefined;" : ""}
      ${
        isTagged
          ? `const tag = io.byte(), read = ${name}Tags[tag];
            if (read === null) throw io.badTag(tag, "${name}");
            node = read(io, undefined, tag);`
          : `node = ${formName(first, {})}(io, node);`
      }
      ${hasMetadata ? "if (metadata !== undefined) node.metadata = metadata;" : ""}
      io.depth--;
      return node;
    }`;
  }

  /** Statements that read `field` into the variable `into`. */
  function read(field: Field, into: string): string {
    switch (field.is) {
      case "leaf":
        return `${into} = io.${field.codec}(${field.codec === "nameLibrary" ? "$name" : ""});`;
      case "child":
        return `${into} = ${field.name}(io);`;
      case "computed":
        return "io.uint();";
      case "flags":
        return `${into} = io.below(io.${field.width}(), ${2 ** field.bits.length});`;
      case "choice":
        choices.push(JSON.stringify(field.names));
        return `${into} = choices[${choices.length - 1}][io.below(io.byte(), ${field.names.length})];`;
      case "optional": {
        const value = field.lazy
          ? `if (!io.deferBody(node)) ${read(field.item, into)}`
          : read(field.item, into);
        return `${into} = null; if (io.boolean()) { ${value} }`;
      }
      case "list":
        return readList(field, into);
    }
  }

  function readList({ item, declares, indexed, seesParameters }: List, into: string): string {
    if (declares && item.is === "child") {
      return `${into} = io.declare(io.${declares}, "${item.name}");
        for (let i = 0; i < ${into}.length; i++) ${item.name}(io, ${into}[i]);`;
    }
    const next = indexed ? `io.enterItem(trailer, "${indexed}", i);` : "";
    // A damaged count must not reserve memory, but a short list is smallest when it is made at its size.
    return `${seesParameters ? "io.restoreParameters($function);" : ""} {
      const count = io.count();
      ${into} = count === 0 || count > 64 ? [] : new Array(count);
      for (let i = 0; i < count; i++) { ${next} ${read(item, `${into}[i]`)} }
    }`;
  }

  function formReader(kind: Kind, form: Form): string {
    const spec = schema[kind];
    const lacks = format.lacks[kind] ?? {};
    const reads: string[] = [];
    const properties: [name: string, value: string][] = [];
    const afterwards: string[] = [];
    const [now, later] = splitFields(spec);
    for (const [name, field] of now) {
      const implied = form.implies?.[name];
      const given = implied ?? lacks[name];
      const isComputed = typeof implied === "object" && "code" in implied;
      reads.push(
        `let $${name}${given === undefined ? `; ${read(field, `$${name}`)}` : ` = ${isComputed ? 0 : JSON.stringify(given)};`}`,
      );
      if (field.is === "computed") continue;
      if (isComputed) afterwards.push(`node.${name} = ${implied.code};`);
      if (field.is === "flags") properties.push(...bits(field));
      else if (field.is === "optional" && field.lazy)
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
      `function ${formName(kind, form)}(io, node) {`,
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
    const [, later] = splitFields(schema[kind]);
    if (later.length === 0) return [];
    const reads = later.map(([name, field]) => `let $${name}; ${read(field, `$${name}`)}`);
    const members = later.map(([name]) => `${name}: $${name}`);
    return [`function ${kind}Members(io, trailer) { ${reads.join("\n")} return { ${members} }; }`];
  }

  const functions = [
    ...kinds.flatMap(membersReader),
    ...kinds.flatMap((kind) =>
      schema[kind].packedTags ? `function ${kind}_packed(io, _, tag) { return io.${kind}(tag); }` : [],
    ),
    ...[...childNames()].map(dispatcher),
    ...kinds.flatMap((kind) => schema[kind].forms?.map((form) => formReader(kind, form)) ?? []),
  ];
  return [`const choices = [${choices}];`, ...functions].join("\n");
}

function bits(field: Flags): [string, string][] {
  return field.bits.flatMap((bit, index) =>
    typeof bit === "string" ? [[bit, `($flags & ${1 << index}) !== 0`]] : [],
  );
}
