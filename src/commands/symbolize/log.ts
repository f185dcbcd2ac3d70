/** Finds the frames of Dart code that a log gives only as addresses. Any line may have a logger's text around its frame. */
import { editLines } from "./lines.ts";

/** Where a frame is in the library: at an offset from one of its symbols, or else from its start. */
export interface Place {
  readonly symbol: string | undefined;
  readonly offset: bigint;
}

export interface RawFrame {
  /** As `editLines` counts, and in the file. */
  readonly index: number;
  readonly lineNumber: number;
  /** Its number in its trace. */
  readonly depth: number;
  /** The part of the line that it takes up. */
  readonly start: number;
  readonly end: number;
  /** Absent if the line was cut short. */
  readonly place: Place | undefined;
  /** Absent if the log does not say. */
  buildId: string | undefined;
}

/** The line of a trace's header that has the build id. */
export interface Header {
  readonly index: number;
  readonly buildId: string;
}

const BUILD_ID = /\bbuild_id: '([\da-f]+)'/i;
const LOADED_AT = /instructions(?:: |=)([\da-f]+)\b/gi;

/** As the VM prints it. Crashlytics drops the header, zeroes the address, and may wrap the frame as Java's. */
const VM_FRAME =
  /#(?<depth>\d+)\s+abs\s+(?<address>[\da-f]+)(?:\s+unit\s+\d+)?(?:\s+virt\s+[\da-f]+)?(?:\s+(?<symbol>_?kDart\w+)\+0x(?<offset>[\da-f]+))?(?:\(\.java\))?/i;
/** In Android's tombstones. A library that is loaded straight from its APK may be known only by its symbol. */
const ANDROID_FRAME =
  /#(?<depth>\d+)\s+pc\s+(?:0x)?(?<offset>[\da-f]+)\s+(?:\S*libapp\.so|\S+(?=.{0,40}\(_?kDart))(?: \(offset 0x[\da-f]+\))?(?: \((?<symbol>_?kDart\w+)\+(?<decimal>\d+)\))?(?: \(BuildId: (?<id>[\da-f]+)\))?/i;
/** In Apple's crash reports, and their list of the loaded libraries. */
const APPLE_FRAME =
  /(?<!\S)(?<depth>\d+)\s+App\s+0x(?<address>[\da-f]+)\s+(?:(?<symbol>_?kDart\w+)|0x[\da-f]+|App) \+ (?<decimal>\d+)/i;
const APPLE_IMAGE =
  /\b0x([\da-f]+) +- +0x([\da-f]+) +\+?(?:App|io\.flutter\.flutter\.app) [^<]{0,80}<([\da-f-]{32,36})>/i;

/** Every line of interest has one of these, and this test is much faster than the others. */
const MAY_MATTER = /#\d|App |build_id|instructions|flutter\.app/;

const hex = (digits = "0"): bigint => BigInt(`0x${digits}`);

export function findFrames(log: string): { headers: Header[]; frames: RawFrame[] } {
  const [headers, frames]: [Header[], RawFrame[]] = [[], []];
  // A frame's address tells which header is its own, also where processes share a log or a header is lost.
  const byBase = new Map<bigint, string>();
  let openId: string | undefined;
  // Apple lists the libraries after the frames.
  let awaitingImage: [RawFrame, address: bigint][] = [];

  editLines(log, ({ text, index, number }) => {
    if (!MAY_MATTER.test(text)) return text;
    const buildId = BUILD_ID.exec(text)?.[1]?.toLowerCase();
    if (buildId) headers.push({ index, buildId });
    openId = buildId ?? openId;
    const bases = [...text.matchAll(LOADED_AT)].map(([, base]) => hex(base));
    for (const base of bases) openId ? byBase.set(base, openId) : byBase.delete(base);
    if (bases.length > 0) openId = undefined;

    const add = (match: RegExpExecArray, place: Place | undefined, id?: string): RawFrame => {
      const [start, end, depth] = [match.index, match.index + match[0].length, Number(match.groups?.depth)];
      const frame = { index, lineNumber: number, depth, start, end, place, buildId: id?.toLowerCase() };
      frames.push(frame);
      return frame;
    };
    const [vm, android, apple] = [VM_FRAME, ANDROID_FRAME, APPLE_FRAME].map((form) => form.exec(text));
    const { depth, address, symbol, offset, decimal, id } = (vm ?? android ?? apple)?.groups ?? {};
    if (vm)
      add(vm, symbol ? { symbol, offset: hex(offset) } : undefined, byBase.get(hex(address) - hex(offset)));
    else if (android) add(android, { symbol, offset: decimal ? BigInt(decimal) : hex(offset) }, id);
    else if (apple) {
      // Apple gives a caller's return address, which may belong to the line after the call.
      const place = { symbol, offset: BigInt(decimal as string) - (depth === "0" ? 0n : 1n) };
      awaitingImage.push([add(apple, place), hex(address)]);
    }

    const [, from, to, uuid] = APPLE_IMAGE.exec(text) ?? [];
    if (uuid === undefined) return text;
    for (const [frame, at] of awaitingImage)
      if (hex(from) <= at && at <= hex(to)) frame.buildId = uuid.replaceAll("-", "").toLowerCase();
    awaitingImage = [];
    return text;
  });
  return { headers, frames };
}
