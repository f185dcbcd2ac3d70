import { gather, type Item, pathTo } from "./items.ts";

/** What the page shows. It is kept after the `#` of the address, so that Back, a reload and a link restore it. */
export interface Address {
  readonly target: string | undefined;
  /** Whether the runtime and the file format's own sections are shown too. */
  readonly everything: boolean;
  /** One step for each level of the zoom. */
  readonly path: readonly string[];
  /** The step from there to the selected part. */
  readonly selected?: string | undefined;
  readonly search?: string | undefined;
  /** The kind of part that the table lists, if not the contents. */
  readonly list?: string | undefined;
  /** A column's title and a direction, unless the table is in its first order. */
  readonly sort?: string | undefined;
}

const TEXTS = ["target", "selected", "search", "list", "sort"] as const;

export function readAddress(): Address {
  const query = new URLSearchParams(location.hash.slice(1));
  const texts = Object.fromEntries(TEXTS.map((key) => [key, query.get(key) ?? undefined]));
  return { target: undefined, ...texts, everything: query.has("all"), path: query.getAll("in") };
}

/** Back undoes a `push`, such as a zoom. Each letter of a search only replaces the address. */
export function writeAddress(address: Address, how: "push" | "replace"): void {
  const query = new URLSearchParams([
    ...TEXTS.flatMap((key) => (address[key] ? [[key, address[key]]] : [])),
    ...(address.everything ? [["all", ""]] : []),
    ...address.path.map((step) => ["in", step]),
  ]);
  history[`${how}State`](null, "", `#${query}`);
}

export const stepTo = ({ kind, name, gathered }: Item): string =>
  gathered ? `smaller ${gathered}` : `${kind} ${name}`;

export function stepsTo(item: Item): string[] {
  return pathTo(item).slice(1).map(stepTo);
}

/** Follows the steps as far as they lead, since the report may have been written again. */
export function follow(item: Item, [step, ...rest]: readonly string[]): Item {
  const count = /^smaller ([1-9]\d*)$/.exec(step ?? "")?.[1];
  const next = count ? gather(item, Number(count)) : item.children?.find((child) => stepTo(child) === step);
  return next?.children ? follow(next, rest) : item;
}
