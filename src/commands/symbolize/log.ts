/** Finds Dart's address-only stack traces in a log. Any line may have a logger's text before and after. */

const BUILD_ID = /\bbuild_id: '([\da-f]+)'/i;
const LOADED_AT = /instructions(?:: |=)([\da-f]+)\b/gi;
const FRAME =
  /#(\d+)\s+abs\s+([\da-f]+)(?:\s+unit\s+\d+)?(?:\s+virt\s+[\da-f]+)?\s+(_?kDart\w+)\+0x([\da-f]+)/i;

/** One stack trace's header. */
export interface Header {
  readonly line: number;
  readonly buildId: string;
}

export interface RawFrame {
  readonly line: number;
  readonly isFirst: boolean;
  /** The text around it. */
  readonly before: string;
  readonly after: string;
  readonly symbol: string;
  readonly offset: bigint;
  /** Absent if the log has no header for it. */
  readonly header: Header | undefined;
}

export function findTraces(lines: readonly string[]): { headers: Header[]; frames: RawFrame[] } {
  const [headers, frames]: [Header[], RawFrame[]] = [[], []];
  // A frame's address tells which header is its own, also where processes share a log or a header is lost.
  const byBase = new Map<bigint, Header>();
  let open: Header | undefined;
  for (const [line, text] of lines.entries()) {
    const buildId = BUILD_ID.exec(text)?.[1]?.toLowerCase();
    if (buildId) {
      open = { line, buildId };
      headers.push(open);
    }
    const bases = [...text.matchAll(LOADED_AT)].map(([, base]) => BigInt(`0x${base}`));
    for (const base of bases) open ? byBase.set(base, open) : byBase.delete(base);
    if (bases.length > 0) open = undefined;

    const match = FRAME.exec(text);
    if (!match) continue;
    const [whole, number, address, symbol = "", hex] = match;
    const offset = BigInt(`0x${hex}`);
    const header = byBase.get(BigInt(`0x${address}`) - offset);
    const [before, after] = [text.slice(0, match.index), text.slice(match.index + whole.length)];
    frames.push({ line, isFirst: Number(number) === 0, before, after, symbol, offset, header });
  }
  return { headers, frames };
}
