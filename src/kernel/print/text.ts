import { tooDeep } from "../errors.ts";
import type { Reference } from "../model/reference.ts";
import type { Constant, Node } from "../schema/nodes.ts";
import { type Kind, MAX_DEPTH } from "../schema/schema.ts";

export type Templates<K extends Kind = Kind> = {
  readonly [Key in K]: (node: Node<Key>, text: Text) => string;
};

/** A longer constant is printed once, at the end. Constants share parts, so inlining can be exponential. */
const INLINE_CONSTANT = 100;
const MAX_INDENT = 40;

/** The state of printing one node: the indentation, and names for what has none. */
export class Text {
  readonly #templates: Templates;
  readonly #home: Reference | undefined;
  readonly #constants = new Map<Constant, string>();
  readonly #footnotes: string[] = [];
  #names = new Map<Node, string>();
  #level = 0;
  #depth = 0;

  /** @param home The library whose own names need no prefix. */
  constructor(templates: Templates, home: Reference | undefined) {
    this.#templates = templates;
    this.#home = home;
  }

  of(node: Node | null): string {
    if (!node) return "";
    if (++this.#depth > MAX_DEPTH) throw tooDeep(this.#home);
    // Numbering restarts in each member, so that an edit to one leaves the text of the others alone.
    if ("reference" in node) this.#names = new Map();
    const text = this.#templates[node.kind](node as never, this);
    this.#depth--;
    return text;
  }

  list(nodes: readonly Node[], separator = ", "): string {
    let text = "";
    for (let index = 0; index < nodes.length; index++)
      text += (index > 0 ? separator : "") + this.of(nodes[index] as Node);
    return text;
  }

  /** `<A, B>`, or nothing. */
  angled(nodes: readonly Node[]): string {
    if (nodes.length === 0) return "";
    // A type argument takes more stack frames than other nodes, so it counts twice.
    this.#depth++;
    const text = `<${this.list(nodes)}>`;
    this.#depth--;
    return text;
  }

  /** The node with `prefix` before it, or nothing. */
  after(prefix: string, node: Node | null): string {
    return node ? prefix + this.of(node) : "";
  }

  /** The nodes between braces, one to a line. */
  braced(nodes: readonly Node[]): string {
    if (nodes.length === 0) return "{}";
    this.#level++;
    const lines = this.newline + this.list(nodes, this.newline);
    this.#level--;
    return `{${lines}${this.newline}}`;
  }

  get newline(): string {
    return `\n${"  ".repeat(Math.min(this.#level, MAX_INDENT))}`;
  }

  /** A name from the home library or `dart:core` has no prefix. Others get the end of their URI, as in `io::File`. */
  reference(reference: Reference | null): string {
    if (!reference) return "?";
    const { library, qualifiedName } = reference;
    if (!this.#home || library === this.#home || library.name === "dart:core") return qualifiedName;
    return `${/([^/:]*?)(\.dart)?$/.exec(library.name)?.[1]}::${qualifiedName}`;
  }

  /** The name of a variable, or a number for a temporary, label or case. */
  name(node: Node, prefix: string): string {
    if ("name" in node && node.name) return node.name;
    if (!this.#names.has(node)) this.#names.set(node, `${prefix}${this.#names.size + 1}`);
    return this.#names.get(node) as string;
  }

  constant(constant: Constant): string {
    let text = this.#constants.get(constant);
    if (text === undefined) {
      this.#depth++;
      text = this.of(constant);
      this.#depth--;
      if (text.length > INLINE_CONSTANT && constant.kind !== "StringConstant")
        text = `#C${this.#footnotes.push(text)}`;
      this.#constants.set(constant, text);
    }
    return text;
  }

  constants(constants: readonly Constant[]): string {
    const texts: string[] = [];
    for (const constant of constants) texts.push(this.constant(constant));
    return texts.join(", ");
  }

  footnotes(): string {
    return this.#footnotes.map((text, index) => `\n#C${index + 1} = ${text}`).join("");
  }
}

/** Each word whose flag is set, with a space after it. */
export function words(flags: Readonly<Record<string, boolean>>): string {
  return Object.keys(flags).reduce((text, word) => (flags[word] ? `${text}${word} ` : text), "");
}

export const commas = (...parts: string[]): string => parts.filter(Boolean).join(", ");
export const quote = (text: string): string => JSON.stringify(text).replaceAll("$", "\\$");
export const double = (value: number): string =>
  Object.is(value, -0)
    ? "-0.0"
    : Number.isInteger(value) && Math.abs(value) < 1e21
      ? `${value}.0`
      : String(value);

/** `(a, [b])` or `(a, {b})` */
export function parameterList(
  {
    positional,
    named,
    requiredCount,
  }: { positional: readonly Node[]; named: readonly Node[]; requiredCount: number },
  t: Text,
): string {
  const required = t.list(positional.slice(0, requiredCount));
  const optional = t.list(positional.slice(requiredCount));
  return `(${commas(required, optional && `[${optional}]`, named.length > 0 ? `{${t.list(named)}}` : "")})`;
}
