import type { Environment } from "../../system/processes/environment.ts";
import { findInNdk, findLlvm } from "./programs.ts";

/** The paths of a C compiler, an archiver and a linker that belong together. */
export interface CTools {
  readonly cc: string;
  readonly ar: string;
  readonly ld: string;
}

/** The NDK's tools for Android, or LLVM's for Apple's systems. Undefined if one is missing. */
export function findCTools(os: "android" | "ios" | "macos", env: Environment): CTools | undefined {
  const [cc, ar, ld] =
    os === "android"
      ? ["clang", "llvm-ar", "ld.lld"].map((name) => findInNdk(name, env))
      : ["clang", "llvm-ar", "ld64.lld"].map((name) => findLlvm(name, env));
  return cc && ar && ld ? { cc, ar, ld } : undefined;
}
