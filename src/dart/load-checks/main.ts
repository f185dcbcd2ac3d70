import { readIndex, splitComponents } from "../../kernel/binary/container.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";

/**
 * Whether any component of a kernel file names a `main`. Only the indexes are read, so it works for formats
 * that the kernel library does not know. Undefined if an index is not laid out as expected.
 */
export function hasMain(kernel: Buffer): boolean | undefined {
  try {
    return splitComponents(kernel).some((component) => readIndex(component).main !== 0);
  } catch (error) {
    if (error instanceof BuildError) return undefined;
    throw error;
  }
}

/** The incremental compiler does not report a missing `main`, and the later tools crash or blame something else. */
export function missingMain(what: string, file?: string): Problem {
  return {
    code: "main-missing",
    message: `${what} has no main() function.`,
    hint: "Add a top-level main(), or name the Dart file that has one as the entry point.",
    location: file === undefined ? undefined : { file },
  };
}
