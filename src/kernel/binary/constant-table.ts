import type { Constant } from "../schema/nodes.ts";
import type { Component } from "./component.ts";
import { corrupt } from "./corrupt.ts";
import { Decoder } from "./decoder.ts";
import { Encoder } from "./encoder.ts";

/** A constant inside a constant takes more stack frames than a node inside a node. */
const EXTRA_DEPTH = 1;

/** Like the other tables it only grows, but an entry is a tree, and is known by identity. */
export class ConstantTable {
  readonly #component: Component;
  /** Where each stored constant starts in the component, then where the last ends. */
  readonly #bounds: readonly number[];
  readonly #decoded: (Constant | undefined)[];
  readonly #indexes = new Map<Constant, number>();
  readonly #added: Buffer[] = [];
  readonly #addedIndexes = new Map<string, number>();

  constructor(component: Component) {
    this.#component = component;
    this.#bounds = component.stored.constantBounds();
    this.#decoded = new Array(this.#bounds.length - 1);
  }

  get length(): number {
    return this.#decoded.length + this.#added.length;
  }

  /** Where each stored constant starts in the component. */
  get starts(): readonly number[] {
    return this.#bounds.slice(0, -1);
  }

  get(index: number, depth = 0): Constant {
    return this.#decoded[index] ?? this.#decode(index, depth);
  }

  /** Adds the constant if it is new, after those that it holds: a reader needs them first. */
  indexOf(constant: Constant, depth: number): number {
    let index = this.#indexes.get(constant);
    if (index === undefined) {
      const bytes = this.#encode(constant, depth + EXTRA_DEPTH);
      // Equal constants get one entry, so the bytes do not depend on which objects a transform happened to share.
      const text = bytes.toString("latin1");
      index = this.#addedIndexes.get(text) ?? this.#decoded.length + this.#added.push(bytes) - 1;
      this.#addedIndexes.set(text, index);
      this.#indexes.set(constant, index);
    }
    return index;
  }

  /** The entries, encoded from their nodes if `reencode`, or else copied. */
  entries(reencode: boolean): Buffer[] {
    const stored = Array.from(this.#decoded, (_, index) =>
      reencode
        ? this.#encode(this.get(index), 0)
        : this.#component.bytes.subarray(this.#bounds[index], this.#bounds[index + 1]),
    );
    return [...stored, ...this.#added];
  }

  #decode(index: number, depth: number): Constant {
    const [start, end] = this.#bounds.slice(index, index + 2);
    if (start === undefined || end === undefined) throw corrupt(`it has no constant ${index}`);
    const decoder = new Decoder(this.#component, start, end, depth + EXTRA_DEPTH);
    decoder.constantLimit = index;
    const constant = this.#component.codec.read.Constant(decoder);
    this.#decoded[index] = constant;
    this.#indexes.set(constant, index);
    return constant;
  }

  #encode(constant: Constant, depth: number): Buffer {
    const encoder = new Encoder(this.#component, { origin: 0, capacity: 32, depth });
    this.#component.codec.write.Constant(encoder, constant);
    return encoder.finish();
  }
}
