import type { PagePart } from "../page-data.ts";
import { type Located, locate } from "../ranking.ts";
import type { PartKind } from "../report.ts";
import { printable } from "../wording.ts";

/** A part that knows its place in the tree. */
export interface Item {
  readonly name: string;
  readonly kind: PartKind;
  readonly bytes: number;
  readonly before: number | undefined;
  readonly parent: Item | undefined;
  children: readonly Item[] | undefined;
  /** How many of its bytes the search has found. */
  found: number;
}

export function toItem({ name, kind, bytes, before, children }: PagePart, parent?: Item): Item {
  const item: Item = { name: printable(name), kind, bytes, before, parent, children: undefined, found: 0 };
  item.children = children?.map((child) => toItem(child, item));
  return item;
}

/** From the root to the item itself. */
export function pathTo(item: Item): Item[] {
  return item.parent ? [...pathTo(item.parent), item] : [item];
}

export function growthOf({ bytes, before = bytes }: Item): number {
  return bytes - before;
}

/** Where room is short, a library goes by its file's name. */
export function shortName({ name, kind }: Item): string {
  return kind === "library" ? name.replace(/^.*\/|\.dart$/g, "") : name;
}

export function fullName(item: Item): Located {
  return locate({ part: item, above: pathTo(item).slice(1, -1) });
}

export function descendants(item: Item, passes: (item: Item) => boolean, into: Item[] = []): Item[] {
  for (const child of item.children ?? []) {
    if (passes(child)) into.push(child);
    descendants(child, passes, into);
  }
  return into;
}

/** Enough for any real query, and few enough for one bit each. */
const MAX_WORDS = 30;

/**
 * The items that have one of the words in their own name, and the others there or in a name above.
 * A word with a dot may name a member with its class, as `Image.getPixel` does. Sets `found` on every item.
 */
export function search(root: Item, query: string): Item[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
  const everyWord = 2 ** words.length - 1;
  const matches: Item[] = [];
  const visit = (item: Item, above: number, isInMatch: boolean): number => {
    const name = item.name.toLowerCase();
    const has = (word: string): boolean =>
      word.includes(".") && item.parent?.kind === "class"
        ? `${item.parent.name.toLowerCase()}.${name}`.includes(word)
        : name.includes(word);
    const own = words.reduce((bits, word, index) => (has(word) ? bits | (1 << index) : bits), 0);
    const isMatch = own !== 0 && (own | above) === everyWord;
    if (isMatch) matches.push(item);
    let inside = 0;
    for (const child of item.children ?? []) inside += visit(child, above | own, isInMatch || isMatch);
    item.found = isInMatch || isMatch ? item.bytes : inside;
    return item.found;
  };
  root.found = (root.children ?? []).reduce((sum, child) => sum + visit(child, 0, false), 0);
  return matches;
}
