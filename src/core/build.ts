import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Json, Step } from "../cache/steps/step.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Dependency } from "../dart/project/dependencies.ts";
import type { NativeAsset } from "../dart/project/native-assets.ts";
import type { PackageConfig } from "../dart/project/package-config.ts";
import type { Project } from "../dart/project/project.ts";
import type { Program } from "../kernel/index.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import type { ToolCall } from "../system/processes/tool.ts";
import type { Format, Mode, Sdks, Target } from "../targets/target.ts";
import type { Kernel, Library, Snapshot } from "./artifacts.ts";
import type { Frontend } from "./request.ts";
import type { Resident } from "./resident.ts";

/** One tap of `transformKernel`. */
export interface KernelTransform {
  readonly plugin: string;
  /** A digest of the plugin's `cacheKey`, options and modules. Without one, the transform must run every time. */
  readonly cacheKey: string | undefined;
  /** These three are the plugin's. */
  readonly perLibrary?: boolean | undefined;
  readonly optional?: boolean | undefined;
  readonly rule?: string | undefined;
  run(program: Program, build: Build): Promise<void>;
}

/** The state of one target in one pass, and all that a plugin can do to it. */
export interface Build {
  /** The system and CPU that this build is for. */
  readonly target: Target;
  /** `debug`, `profile` or `release`. */
  readonly mode: Mode;
  /** A plugin may choose another in `run`, if the user did not (`options.format`). */
  format: Format;
  /** Whether the output holds machine code, so that `genSnapshot` and `assemble` have work to do. */
  readonly precompiled: boolean;
  /** The config, merged with the environment and the command's flags. */
  readonly options: ResolvedOptions;
  /** The package that is being built, with its entry point. */
  readonly project: Project;
  /** Where pub has put each package. */
  readonly packages: PackageConfig;
  /**
   * The app and the packages that its pubspec leads to. Each has its parsed pubspec, and says whether it `ships`.
   * The list is read anew each time, so use it in a step that tracks the pubspecs.
   */
  readonly dependencies: readonly Dependency[];
  /** Those of the `nativeAssets` option until `resolveNativeAssets` has run, and then all. */
  readonly nativeAssets: readonly NativeAsset[];
  /** The Dart SDK and, for a Flutter project, the Flutter SDK. */
  readonly sdks: Sdks;
  /** The user's defines. A plugin may change them in `run`. */
  readonly defines: Record<string, string>;
  /** Fires when the build is interrupted, or another target has failed. */
  readonly signal: AbortSignal;
  /** Whether a running program can take a delta from this pass. */
  readonly reloading: boolean;

  /** The result of `compileKernel`, once that hook has finished. */
  readonly kernel: Kernel | undefined;
  /** The result of `genSnapshot`, once that hook has finished. */
  readonly snapshot: Snapshot | undefined;
  /** The result of `assemble`, once that hook has finished. */
  readonly library: Library | undefined;

  /** Runs a piece of work, or restores its result from the cache. */
  step<T>(step: Step<T>): Promise<T>;
  /** Keeps a value from pass to pass. `start` makes it, with a folder of its own, and again when `key`, which is plain data, changes. */
  keep<T extends Resident>(name: string, key: unknown, start: (dir: string) => T | Promise<T>): Promise<T>;
  /** In a pass that is `reloading`: builds the whole program instead, and tells the user why. */
  requestRestart(reason: string): void;
  /** Digests a file, for a step's inputs or an artifact, and tracks it. */
  file(path: string): HashedFile;
  /**
   * Call this before reading a file or listing a folder, whether or not it exists. It goes into the depfile
   * and the watch list and, inside a step, into that step's key.
   */
  track(path: string): void;
  /** Call this in `run` after writing or deleting a generated file, so that a watcher starts no pass for it. */
  wrote(path: string): void;
  /** Compiles a library that the app does not import: a `package:` URI or a path. Call it in `run`. */
  addSource(source: string): void;
  /** The URI under which the compiler sees a file. */
  sourceUri(path: string): string;
  /** Adds a file to the target's output folder or, given an absolute path, writes it there on success. */
  emit(path: string, content: HashedFile | string | Uint8Array): void;
  /** Tells the user something. An error fails the build once the current step or hook ends. */
  report(diagnostic: Diagnostic): void;
  /** Adds a fact to the target's `details` in the result and in `--json`. */
  describe(key: string, value: Json): void;

  /** @internal Set it in `run` to have the snapshot come with a `sizeProfile`. */
  wantsSizeProfile: boolean;
  /** @internal A library that the front end adds once it has seen the program, with the transform that calls it. */
  lateSource: { readonly path: string; readonly transform: KernelTransform } | undefined;
  /** @internal The URIs given to `addSource`. */
  readonly sources: readonly string[];
  /** @internal The taps of `transformKernel`, in order. */
  readonly transforms: readonly KernelTransform[];
  /** @internal Whether the builder may make more passes, so that keeping a tool running pays. */
  readonly recurring: boolean;
  /** @internal The inputs that have changed since the builder's last accepted pass, including what `run` has generated. */
  readonly changed: readonly string[];
  /** @internal Calls the hook of that name, the first time. The build does so itself after `compileKernel`. */
  resolveNativeAssets(kernel: Kernel | undefined): Promise<readonly NativeAsset[]>;
  /** @internal The Dart SDK's version, such as `3.12.1`. */
  dartVersion(): Promise<string>;
  /** @internal Starts a tool that stays running, for `keep`. It must end when its input does. Pass its arguments through `toolArgs` first. */
  spawn(call: ToolCall): ChildProcessWithoutNullStreams;
  /** @internal Calls the hook of that name, as `step.exec` does by itself. Inside a step, the answer goes into its key. */
  toolArgs(tool: string, args: readonly string[]): Promise<readonly string[]>;
  /** @internal Calls `cleanup` when the pass ends, however it ends. */
  defer(cleanup: () => void): void;
  /** @internal Asks a watch for another pass straight after this one. Gives false if there is no watch. */
  requestPass(): boolean;
  /** @internal Whether the entry point is a test suite. */
  readonly isTest: boolean;
  /** @internal Whether a caller, such as Flutter's tool, takes the kernel. No later stage runs then. */
  readonly takenOver: boolean;
  /** @internal That caller's front end. */
  readonly frontend: Frontend | undefined;
  /** @internal Lists the files that the caller will ship as they are, by their names in its bundle. */
  callersAssets?: () => Promise<readonly { readonly key: string; readonly source: string }[]>;
}
