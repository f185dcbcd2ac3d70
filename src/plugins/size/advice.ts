/** What would make a target smaller, for the terminal, Markdown and the page. */
import { findParts, largest } from "./ranking.ts";
import { type CompressionSize, type Part, type TargetSize, total, type UnusedFlag } from "./report.ts";
import { compressionCost, variantsOf } from "./trade-off.ts";
import { printable, showShare, showSize } from "./wording.ts";

/** An asset of this size is worth a look: it is about a tenth of a small app's code. */
const LARGE_ASSET = 500_000;

export const ADVICE_TITLE = "What would shrink it";

export interface Advice {
  /** A flag, `duplicate files` or `large assets`. */
  readonly subject: string;
  /** About what it saves on disk, by itself. Absent if that is not known. */
  readonly bytes?: number;
  readonly zippedBytes?: number;
  /** What it costs, or what to do. */
  readonly note: string;
  /** The user's text: a line for each file, or for each set of equal files. */
  readonly files?: readonly string[];
}

const FLAG_COSTS: Record<UnusedFlag["flag"], string> = {
  "--split-debug-info": "Stack traces then need the symbols file.",
  "--obfuscate": "Names in stack traces and in runtimeType change.",
  "--optimize size": "The program may run somewhat slower.",
};

/** The largest saving first. `top` limits each list of files. */
export function adviceFor(size: TargetSize, top: number): Advice[] {
  const flags = (size.unusedFlags ?? []).map(({ flag, bytes }) => ({
    subject: flag,
    bytes,
    note: FLAG_COSTS[flag],
  }));
  const all: Advice[] = [
    ...flags,
    ...compression(size),
    ...wholeIconFonts(size),
    ...duplicates(size, top),
    ...largeAssets(size, top),
  ];
  return all.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
}

/** `saves about 812 kB (24.5%), and 34 kB (2.6%) zipped`, then the note. */
export function explainAdvice({ bytes, zippedBytes, note }: Advice, size: TargetSize): string {
  if (bytes === undefined) return note;
  const zipped =
    zippedBytes === undefined
      ? ""
      : `, and ${showSize(zippedBytes)} (${showShare(zippedBytes, size.zippedBytes)}) zipped`;
  return `Saves about ${showSize(bytes)} (${showShare(bytes, size.bytes)})${zipped}. ${note}`;
}

function compression(size: TargetSize): Advice[] {
  const [, ...variants] = variantsOf(size);
  const isExecutable = size.sections.some(({ name }) => name === "runtime");
  return variants
    .filter(({ bytes }) => bytes < size.bytes)
    .map((variant) => ({
      subject: variant.kind === "fast" ? "--compress" : `--compression ${variant.kind}`,
      bytes: size.bytes - variant.bytes,
      zippedBytes: Math.max(0, size.zippedBytes - variant.zippedBytes),
      note:
        compressionCost(size.compression as CompressionSize, variant) +
        (isExecutable ? " It needs --format aot." : ""),
    }));
}

function duplicates({ duplicates: sets = [] }: TargetSize, top: number): Advice[] {
  if (sets.length === 0) return [];
  const files = sets.map(({ bytes, paths }) => `${showSize(bytes)} each: ${printable(paths.join(", "))}`);
  return [
    {
      subject: "duplicate files",
      bytes: sets.reduce((sum, { bytes, paths }) => sum + bytes * (paths.length - 1), 0),
      note: "Keep one of each.",
      files: cut(files, top),
    },
  ];
}

/** Cut down to an app's icons, these fonts have some tens of kilobytes. */
function isWholeIconFont({ kind, name, bytes }: Part): boolean {
  return (
    kind === "file" &&
    bytes >= 200_000 &&
    /(^|\/)(MaterialIcons-Regular\.otf|CupertinoIcons\.ttf)$/.test(name)
  );
}

function wholeIconFonts({ parts }: TargetSize): Advice[] {
  const fonts = findParts(parts, isWholeIconFont);
  if (fonts.length === 0) return [];
  return [
    {
      subject: "--tree-shake-icons",
      bytes: total(fonts.map(({ part }) => part)),
      note: "It cuts these fonts down to the icons in use. Every IconData must then be constant.",
      files: fonts.map(({ part }) => `${showSize(part.bytes)}: ${printable(part.name)}`),
    },
  ];
}

function largeAssets({ parts }: TargetSize, top: number): Advice[] {
  const isLarge = (part: Part): boolean =>
    part.kind === "file" && part.bytes >= LARGE_ASSET && !isWholeIconFont(part);
  const found = findParts(parts, isLarge).filter(({ above }) =>
    above.some(({ kind, name }) => kind === "group" && name === "assets"),
  );
  if (found.length === 0) return [];
  const files = largest(found, ({ bytes }) => bytes, found.length).map(
    ({ part, name, in: place }) => `${showSize(part.bytes)}: ${printable(`${name} in ${place}`)}`,
  );
  const note = `Each has ${showSize(LARGE_ASSET)} or more. Scale it down, use a smaller format, or download it on demand.`;
  return [{ subject: "large assets", note, files: cut(files, top) }];
}

function cut(lines: readonly string[], top: number): readonly string[] {
  return lines.length > top ? [...lines.slice(0, top), `${lines.length - top} more`] : lines;
}
