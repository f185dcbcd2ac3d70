import type { LinkTarget } from "../dart/linker/index.ts";
import type { DartSdk, SdkTool } from "../dart/sdk/dart-sdk.ts";
import type { FlutterSdk } from "../dart/sdk/flutter-sdk.ts";
import type { Cpu, Os } from "../system/host.ts";

export const MODES = ["release", "profile", "debug"] as const;
export type Mode = (typeof MODES)[number];

/** `bundle` is what a Flutter app embeds: a framework, or a library with assets. */
export const FORMATS = ["exe", "aot", "kernel", "jit", "bytecode", "bundle", "js", "wasm"] as const;
export type Format = (typeof FORMATS)[number];

export interface Sdks {
  /** The Dart SDK. For a Flutter project, it is the one inside Flutter. */
  readonly dart: DartSdk;
  /** Present for a Flutter project. */
  readonly flutter?: FlutterSdk;
}

/** How sources become kernel for one target and mode. Targets with equal settings share a kernel. */
export interface KernelSettings {
  /** The kernel file of the `dart:` libraries. */
  readonly platform: string;
  /** The compilers' `--target`. */
  readonly compilerTarget: "vm" | "flutter" | "dart2js" | "dart2wasm";
  /** Defines that the user's own replace. */
  readonly defaultDefines: Readonly<Record<string, string>>;
  /** Defines that replace the user's own. */
  readonly fixedDefines: Readonly<Record<string, string>>;
  /** More flags for the front end. A compiler for the web gets them in both of its steps. */
  readonly frontendArgs: readonly string[];
  /** Packages, such as `package:flutter`, whose `toString` methods are deleted. */
  readonly deleteToString: readonly string[];
}

/** How kernel becomes a library for one target. */
export interface SnapshotSettings {
  /** Flags that describe the CPU. One that this `gen_snapshot` no longer knows is left out. */
  readonly cpuFlags: readonly string[];
  /** Whether the library loses its symbols unless the user says otherwise. */
  readonly strip: boolean;
  /** Whether the runtime was built with compressed pointers. A snapshot must agree with it. */
  readonly compressedPointers?: boolean;
  /** What stands for the target in the names of symbol files, if not its own name. */
  readonly symbolsName?: string;
  /** The library's soname or install name. */
  readonly libraryName?: string;
  readonly rpaths?: readonly string[];
  /** Apple: the oldest version of the system that may load the library. */
  readonly minOS?: string;
}

/** Where the parts of a Flutter app go. Paths are inside the bundle, with forward slashes. */
export interface BundleLayout {
  /** The folder under `--out`. Targets that share one are combined. */
  readonly directory: string;
  /** The app's machine code. */
  readonly library: string;
  /** The `flutter_assets` folder. */
  readonly assets: string;
  /** The folder for the libraries of native assets. */
  readonly nativeLibraries: string;
}

/** Everything that differs between targets. Read these fields instead of testing the target's name. */
export interface Target {
  /** The name that `--target` takes. */
  readonly name: string;
  /** The operating system that the output runs on. */
  readonly os: Os;
  /** The CPU that the output runs on. */
  readonly cpu: Cpu;
  /** Whether the target is the iOS simulator, and not a device. */
  readonly simulator: boolean;
  /** What loads the output: Dart's own runtime, Flutter's engine, or a browser. */
  readonly embedder: "dart" | "flutter" | "browser";
  /** Whether this machine can run the output with nothing but the Dart SDK. */
  readonly runsHere: boolean;
  /** The formats that the target has in each mode. The first of each list is the default. */
  readonly formats: Readonly<Partial<Record<Mode, readonly [Format, ...Format[]]>>>;
  /** The file format of its AOT library. A Mach-O one ships in a framework. */
  readonly container: "elf" | "macho";
  /** Where the library, the assets and the native libraries go in the output folder. Only a Flutter target has it. */
  readonly layout?: BundleLayout;
  /** The platform file, defines and arguments with which the sources are compiled to kernel. */
  kernel(sdks: Sdks, mode: Mode): KernelSettings;
  /** Where `gen_snapshot` for this target is expected. It may be missing. */
  genSnapshot(sdks: Sdks, mode: Mode): SdkTool;
  /** The flags and names with which the kernel is compiled to a library. */
  snapshot(sdks: Sdks): SnapshotSettings;
  /**
   * Which loader maps the library into memory. The system's loader runs a library's initializers, and Dart's own
   * does not.
   */
  loader(format: Format): "system" | "dart";
  /**
   * The path of the VM that loads the AOT library: `dartaotruntime`, or Flutter's engine. For Android, it is the path of the
   * `flutter.jar` that holds the engine. The file may be missing. Undefined if no SDK here could have it.
   */
  runtime(sdks: Sdks, mode: Mode): string | undefined;
}

/** Whether a format holds machine code, so that the build goes through `genSnapshot` and `assemble`. */
export function isPrecompiled(mode: Mode, format: Format): boolean {
  return format === "exe" || format === "aot" || (format === "bundle" && mode !== "debug");
}

/** The system and CPU of a target that is built to machine code, as a linker takes them. */
export function linkTargetOf({ os, cpu }: Target): Pick<LinkTarget, "os" | "cpu"> {
  return { os, cpu } as LinkTarget;
}

export function genSnapshotAt(path: string): SdkTool {
  return { tool: "gen_snapshot", command: path, files: [path] };
}
