import type { PartKind } from "./report.ts";

interface Branching<T> {
  readonly name: string;
  readonly kind: PartKind;
  readonly children?: readonly T[];
}

/** A part with the parts above it, the outermost first. */
export interface Found<T> {
  readonly part: T;
  readonly above: readonly T[];
}

/** What to call a part away from its tree: `Image.getPixel` in `package:image/src/image.dart`. */
export interface Located {
  readonly name: string;
  readonly in: string;
}

/** The parts that pass, at any depth, without those inside them. */
export function findParts<T extends Branching<T>>(
  parts: readonly T[],
  passes: (part: T) => boolean,
): Found<T>[] {
  const found: Found<T>[] = [];
  const search = (siblings: readonly T[], above: readonly T[]): void => {
    for (const part of siblings) {
      if (passes(part)) found.push({ part, above });
      else if (part.children) search(part.children, [...above, part]);
    }
  };
  search(parts, []);
  return found;
}

export function leavesOf<T extends Branching<T>>(parts: readonly T[]): Found<T>[] {
  return findParts(parts, ({ children }) => !children);
}

/** The `count` that weigh most, without those that weigh nothing. */
export function largest<T extends Branching<T>>(
  found: readonly Found<T>[],
  weigh: (part: T) => number,
  count: number,
): (Located & { readonly part: T })[] {
  return found
    .filter(({ part }) => weigh(part) > 0)
    .sort((a, b) => weigh(b.part) - weigh(a.part))
    .slice(0, count)
    .map((item) => ({ ...locate(item), part: item.part }));
}

export function locate<T extends Branching<T>>({ part, above }: Found<T>): Located {
  const parent = above.at(-1);
  const library = above.find(({ kind }) => kind === "library");
  const outer = above.filter(({ kind }) => kind === "package" || kind === "group");
  const place = library?.name ?? outer.map(({ name }) => name).join(" ");
  if (parent?.kind === "folder") return { name: `${parent.name}/${part.name}`, in: place };
  // A constructor has its class in its name.
  if (parent?.kind !== "class" || part.name.startsWith("new ")) return { name: part.name, in: place };
  return { name: `${parent.name}${part.name.startsWith("(") ? " " : "."}${part.name}`, in: place };
}
