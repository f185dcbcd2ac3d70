/** The parts of the plugin reference that come from src/core/hooks.ts. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import {
  isInterfaceDeclaration,
  isPropertySignatureDeclaration,
  isTupleTypeNode,
  isTypeReferenceNode,
} from "typescript/ast/is";
import { root } from "./constants.ts";
import { brief, commentOf, withStatements } from "./doc-comments.ts";

const codeList = (items: readonly string[]): string => items.map((item) => `\`${item}\``).join(", ");

/** A section for each member of the interface `Hooks`. */
export function describeHooks(source: string): string[] {
  const taps = builtInTaps();
  return withStatements(source, (statements) => {
    const hooks = statements.filter(isInterfaceDeclaration).find(({ name }) => name.text === "Hooks");
    if (!hooks) throw new Error("The source declares no interface Hooks.");
    return hooks.members.filter(isPropertySignatureDeclaration).map((member) => {
      const name = member.name.getText();
      const comment = commentOf(source, member);
      const types = member.type && isTypeReferenceNode(member.type) ? (member.type.typeArguments ?? []) : [];
      const [value, rest] = member.type?.getText().startsWith("Waterfall<") ? types : [undefined, ...types];
      if (!comment || !rest || !isTupleTypeNode(rest))
        throw new Error(
          `The hook ${name} needs a doc comment, and the type Hook<[...]> or Waterfall<Value, [...]>.`,
        );
      const parameters = [
        ...(value ? [`value: ${value.getText()}`] : []),
        ...rest.elements.map((it) => it.getText()),
      ];
      const plugins = [...(taps.get(name) ?? [])].sort();
      const facts = [
        `- A tap gets \`(${brief(parameters.join(", "))})\`${value ? ", and may return a new value" : ""}.`,
        ...(plugins.length > 0 ? [`- Built-in plugins that tap it: ${codeList(plugins)}.`] : []),
      ];
      return [`### ${name}`, comment, facts.join("\n")].join("\n\n");
    });
  });
}

/** A list of the properties of `Stage`, which are the only commented numbers in the file. */
export function describeStages(source: string): string {
  return [...source.matchAll(/\/\*\* (.*) \*\/\s+(\w+): (-?\d+),/g)]
    .map(([, comment, name, number]) => `- \`Stage.${name}\` (${number}) ${comment}`)
    .join("\n");
}

/** The plugins that tap each hook. A plugin's folder has its name. */
function builtInTaps(): Map<string, Set<string>> {
  const folder = join(root, "src/plugins");
  const taps = new Map<string, Set<string>>();
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (!file.endsWith(".ts")) continue;
    for (const [, hook = ""] of readFileSync(join(folder, file), "utf8").matchAll(/\bhooks\.(\w+)\s*\.tap/g))
      taps.set(hook, (taps.get(hook) ?? new Set<string>()).add(pluginOf(file)));
  }
  return taps;
}

/** The bundled transforms each have a folder inside that of the `transforms` plugin. */
function pluginOf(file: string): string {
  const [first = "", second = ""] = dirname(file).split(sep);
  return (first === "transforms" && second) || first;
}
