import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type Program, type ReadOptions, readProgram } from "../model/program.ts";
import { type ComponentHeader, splitComponents } from "./container.ts";
import { onTrial } from "./newer-format.ts";

/**
 * Gives what `look` finds in a kernel, which may be of a newer format if the libraries that it looks at round-trip.
 * It must not edit the program, or keep it: libraries are decoded, and refused, when they are first used.
 */
export function lookInto<T>(
  bytes: Uint8Array,
  look: (program: Program) => T,
  platform?: ReadOptions["platform"],
): T {
  const header = splitComponents(bytes)[0] as ComponentHeader;
  return onTrial(header, () => look(readProgram(bytes, { platform, tryNewerFormat: true })));
}

/** Like `lookInto`, for a feature that can do without: undefined if the format cannot be read. */
export function tryLookInto<T>(...args: Parameters<typeof lookInto<T>>): T | undefined {
  try {
    return lookInto(...args);
  } catch (error) {
    if (error instanceof BuildError && error.code === "kernel-format-unsupported") return undefined;
    throw error;
  }
}
