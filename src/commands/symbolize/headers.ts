import type { Line } from "./lines.ts";

/** The line of a trace's header that has the build id. */
export interface Header {
  readonly index: number;
  readonly lineNumber: number;
  /** The index of the last line above that reports an unhandled exception. */
  readonly announcedAt: number;
  readonly buildId: string;
}

export const BANNER = "*** *** ***";
const BUILD_ID = /build_id: +(?:\\*'+|\\+u0027|&#?\w+;)([\da-f]+)/i;
const LOADED_AT = /instructions(?:: |=)([\da-f]{1,16})\b/gi;

/** Follows the headers of the VM's traces through a log, to tell which build each frame is from. */
export class Headers {
  readonly all: Header[] = [];
  /** A frame's address tells which header is its own, also where processes share a log or a header is lost. */
  readonly #byBase = new Map<bigint, string>();
  /** The id whose addresses are yet to come. */
  #awaitingBases: string | undefined;
  /** The header of the trace that is being read. */
  #current: { readonly buildId: string; hasBases: boolean; hasFrames: boolean } | undefined;
  /** The ids of the headers since the last frame. */
  readonly #unused = new Set<string>();
  #announcedAt = -1;
  #depth = Number.POSITIVE_INFINITY;

  read({ text, index, number }: Omit<Line, "separator">): void {
    if (/Unhandled exception/i.test(text)) this.#announcedAt = index;
    if (text.includes(BANNER)) this.#current = undefined;
    const buildId = BUILD_ID.exec(text)?.[1]?.toLowerCase();
    if (buildId) {
      this.all.push({ index, lineNumber: number, announcedAt: this.#announcedAt, buildId });
      this.#awaitingBases = buildId;
      this.#unused.add(buildId);
      this.#current = this.#unused.size === 1 ? { buildId, hasBases: false, hasFrames: false } : undefined;
    }
    if (!text.includes("instructions")) return;
    const bases = Array.from(text.matchAll(LOADED_AT), ([, base]) => BigInt(`0x${base}`));
    if (bases.length === 0) return;
    const id = this.#awaitingBases;
    for (const base of bases) id ? this.#byBase.set(base, id) : this.#byBase.delete(base);
    if (!id) this.#current = undefined;
    else if (this.#current) this.#current.hasBases = true;
    this.#awaitingBases = undefined;
  }

  /**
   * The build of the next frame, whose code was loaded at `base`. Without addresses to compare, that is the build of
   * the header right above its trace. A frame that contradicts this header is damaged, or from another process.
   */
  buildOf(depth: number, base: bigint | undefined): { buildId: string | undefined; contradicts: boolean } {
    const startsTrace = depth <= this.#depth;
    if (this.#current?.hasFrames === startsTrace) this.#current = undefined;
    this.#depth = depth;
    this.#unused.clear();
    const header = this.#current;
    if (header) header.hasFrames = true;
    if (header && (base === undefined || !header.hasBases))
      return { buildId: header.buildId, contradicts: false };
    const buildId = base === undefined ? undefined : this.#byBase.get(base);
    return { buildId, contradicts: header !== undefined && buildId === undefined };
  }
}
