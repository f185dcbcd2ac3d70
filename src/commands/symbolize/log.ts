/** Finds the frames of Dart code that a log gives only as addresses. Any line may have a logger's text around its frame. */
import { BANNER, type Header, Headers } from "./headers.ts";
import { editLines } from "./lines.ts";
import { tooManyFrames } from "./problems.ts";

/** Where a frame is in the library: at an offset from one of its symbols, or else from its start. */
export interface Place {
  readonly symbol: string | undefined;
  readonly offset: bigint;
  /** From the library's start, where the VM gives that as well. */
  readonly virtual?: bigint;
}

export interface RawFrame extends Place {
  /** As `editLines` counts, and in the file. */
  readonly index: number;
  readonly lineNumber: number;
  /** Its number in its trace. */
  readonly depth: number;
  /** The part of the line that it takes up. */
  readonly start: number;
  readonly end: number;
  /** Absent if the log does not say. */
  buildId: string | undefined;
}

/** Frames that stay as addresses. */
export interface Unread {
  count: number;
  firstLine: number;
}

export interface Scan {
  readonly headers: readonly Header[];
  readonly frames: readonly RawFrame[];
  /** A tombstone's frames that only their build id can show to be Dart code. */
  readonly nativeFrames: readonly RawFrame[];
  /** What looks like a frame, but is cut short, contradicts its header or has an unknown form. */
  readonly unread: Readonly<Unread>;
  /** Whether the text is one line with a trace under it. */
  readonly hasTitle: boolean;
}

/** The largest log has room for about 650,000 of the VM's frames. */
const MAX_FRAMES = 1_000_000;

/** As the VM prints it. Crashlytics drops the header, zeroes the address, and may wrap the frame as Java's. */
const VM_FRAME =
  /#(?<depth>\d+)\s+abs\s+(?<address>[\da-f]+)(?:\s+unit\s+\d+)?(?:\s+virt\s+(?<virtual>[\da-f]+))?(?:\s+(?<symbol>_?kDart\w+)\+0x(?<offset>[\da-f]+))?(?:\(\.java\))?/i;
/** In Android's tombstones. The notes may give the offset in an APK, the symbol and the build id. */
const ANDROID_FRAME =
  /#(?<depth>\d+)\s+pc\s+(?:0x)?(?<offset>[\da-f]+)\s+(?<library>\S+)(?<notes>(?:\s+\([^()]{0,200}\)){0,5})/i;
const ANDROID_SYMBOL = /\((_?kDart\w+)\+(\d+)\)/;
const ANDROID_ID = /\bBuildId: ([\da-f]+)/i;
/** In Apple's crash reports, and their list of the loaded libraries. */
const APPLE_FRAME =
  /(?<!\S)(?<depth>\d+)\s+App\s+0x(?<address>[\da-f]+)\s+(?:(?<symbol>_?kDart\w+)|0x[\da-f]+|App) \+ (?<decimal>\d+)/i;
const APPLE_IMAGE =
  /\b0x([\da-f]+) +- +0x([\da-f]+) +\+?(?:App|io\.flutter\.flutter\.app) [^<]{0,80}<([\da-f-]{32,36})>/i;

