/** Figures and sentences that the terminal, Markdown and the page share. */
import prettyBytes from "pretty-bytes";

export function showSize(bytes: number): string {
  return prettyBytes(bytes);
}

export function showGrowth(bytes: number): string {
  return bytes === 0 ? "0 B" : prettyBytes(bytes, { signed: true });
}

export function showShare(bytes: number, whole: number): string {
  const percent = whole === 0 ? 0 : (100 * bytes) / whole;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** `+4.2%`, or that it came or went. */
export function showTrend(before: number, after: number): string {
  if (before === after) return "same";
  if (before === 0 || after === 0) return before === 0 ? "new" : "gone";
  const share = showShare(Math.abs(after - before), before);
  return share.startsWith("<") ? share : `${after > before ? "+" : "-"}${share}`;
}

/** A file's name may hold anything. Characters that would steer a terminal or reorder a line are spelt out. */
export function printable(name: string): string {
  return name.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
