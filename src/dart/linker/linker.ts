import type { Platform } from "../../remote/settings.ts";
import type { Cpu, SnapshotOs } from "../../snapshot/index.ts";
import type { RunTool } from "../../system/processes/tool.ts";

/** What a library is linked for. Apple's systems get Mach-O, and the others ELF. */
export interface LinkTarget {
  readonly os: SnapshotOs;
  readonly cpu: Cpu;
  /** The iOS simulator rather than a device. */
  readonly simulator?: boolean;
  /** Apple: the oldest version that may load the library. */
  readonly minOS?: string;
  /** Apple: Xcode's `SDKROOT`. By default, xcrun is asked. */
  readonly sdkRoot?: string;
  /** Apple: the SDK version to record when linking without an SDK. By default, `minOS`. */
  readonly sdkVersion?: string;
}

export interface LinkRequest {
  /** Assembly (`.S`, `.s`) and C files. They may include no system header. */
  readonly sources: readonly string[];
  readonly output: string;
  /** The tools run here, and leave their object files here for `extractSymbols`. */
  readonly workDir: string;
  /** The soname or install name. */
  readonly name?: string;
  readonly rpaths?: readonly string[];
  /** ELF: the largest page size that the library must load with. */
  readonly pageSize?: number;
  readonly exact?: ExactLink;
}

/** A link whose every detail is the caller's: no SDK, and no default of the compiler driver's. */
export interface ExactLink {
  readonly compilerArgs: readonly string[];
  readonly linkerArgs: readonly string[];
  /** System libraries by soname or install name, each with the C functions that it supplies. */
  readonly imports: Readonly<Record<string, readonly string[]>>;
}

/** The tools that make a library for one target. */
export interface Linker {
  /** For people: `Xcode`, `the Android NDK`, `clang and lld`, `the system's cc`. */
  readonly name: string;
  /** The programs behind `link`, for cache keys. */
  readonly programs: readonly string[];
  /** @internal If the programs are a worker's: its properties, which take their place in cache keys. */
  readonly worker?: Platform;
  link(request: LinkRequest, run: RunTool): Promise<void>;
}

/** The tools that take the debug symbols out of a Mach-O library. */
export interface SymbolTools {
  /** For cache keys. */
  readonly programs: readonly string[];
  /** @internal As for a `Linker`. */
  readonly worker?: Platform;
  /** Runs `dsymutil`. A relative path of an object file in the library is looked up from `cwd`. */
  extractSymbols(request: { library: string; dsym: string; cwd?: string }, run: RunTool): Promise<void>;
  /** Runs `strip -x`. `output` may be the library itself. */
  strip(request: { library: string; output: string }, run: RunTool): Promise<void>;
}

export function isApple({ os }: Pick<LinkTarget, "os">): boolean {
  return os === "ios" || os === "macos";
}
