import type { PartKind } from "../report.ts";
import { fullName, type Item } from "./items.ts";

/** Enough for any real query, and few enough for one bit each. */
const MAX_WORDS = 30;

/** What joins a member to its class, and a file to its folder, in the name that the table shows. */
const JOINTS: Partial<Record<PartKind, string>> = { class: ".", folder: "/" };

/**
 * The items that have one of the words in their own name, and the others there or in a name above.
 * With a `kind`, only items of that kind match. Sets `found` on every item.
 */
export function search(root: Item, query: string, kind: PartKind | undefined): Item[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
  const everyWord = 2 ** words.length - 1;
  const matches: Item[] = [];
  const visit = (item: Item, above: number, isInMatch: boolean): number => {
    const name = item.name.toLowerCase();
    const joint = item.parent && JOINTS[item.parent.kind];
    const has = (word: string): boolean =>
      (joint && word.includes(joint) ? `${item.parent?.name.toLowerCase()}${joint}${name}` : name).includes(
        word,
      );
    const own = words.reduce((bits, word, index) => (has(word) ? bits | (1 << index) : bits), 0);
    const isMatch = own !== 0 && (own | above) === everyWord && item.kind === (kind ?? item.kind);
    if (isMatch) matches.push(item);
    let inside = 0;
    for (const child of item.children ?? []) inside += visit(child, above | own, isInMatch || isMatch);
    item.found = isInMatch || isMatch ? item.bytes : inside;
    return item.found;
  };
  root.found = (root.children ?? []).reduce((sum, child) => sum + visit(child, 0, false), 0);
  return matches;
}

/** Ranks a match: 2 if the query is its whole name, 1 if it is but for case, and otherwise 0. */
export function exactness(query: string): (item: Item) => number {
  const lowered = query.toLowerCase();
  return (item) => {
    const own = item.name.replace(/^package:/, "");
    // This spares nearly every match the search for its full name.
    if (!lowered.endsWith(own.toLowerCase())) return 0;
    const names = [own, item.name, fullName(item).name];
    return names.includes(query) ? 2 : Number(names.some((name) => name.toLowerCase() === lowered));
  };
}
