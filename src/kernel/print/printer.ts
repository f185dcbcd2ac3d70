import type { DartType, Declaration, Node } from "../schema/nodes.ts";
import { codeTemplates } from "./code.ts";
import { declarationTemplates } from "./declarations.ts";
import { type Templates, Text } from "./text.ts";
import { valueTemplates } from "./values.ts";

const templates: Templates = { ...declarationTemplates, ...codeTemplates, ...valueTemplates };

/**
 * Any node as text that reads like Dart, with what the front end has made explicit left in.
 * It is for people and for comparing: nothing parses it, and its details may change.
 */
export function print(node: Node): string {
  const text = new Text(templates, "reference" in node ? (node as Declaration).reference.library : undefined);
  return text.of(node) + text.footnotes();
}

export function printType(type: DartType): string {
  return new Text(templates, undefined).of(type);
}
