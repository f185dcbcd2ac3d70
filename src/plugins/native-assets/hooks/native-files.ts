import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { status } from "../../../system/files/status.ts";

const NATIVE_SOURCE = new RegExp(
  [
    /\.(c|cc|cpp|cxx|c\+\+|cu|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|def|m|mm|s|asm|f|f90|rs|go|zig|swift|cmake|mk)$/,
    /^(CMakeLists\.txt|(GNU)?Makefile|meson\.build|Cargo\.(toml|lock)|go\.(mod|sum)|build\.zig\.zon)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

export const isNativeSource = (path: string): boolean => NATIVE_SOURCE.test(basename(path));

/** Built code, which `-l` and a computed path name without its file name. */
const PREBUILT = /\.(a|lib|o|obj|dll|dylib|so(\.\d+)*)$/;

export const isNative = (path: string): boolean => isNativeSource(path) || PREBUILT.test(path);

const MAX_SCANNED_BYTES = 64 * 2 ** 20;

/** Empty for a binary file, and for one that cannot be read. */
export function textOf(path: string): string {
  try {
    if ((status(path)?.size ?? 0) > MAX_SCANNED_BYTES) return "";
    const bytes = readFileSync(path);
    return bytes.includes(0) ? "" : bytes.toString("utf8");
  } catch {
    return "";
  }
}
