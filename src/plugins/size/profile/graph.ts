import { readFileSync } from "node:fs";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";

/** Just under the longest string that Node can parse, and that of some 250 MB of machine code. */
const MAX_PROFILE_SIZE = 500_000_000;

const NODE_FIELDS = ["type", "name", "id", "self_size", "edge_count"];
const EDGE_FIELDS = ["type", "name_or_index", "to_node"];
const NODE = NODE_FIELDS.length;
const EDGE = EDGE_FIELDS.length;

/** V8's heap snapshot format, as far as gen_snapshot uses it. */
interface HeapSnapshot {
  readonly snapshot: {
    readonly meta: {
      readonly node_fields: readonly string[];
      readonly node_types: readonly [readonly string[]];
      readonly edge_fields: readonly string[];
      readonly edge_types: readonly [readonly string[]];
    };
  };
  readonly nodes: readonly number[];
  readonly edges: readonly number[];
  readonly strings: readonly string[];
}

/** Every object that gen_snapshot wrote, with its size and what it refers to. An object is a number below `size`. */
export class ObjectGraph {
  readonly size: number;
  readonly #heap: HeapSnapshot;
  readonly #firstEdge: Uint32Array;
  readonly #property: number;

  constructor(heap: HeapSnapshot) {
    const meta = heap?.snapshot?.meta;
    if (`${meta?.node_fields} ${meta?.edge_fields}` !== `${NODE_FIELDS} ${EDGE_FIELDS}`)
      throw unreadable("its layout is not one that this dart-build knows");
    this.#heap = heap;
    this.#property = meta.edge_types[0].indexOf("property");
    this.size = heap.nodes.length / NODE;
    this.#firstEdge = new Uint32Array(this.size + 1);
    for (let object = 0, edge = 0; object < this.size; object++) {
      edge += this.#field(object, 4) * EDGE;
      this.#firstEdge[object + 1] = edge;
    }
  }

  typeOf(object: number): string {
    return this.#heap.snapshot.meta.node_types[0][this.#field(object, 0)] as string;
  }

  nameOf(object: number): string {
    return this.#heap.strings[this.#field(object, 1)] as string;
  }

  bytesOf(object: number): number {
    return this.#field(object, 3);
  }

  /** The object in a field, such as `owner_`. */
  follow(object: number | undefined, field: string): number | undefined {
    return object === undefined ? undefined : this.followAll(object, field)[0];
  }

  /** The root has its fields twice: for the VM's snapshot, and for the app's. */
  followAll(object: number, field: string): number[] {
    const { edges, strings } = this.#heap;
    const found: number[] = [];
    const end = this.#firstEdge[object + 1] as number;
    for (let edge = this.#firstEdge[object] as number; edge < end; edge += EDGE) {
      if (edges[edge] === this.#property && strings[edges[edge + 1] as number] === field)
        found.push((edges[edge + 2] as number) / NODE);
    }
    return found;
  }

  forEachReferent(object: number, visit: (referent: number) => void): void {
    const end = this.#firstEdge[object + 1] as number;
    for (let edge = this.#firstEdge[object] as number; edge < end; edge += EDGE)
      visit((this.#heap.edges[edge + 2] as number) / NODE);
  }

  #field(object: number, index: number): number {
    return this.#heap.nodes[object * NODE + index] as number;
  }
}

export function readObjectGraph(profile: HashedFile): ObjectGraph {
  if (profile.size > MAX_PROFILE_SIZE) throw unreadable("it is larger than 500 MB");
  let heap: HeapSnapshot;
  try {
    heap = JSON.parse(readFileSync(profile.path, "utf8"));
  } catch (cause) {
    throw unreadable("it is not JSON", cause);
  }
  return new ObjectGraph(heap);
}

export function unreadable(why: string, cause?: unknown): BuildError {
  return new BuildError({
    code: "size-profile-unusable",
    message: `gen_snapshot's size profile cannot be used: ${why}.`,
    hint: 'Update dart-build. "dart-build size <file>" reports on the output by section, with no profile.',
    cause,
  });
}
