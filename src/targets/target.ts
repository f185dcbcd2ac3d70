import type { DartSdk, SdkTool } from "../toolchain/dart-sdk.ts";
import type { FlutterSdk } from "../toolchain/flutter-sdk.ts";

export const MODES = ["release", "profile", "debug"] as const;
export type Mode = (typeof MODES)[number];

/** `bundle` is what a Flutter app embeds: a framework, or a library with assets. */
export const FORMATS = ["exe", "aot", "kernel", "jit", "bytecode", "bundle"] as const;
export type Format = (typeof FORMATS)[number];

export type Os = "linux" | "macos" | "windows" | "ios" | "android";
export type Cpu = "x64" | "arm64" | "arm" | "riscv64";

export interface Sdks {
  readonly dart: DartSdk;
  /** Present for a Flutter project. */
  readonly flutter?: FlutterSdk;
}

/** How sources become kernel for one target and mode. Targets with equal settings share a kernel. */
export interface KernelSettings {
  /** The kernel file of the `dart:` libraries. */
  readonly platform: string;
  /** The compilers' `--target`. */
  readonly compilerTarget: "vm" | "flutter";
  /** Defines that the user's own replace. */
  readonly defaultDefines: Readonly<Record<string, string>>;
  /** Defines that replace the user's own. */
  readonly fixedDefines: Readonly<Record<string, string>>;
  readonly frontendArgs: readonly string[];
  /** Packages, such as `package:flutter`, whose `toString` methods are deleted. */
  readonly deleteToString: readonly string[];
}

/** Everything that differs between targets. Plugins ask this record; they do not switch on its name. */
export interface Target {
  readonly name: string;
  readonly os: Os;
  readonly cpu: Cpu;
  /** What loads the output. */
  readonly embedder: "dart" | "flutter";
  /** The formats of each mode that the target has. The first is the default. */
  readonly formats: Readonly<Partial<Record<Mode, readonly [Format, ...Format[]]>>>;
  kernel(sdks: Sdks, mode: Mode): KernelSettings;
  /** Where `gen_snapshot` for this target is expected. It may be missing. */
  genSnapshot(sdks: Sdks, mode: Mode): SdkTool;
}

/** Whether a format holds machine code, so that the build goes through `genSnapshot` and `assemble`. */
export function isPrecompiled(mode: Mode, format: Format): boolean {
  return format === "exe" || format === "aot" || (format === "bundle" && mode !== "debug");
}
