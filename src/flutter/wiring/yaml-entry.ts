/** Adds one entry to a YAML text and takes it out again, without touching any other byte. */
import { type Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, type Pair } from "yaml";
import { parseYaml } from "../../dart/project/dart-yaml.ts";
import { lineEndingOf } from "./platform.ts";

/** Ends the line of a key that was added for the entry, and so goes with it. */
const ADDED = ' # Added by "dart-build init".';

export interface YamlEntry {
  /** The keys that lead to its map or list. Those that are missing are added. */
  readonly keys: readonly string[];
  readonly in: "map" | "list";
  /** One line, in flow style. */
  readonly text: string;
  /** Recognizes it by its value. */
  matches(value: unknown): boolean;
}

export function parse(text: string): Document {
  // To Dart a lone carriage return ends a line, but not to this parser.
  return parseYaml(text.replace(/\r(?!\n)/g, "\n")).document;
}

/** The entry becomes the first of its collection. In a form that this cannot edit, the result is not what was meant. */
export function addEntry(text: string, entry: YamlEntry): string {
  const { root, pairs } = follow(text, entry.keys);
  const missing = entry.keys.slice(pairs.length);
  const pair = pairs.at(-1);
  const parent = pair ? pair.value : root;

  if (isCollection(parent) && parent.flow) {
    const [open, close] = entry.in === "list" ? "[]" : "{}";
    const nested = missing.reduceRight(
      (inner, key, index) => `${key}: ${index === missing.length - 1 ? open + inner + close : `{${inner}}`}`,
      entry.text,
    );
    return insert(text, startOf(parent) + 1, parent.items.length > 0 ? `${nested}, ` : nested);
  }
  const column = isCollection(parent) ? columnOf(text, parent) : columnOf(text, pair?.key) + 2;
  const lines = [...missing.map((key) => `${key}:${ADDED}`), (entry.in === "list" ? "- " : "") + entry.text]
    .map((line, depth) => lineEndingOf(text) + " ".repeat(column + 2 * depth) + line)
    .join("");
  return insert(text, pair ? lineEnd(text, startOf(pair.key)) : text.search(/(\r\n|\r|\n)?$/), lines);
}

/** Also removes the keys that were added for it, unless they have gained other entries. */
export function removeEntry(text: string, entry: YamlEntry): string {
  const { pairs, item } = locate(text, entry);
  if (!item) return text;
  let rest = removeItem(text, pairs.at(-1)?.value, item);
  for (let depth = entry.keys.length; depth > 0; depth--) {
    const { root, pairs: left } = follow(rest, entry.keys.slice(0, depth));
    const [pair, parent] = [left.at(-1) as Pair, left.at(-2)?.value ?? root];
    const isEmpty = !isCollection(pair.value) || pair.value.items.length === 0;
    const line = rest.slice(startOf(pair.key), lineEnd(rest, startOf(pair.key)));
    if (!isEmpty || !(line.endsWith(ADDED) || (isCollection(parent) && parent.flow))) break;
    rest = removeItem(rest, parent, pair);
  }
  return rest;
}

/** The entry's key if it is in a map, or else an empty string. Undefined if it is absent. */
export function findEntry(text: string, entry: Omit<YamlEntry, "text">): string | undefined {
  const { item } = locate(text, entry);
  return item && (isNode(item) ? "" : String(item.key));
}

function locate(text: string, entry: Omit<YamlEntry, "text">): { pairs: Pair[]; item?: Pair | Node } {
  const { pairs } = follow(text, entry.keys);
  const parent = pairs[entry.keys.length - 1]?.value;
  const matches = (node: unknown): boolean => isNode(node) && entry.matches(node.toJSON());
  if (isMap(parent)) return { pairs, item: parent.items.find(({ value }) => matches(value)) };
  return { pairs, item: isSeq<Node>(parent) ? parent.items.find(matches) : undefined };
}

/** The pairs with these keys, each inside the one before, as far as they exist. */
function follow(text: string, keys: readonly string[]): { root: unknown; pairs: Pair[] } {
  const root = parse(text).contents;
  const pairs: Pair[] = [];
  for (const name of keys) {
    const map = pairs.length > 0 ? pairs.at(-1)?.value : root;
    const pair = isMap(map) && map.items.find(({ key }) => isScalar(key) && key.value === name);
    if (!pair) break;
    pairs.push(pair);
  }
  return { root, pairs };
}

function removeItem(text: string, parent: unknown, item: Pair | Node): string {
  const [first, last] = isNode(item)
    ? [item, item]
    : [item.key, isCollection(item.value) ? item.value : item.key];
  const [start, end] = [startOf(first), (last as Node).range?.[1] ?? 0];
  if (isCollection(parent) && parent.flow)
    return text.slice(0, start) + text.slice(end).replace(/^\s*, ?/, "");
  // An item of a block has its lines to itself, and takes the line break before them along.
  const before = text.slice(0, start).replace(/(\r\n|\r|\n)[^\r\n]*$/, "");
  return before + text.slice(lineEnd(text, text.slice(0, end).trimEnd().length));
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function columnOf(text: string, node: unknown): number {
  return (/[^\r\n\uFEFF]*$/.exec(text.slice(0, startOf(node))) as RegExpExecArray)[0].length;
}

function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/[\r\n]|$/);
}

function insert(text: string, offset: number, added: string): string {
  return text.slice(0, offset) + added + text.slice(offset);
}
