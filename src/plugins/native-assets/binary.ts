import { readFileSync } from "node:fs";
import { type Binary, readBinaries } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { Target } from "../../targets/target.ts";

const FORMATS: Record<string, string> = {
  linux: "elf",
  android: "elf",
  ios: "macho",
  macos: "macho",
  windows: "pe",
};

/** The code for `target` in the library at `path`: the file itself, or its slice of a universal one. */
export function readLibrary(
  path: string,
  target: Target,
  subject = path,
  hint = 'In the "nativeAssets" option, give each target the library that was built for it.',
): Binary {
  const refuse = (reason: string, cause?: unknown): BuildError =>
    new BuildError({
      code: "native-library-mismatch",
      message: `${subject} is not a library for ${target.name}. ${reason}`,
      hint,
      cause,
    });
  let binaries: Binary[];
  try {
    binaries = readBinaries(readFileSync(path));
  } catch (cause) {
    throw refuse((cause as Error).message, cause);
  }
  const system = target.simulator ? `${target.os}-simulator` : target.os;
  const match = binaries.find(
    (binary) =>
      binary.type === "library" &&
      binary.format === FORMATS[target.os] &&
      binary.cpu === target.cpu &&
      (systemOf(binary) ?? system) === system,
  );
  if (match) return match;
  const found = binaries.map((binary) => `${binary.cpu} ${systemOf(binary) ?? binary.format} ${binary.type}`);
  throw refuse(`It holds: ${found.join(", ")}.`);
}

/** An ELF file names no system, but the NDK leaves a note in it, and Android has none of glibc's libraries. */
function systemOf({ apple, sections, libraries }: Binary): string | undefined {
  if (apple) return apple.platform;
  if (sections.some(({ name }) => name === ".note.android.ident")) return "android";
  return libraries.some((name) => /^(lib(c|m|stdc\+\+)\.so\.6|ld-linux.*)$/.test(name)) ? "linux" : undefined;
}
