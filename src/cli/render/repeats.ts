import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

/** How many diagnostics with the same code and severity a log shows for one build. */
const MAX_REPEATS = 20;

/** Prints diagnostics until one code has come too often, and then only counts those. */
class RepeatLimit {
  readonly #seen = new Map<string, { first: Diagnostic; count: number; print(summary: Diagnostic): void }>();

  show(diagnostic: Diagnostic, print: (diagnostic: Diagnostic) => void): void {
    const kind = `${diagnostic.severity} ${diagnostic.code}`;
    const seen = this.#seen.get(kind) ?? { first: diagnostic, count: 0, print };
    this.#seen.set(kind, seen);
    if (++seen.count <= MAX_REPEATS) print(diagnostic);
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

/** Every diagnostic that the command line prints passes through here. */
export const repeats: RepeatLimit = new RepeatLimit();
