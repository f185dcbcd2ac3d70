import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { maskDiagnostic } from "../../system/secrets.ts";

/** How many diagnostics with the same code and severity a log shows for one build. */
const MAX_REPEATS = 20;
/** How much a log shows of one diagnostic's message, hint or source line. */
const MAX_LINES = 200;
const MAX_LINE_LENGTH = 2000;

type Print = (diagnostic: Diagnostic) => void;

/** Keeps diagnostics from flooding a log. It shortens a long one, and only counts a code that has come too often. */
export class RepeatLimit {
  readonly #seen = new Map<string, { first: Diagnostic; count: number; print: Print }>();

  show(diagnostic: Diagnostic, print: Print): void {
    const kind = `${diagnostic.severity} ${diagnostic.code}`;
    const seen = this.#seen.get(kind) ?? { first: diagnostic, count: 0, print };
    this.#seen.set(kind, seen);
    // Masking comes first, since a secret that has been cut in two is no longer recognised.
    if (++seen.count <= MAX_REPEATS) print(shorten(maskDiagnostic(diagnostic)));
  }

  /** Says how many of each code were left out, and starts counting again. */
  summarize(): void {
    for (const { first, count, print } of this.#seen.values()) {
      if (count <= MAX_REPEATS) continue;
      print({
        code: first.code,
        severity: first.severity,
        message: `${count - MAX_REPEATS} more of this kind ${count - MAX_REPEATS === 1 ? "is" : "are"} not shown.`,
        hint: "To see them all, build with --verbose or --json.",
      });
    }
    this.#seen.clear();
  }
}

/** Every diagnostic that the command line prints without `--verbose` passes through here. */
export const repeats: RepeatLimit = new RepeatLimit();

function shorten(diagnostic: Diagnostic): Diagnostic {
  const { message, hint, location } = diagnostic;
  return {
    ...diagnostic,
    message: shortenText(message),
    hint: hint && shortenText(String(hint)),
    location: location?.frame ? { ...location, frame: shortenText(location.frame) } : location,
  };
}

/** Keeps both ends, since a tool may give the cause of a failure first or last. */
function shortenText(text: string): string {
  const lines = text.split("\n");
  const extra = lines.length - MAX_LINES;
  if (extra > 1) lines.splice(MAX_LINES / 2, extra, `... ${extra} more lines, which --verbose shows ...`);
  return lines
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).trimEnd()}...` : line))
    .join("\n");
}
