import { gather, type Item, pathTo } from "./items.ts";

/** What the page shows. It is kept after the `#` of the address, so that Back, a reload and a link restore it. */
export interface Address {
  readonly target: string | undefined;
  /** Whether the runtime and the file format's own sections are shown too. */
  readonly everything: boolean;
  /** One step for each level of the zoom. */
  readonly path: readonly string[];
}

export function readAddress(): Address {
  const query = new URLSearchParams(location.hash.slice(1));
  return { target: query.get("target") ?? undefined, everything: query.has("all"), path: query.getAll("in") };
}

export function pushAddress({ target = "", everything, path }: Address): void {
  const query = new URLSearchParams([
    ["target", target],
    ...(everything ? [["all", ""]] : []),
    ...path.map((step) => ["in", step]),
  ]);
  history.pushState(null, "", `#${query}`);
}

const stepTo = ({ kind, name, gathered }: Item): string =>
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
