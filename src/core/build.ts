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

/** The state of one target in one pass. A plugin does all of its work through this object. */
export interface Build {
  /** The system and CPU that this build is for. */
  readonly target: Target;
  /** `debug`, `profile` or `release`. */
  readonly mode: Mode;
  /**
   * The kind of output, such as `exe` or `aot`. A plugin may change it in `run`, unless the user chose one in
   * `options.format`.
   */
  format: Format;
  /** Whether the output holds machine code, so that `genSnapshot` and `assemble` have work to do. */
  readonly precompiled: boolean;
  /** The config, merged with the environment and the command's flags. It has the fields of [`BuildOptions`](#buildoptions), with their defaults, and absolute paths. */
  readonly options: ResolvedOptions;
  /** The package that is being built, with its entry point. */
  readonly project: Project;
  /** Where pub has put each package. */
  readonly packages: PackageConfig;
  /**
   * The app, and every package that it depends on. Each use of this property reads their pubspecs, which is slow. A step
   * that uses it must call `build.track` on each of those pubspecs.
   */
  readonly dependencies: readonly Dependency[];
  /**
   * The native libraries that the program can load. Until `resolveNativeAssets` has run, it has only those of the
   * `nativeAssets` option.
   */
  readonly nativeAssets: readonly NativeAsset[];
  /** The Dart SDK and, for a Flutter project, the Flutter SDK. */
  readonly sdks: Sdks;
  /** The user's defines. A plugin may change them in `run`. */
  readonly defines: Record<string, string>;
  /** Fires when the build is interrupted, or another target has failed. */
  readonly signal: AbortSignal;
  /** Whether this pass is a hot reload, so that a running program can take just the libraries that changed. */
  readonly reloading: boolean;

  /** The result of `compileKernel`, once that hook has finished. */
  readonly kernel: Kernel | undefined;
  /** The result of `genSnapshot`, once that hook has finished. */
  readonly snapshot: Snapshot | undefined;
  /** The result of `assemble`, once that hook has finished. */
  readonly library: Library | undefined;

  /** Runs a piece of work, or restores its result from the cache. */
  step<T>(step: Step<T>): Promise<T>;
  /**
   * Keeps a value, such as a running tool, from one pass to the next. `start` makes the value, and is given a
   * folder for it. `start` is called again when `key` changes, which must be plain data.
   */
  keep<T extends Resident>(name: string, key: unknown, start: (dir: string) => T | Promise<T>): Promise<T>;
  /** Turns a hot reload into a build of the whole program, and shows the user the reason. */
  requestRestart(reason: string): void;
  /**
   * Tracks a file and takes its digest, so that it can be an input of a step or the result of a hook. A relative
   * path starts at the config's folder.
   */
  file(path: string): HashedFile;
  /**
   * Records that the build depends on a path. Call it before you read a file or list a folder, even one that may
   * not exist. The path is watched and goes into the depfile. Inside a step, it also joins the step's key.
   */
  track(path: string): void;
  /**
   * Tells `--watch` not to start a pass for this file. Call it in `run`, after you write or delete a generated
   * file.
   */
  wrote(path: string): void;
  /** Adds a library to the program although the app does not import it. Give a `package:` URI or a path, in `run`. */
  addSource(source: string): void;
  /** The URI under which the compiler sees a file. */
  sourceUri(path: string): string;
  /**
   * Adds a file to the target's output folder. If the path is absolute, the file is written there once the build
   * has succeeded. Inside a step, the path must be relative.
   */
  emit(path: string, content: HashedFile | string | Uint8Array): void;
  /**
   * Shows the user a message. A message with the severity `error` fails the build when the current step or hook
   * ends.
   */
  report(diagnostic: Diagnostic): void;
  /** Adds a value to the target's `details`, in the build's result and in the output of `--json`. */
  describe(key: string, value: Json): void;

  /** @internal Set if a generator or a plugin's step may have copied a secret into the sources, from a variable or a file. */
  hasSecretSources: boolean;
  /** @internal Set it in `run` to have the snapshot come with a `sizeProfile`. */
  wantsSizeProfile: boolean;
  /** @internal A library that the front end adds once it has seen the program, with the transform that calls it and the flags that it needs. */
  lateSource:
    | { readonly path: string; readonly transform: KernelTransform; readonly vmFlags: readonly string[] }
    | undefined;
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
  /** @internal A digest of what is at an absolute path. Unlike `file`, it does not track the path. */
  digestOf(path: string): string;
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
  /** @internal Set in `run` by a plugin whose compiler goes from the sources to the output. `compileKernel` is then not called. */
  skipsKernel?: boolean;
  /** @internal Whether the entry point is a test suite. */
  readonly isTest: boolean;
  /** @internal Whether a caller, such as Flutter's tool, takes the kernel. No later stage runs then. */
  readonly takenOver: boolean;
  /** @internal That caller's front end. */
  readonly frontend: Frontend | undefined;
  /** @internal The file that the caller has generated around the entry point, and that is compiled in its place. */
  callersEntry?: string;
  /**
   * @internal Set by a front end that deletes the branches whose conditions it can work out. Compiles the program again
   * without doing that. The result is only to compare with.
   */
  compileAllBranches?: () => Promise<HashedFile>;
  /** @internal Lists the files that the caller will ship as they are, by their names in its bundle. */
  callersAssets?: () => Promise<readonly { readonly key: string; readonly source: string }[]>;
}
