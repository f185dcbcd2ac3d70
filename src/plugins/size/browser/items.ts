import type { PagePart } from "../page-data.ts";
import { type Located, locate } from "../ranking.ts";
import { type PartKind, total } from "../report.ts";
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
  /** How many parts it stands for, if it is only a box around those that are too small to draw. */
  readonly gathered?: number;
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

/** The children that take room in the map, in order of size. A part that is gone is drawn as it was. */
export function drawnChildren(parent: Item): Item[] {
  return parent.children?.filter((child) => areaOf(child, parent) > 0) ?? [];
}

export function areaOf({ bytes, before = 0 }: Item, parent: Item): number {
  return parent.bytes > 0 ? bytes : before;
}

/** One item for the `count` smallest children. */
export function gather(parent: Item, count: number): Item {
  const children = drawnChildren(parent).slice(-count);
  const sum = (pick: (item: Item) => number): number =>
    children.reduce((bytes, item) => bytes + pick(item), 0);
  return {
    name: `${children.length.toLocaleString("en-US")} smaller`,
    kind: "group",
    bytes: total(children),
    before: parent.before === undefined ? undefined : sum(({ before = 0 }) => before),
    found: sum(({ found }) => found),
    gathered: children.length,
    parent,
    children,
  };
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
