/** A seeded source of choices. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(limit: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % limit;
  }

  pick<T>(items: readonly T[]): T {
    if (items.length === 0) throw new NoChoice();
    return items[this.below(items.length)] as T;
  }

  /** Calls one of the functions. */
  any<T>(...makers: (() => T)[]): T {
    return this.pick(makers)();
  }
}

/** The edit does not apply to the place that was drawn. */
export class NoChoice extends Error {}
