import type { Reference } from "../model/reference.ts";
import type { BackwardReader, ByteWriter } from "./bytes.ts";
import { corrupt } from "./corrupt.ts";
import type { StringTable } from "./tables.ts";

/** What a compiler pass noted about one node. The payload is opaque, and stays where it is in its table. */
export interface MetadataEntry {
  readonly table: MetadataTable;
  /** Which of the table's `tags`. */
  readonly tagIndex: number;
  readonly payloadOffset: number;
  /** The first byte of the node when it was read; 0 stands for the component. */
  readonly position: number;
  /** The member that the node was read in. */
  owner?: Reference | undefined;
}

/** An entry with the position that its node is written at. */
export type PlacedEntry = readonly [position: number, entry: MetadataEntry];

/** Its payload is a type, which may name the type parameters of the member around the node. */
export const SCOPED_TAG = "vm.call-site-attributes.metadata";

export class MetadataTable {
  readonly tags: string[] = [];
  /** By position. */
  readonly entries: MetadataEntry[] = [];
  readonly #strings: StringTable;

  constructor(
    readonly payloads: Buffer,
    maps: BackwardReader,
    strings: StringTable,
  ) {
    this.#strings = strings;
    const count = maps.word();
    if (count * 8 > maps.at - maps.floor) throw corrupt("the metadata index is too long");
    for (let tagIndex = count - 1; tagIndex >= 0; tagIndex--) {
      const pairs = maps.words(2 * maps.word());
      this.tags.push(strings.get(maps.word()));
      for (let at = 0; at < pairs.length; at += 2) {
        const [position, payloadOffset] = [pairs[at] as number, pairs[at + 1] as number];
        this.entries.push({ table: this, tagIndex, position, payloadOffset, owner: undefined });
      }
    }
    this.tags.reverse();
    this.entries.sort((a, b) => a.position - b.position);
  }

  /** The index of the first entry at or after `position`. */
  seek(position: number): number {
    let [low, high] = [0, this.entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.entries[middle] as MetadataEntry).position < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The entries of bytes that are copied to where they were. */
  between(start: number, end: number): PlacedEntry[] {
    return this.entries.slice(this.seek(start), this.seek(end)).map((entry) => [entry.position, entry]);
  }

  /** Whether the payload still means the same for a node that is now written in `owner`. */
  holds(entry: MetadataEntry, owner: Reference | undefined): boolean {
    return entry.table === this && (entry.owner === owner || this.tags[entry.tagIndex] !== SCOPED_TAG);
  }

  /** @param placed In ascending order. */
  writeMaps(out: ByteWriter, placed: readonly PlacedEntry[]): void {
    const maps = this.tags.map((tag) => ({ tag, words: [] as number[] }));
    for (const [position, entry] of placed) maps[entry.tagIndex]?.words.push(position, entry.payloadOffset);
    const used = maps.filter(({ words }) => words.length > 0);
    for (const { tag, words } of used) {
      out.word(this.#strings.indexOf(tag));
      out.words(words);
      out.word(words.length / 2);
    }
    out.word(used.length);
  }
}