/** The signs of a frame of Dart code, in whatever form. */
const LIKE_A_FRAME = new RegExp(
  [
    /kDart\w{0,40}Instructions(?:\s?[+%&\\]|$)/,
    /\babs\s+[\da-f]+\s+(?:virt|unit)\b|#\d+\s+abs\b/,
    /\bpc\s+(?:0x)?[\da-f]+\s.{0,300}libapp\.so|libapp\.so\s*(?:\+\s*\d|\s0x)/,
    /\d\s+App\s+0x[\da-f]+(?:\s*$|\s+(?:0x|App\b|<(?:redacted|unknown)>|\(Missing))/,
    /\bpc 0x[\da-f]+ fp 0x[\da-f]+ Unknown symbol/,
    /"(?:imageOffset|instruction_addr)"|\b0x[\da-f]+\s+<unknown>/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** Every line of interest has one of these, and this test is much faster than the others. */
const MAY_MATTER =
  /#\d|App\s|build_id|instructions|flutter\.app|kDart|abs\s|libapp|imageOffset|instruction_addr|<unknown>|Unknown symbol|Unhandled|Exception Type:|\*\*\* /;

const hex = (digits = "0"): bigint => BigInt(`0x${digits}`);

export function scanLog(log: string): Scan {
  const headers = new Headers();
  const [frames, nativeFrames]: [RawFrame[], RawFrame[]] = [[], []];
  const unread: Unread = { count: 0, firstLine: Number.POSITIVE_INFINITY };
  let traceStart: number | undefined;
  // Apple lists the libraries after the frames.
  let awaitingImage: [RawFrame, address: bigint][] = [];

  editLines(log, ({ text, index, number }) => {
    if (!MAY_MATTER.test(text)) return text;
    if (frames.length + nativeFrames.length + headers.all.length > MAX_FRAMES)
      throw tooManyFrames(MAX_FRAMES);
    headers.read({ text, index, number });
    // The report before this one may have been cut off before its list of libraries.
    if (text.includes("Exception Type:")) awaitingImage = [];
    const match = VM_FRAME.exec(text) ?? ANDROID_FRAME.exec(text) ?? APPLE_FRAME.exec(text);
    if (match || text.includes(BANNER) || headers.all.length > 0) traceStart ??= index;

    const [start, end] = match ? [match.index, match.index + match[0].length] : [0, 0];
    const { depth, address, virtual, symbol, offset, decimal, library, notes } = match?.groups ?? {};
    const frameAt = (place: Place, buildId?: string): RawFrame => ({
      index,
      lineNumber: number,
      depth: Number(depth),
      start,
      end,
      buildId,
      symbol: place.symbol,
      offset: place.offset,
      virtual: place.virtual,
    });

    if (LIKE_A_FRAME.test(text.slice(0, start)) || LIKE_A_FRAME.test(text.slice(end)))
      addUnread(unread, number);
    else if (library !== undefined) {
      const [, name, bytes] = ANDROID_SYMBOL.exec(notes ?? "") ?? [];
      const id = ANDROID_ID.exec(text.slice(start))?.[1]?.toLowerCase();
      const frame = frameAt({ symbol: name, offset: bytes ? BigInt(bytes) : hex(offset) }, id);
      if (name || library.includes("libapp.so")) frames.push(frame);
      else if (text.includes("libapp.so")) addUnread(unread, number);
      else if (id) nativeFrames.push(frame);
      // A library that was loaded straight from the APK may be the app's.
      else if (library.endsWith(".apk") && !/\+\d+\)/.test(text)) addUnread(unread, number);
    } else if (decimal !== undefined) {
      // Apple gives a caller's return address, which may belong to the line after the call.
      const frame = frameAt({ symbol, offset: BigInt(decimal) - (depth === "0" ? 0n : 1n) });
      frames.push(frame);
      awaitingImage.push([frame, hex(address)]);
    } else if (match) {
      const base = symbol && hex(address) !== 0n ? hex(address) - hex(offset) : undefined;
      const { buildId, contradicts } = headers.buildOf(Number(depth), base);
      if (!symbol || contradicts) addUnread(unread, number);
      else
        frames.push(
          frameAt({ symbol, offset: hex(offset), virtual: virtual ? hex(virtual) : undefined }, buildId),
        );
    }

    const [, from, to, uuid] = APPLE_IMAGE.exec(text) ?? [];
    if (uuid === undefined) return text;
    for (const [frame, at] of awaitingImage)
      if (hex(from) <= at && at <= hex(to)) frame.buildId = uuid.replaceAll("-", "").toLowerCase();
    awaitingImage = [];
    return text;
  });
  return { headers: headers.all, frames, nativeFrames, unread, hasTitle: traceStart === 1 };
}

export function addUnread(unread: Unread, lineNumber: number): void {
  unread.count++;
  unread.firstLine = Math.min(unread.firstLine, lineNumber);
}
