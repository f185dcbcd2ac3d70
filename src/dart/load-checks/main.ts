import type { Problem } from "../../system/diagnostics/diagnostic.ts";

/** Before format 127, another word followed `main` in the index. */
const FIRST_FORMAT = 127;

/**
 * Whether any component of a kernel file names a `main`, read from their indexes alone. That works for formats
 * that the kernel library does not know yet. Undefined if an index is not laid out as expected.
 */
export function hasMain(kernel: Buffer): boolean | undefined {
  for (let end = kernel.length; end > 0; ) {
    const fromEnd = (words: number): number =>
      4 * words <= end ? kernel.readUInt32BE(end - 4 * words) : Number.NaN;
    // From the back: size, library count, where the libraries start and end, main, and eight sections' starts.
    const [size, libraries] = [fromEnd(1), fromEnd(2)];
    if (!(size >= 8 && size <= end) || kernel.readUInt32BE(end - size + 4) < FIRST_FORMAT) return undefined;
    if (fromEnd(3) !== fromEnd(libraries + 12)) return undefined;
    if (fromEnd(libraries + 4) !== 0) return true;
    end -= size;
  }
  return false;
}

/** The incremental compiler does not report this, and the tools after it only crash or speak of something else. */
export function missingMain(what: string, file?: string): Problem {
  return {
    code: "main-missing",
    message: `${what} has no main() function.`,
    hint: "Add a top-level main(), or name the Dart file that has one as the entry point.",
    location: file === undefined ? undefined : { file },
  };
}
