import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

/** The program that runs dart-build in place of `frontend_server`. */
export interface Caller {
  readonly input: NodeJS.ReadableStream;
  readonly signal: AbortSignal;
  /** Writes to the stream that it reads replies from. */
  answer(text: string): void;
  /** Writes a line to its error stream. */
  warn(text: string): void;
  /** A diagnostic as lines of a reply. */
  describe(diagnostics: readonly Diagnostic[]): string[];
}
