import { type Part, type PartKind, total } from "./report.ts";

/** A part while its bytes are being counted. */
export class Tally {
  /** Its own, without its children's. */
  bytes = 0;
  readonly depth: number;
  #children: Map<string, Tally> | undefined;

  constructor(
    readonly kind: PartKind = "group",
    readonly name: string = "",
    readonly parent?: Tally,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** The child of that kind and name, made on first use. */
  child(kind: PartKind, name: string): Tally {
    this.#children ??= new Map();
    const key = `${kind} ${name}`;
    if (!this.#children.has(key)) this.#children.set(key, new Tally(kind, name, this));
    return this.#children.get(key) as Tally;
  }

  /** Takes in parts that were counted earlier. */
  addAll(parts: readonly Part[]): void {
    for (const { kind, name, bytes, children } of parts) {
      if (children) this.child(kind, name).addAll(children);
      else this.child(kind, name).bytes += bytes;
    }
  }

  /** The smallest part that holds both. */
  commonWith(other: Tally): Tally {
    let [a, b]: [Tally, Tally] = [this, other];
    while (a !== b) {
      if (a.depth >= b.depth) a = a.parent as Tally;
      else b = b.parent as Tally;
    }
    return a;
  }

  /** Its children that have bytes, the largest first. */
  toParts(): Part[] {
    return [...(this.#children?.values() ?? [])]
      .map((child) => child.#toPart())
      .filter(({ bytes }) => bytes > 0)
      .sort((a, b) => b.bytes - a.bytes || (a.name < b.name ? -1 : 1));
  }

  #toPart(): Part {
    const { name, kind } = this;
    if (!this.#children) return { name, kind, bytes: this.bytes };
    const children = this.toParts();
    return { name, kind, bytes: total(children), children };
  }
}
