import { AsyncSeriesHook, AsyncSeriesWaterfallHook } from "tapable";
import type { NativeAsset } from "../dart/project/native-assets.ts";
import type { Project } from "../dart/project/project.ts";
import type { Program } from "../kernel/index.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { Target } from "../targets/target.ts";
import type { Bundle, Kernel, Library, Output, Snapshot } from "./artifacts.ts";
import type { Build } from "./build.ts";

/** Orders the taps of one hook. A tap without a stage runs at `default`, after the built-ins; config order breaks ties. */
export const Stage = Object.freeze({
  /** Runs before the hook's result exists. */
  prepare: -400,
  /** Makes the result, as `frontend`, `aot` and `package` do. */
  produce: -300,
  /** Changes what the result means or holds, as `transforms` and `assets` do. */
  transform: -200,
  /** Reads the result after every transform, and before it is optimized. */
  inspect: -110,
  /** Makes the result smaller or faster, as `tfa` and `compress` do. */
  optimize: -100,
  /** The stage of a tap that names none. */
  default: 0,
  /** Seals the result, as signing does. */
  finish: 100,
  /** Reads the result as it will ship, as the size report does. */
  measure: 900,
  /** Accepts or refuses what was measured, as size budgets do. */
  judge: 1000,
});

/** A tap's name, alone or with its place. A built-in's taps have the name of the plugin. */
export type TapOptions =
  | string
  | {
      readonly name: string;
      readonly stage?: number;
      /** The names of taps that this one must precede, whatever their stage. */
      readonly before?: string | readonly string[];
    };

/** A tap as an interceptor sees it. However it was made, `fn` returns a promise. */
export interface Tap<Args extends unknown[], Result = void> {
  readonly name: string;
  readonly stage?: number;
  readonly fn: (...args: Args) => Promise<Result>;
}

/** Watches a hook, or wraps its taps. */
export interface Interceptor<Args extends unknown[], Result = void> {
  /** Sees each tap, whether it was added earlier or later, and may return a changed copy. */
  register?(tap: Tap<Args, Result>): Tap<Args, Result> | undefined;
  call?(...args: Args): void;
  tap?(tap: Tap<Args, Result>): void;
  result?(result: Result): void;
  error?(error: Error): void;
  done?(): void;
}

/** The part of a tapable hook that is for plugins. It is declared here, so that users need not install tapable's types. */
export interface Hook<Args extends unknown[], Result = void> {
  tap(options: TapOptions, fn: (...args: Args) => Result): void;
  tapPromise(options: TapOptions, fn: (...args: Args) => Promise<Result>): void;
  tapAsync(
    options: TapOptions,
    fn: (...args: [...Args, (error?: Error | null, result?: Result) => void]) => void,
  ): void;
  intercept(interceptor: Interceptor<Args, Result>): void;
}

/** Each tap gets the value so far and may return a new one. Returning nothing keeps it. */
// biome-ignore lint/suspicious/noConfusingVoidType: a tap that only looks needs no return statement
export type Waterfall<Value, Rest extends unknown[]> = Hook<[Value, ...Rest], Value | void>;

/** In the order in which they run. A waterfall's artifact is undefined until a tap has produced it. */
export interface Hooks {
  /**
   * Gives the targets that the user can name, so that a plugin can add its own. It runs once, after every plugin's
   * `apply` and before `pub get`.
   */
  readonly targets: Waterfall<readonly Target[], [project: Project]>;
  /**
   * Starts the build of one target. This is the place to generate sources, to change defines, and to refuse what
   * cannot be built. It has run for every target before anything is compiled.
   */
  readonly run: Hook<[build: Build]>;
  /**
   * Compiles the sources to a kernel file. The built-in plugins run the front end, then the transforms, then type
   * flow analysis. `--from-snapshot` skips this hook.
   */
  readonly compileKernel: Waterfall<Kernel | undefined, [build: Build]>;
  /**
   * Edits the decoded program in place. Each tap is one transform. It runs inside `compileKernel`, before type flow
   * analysis.
   */
  readonly transformKernel: Hook<[program: Program, build: Build]>;
  /**
   * Lists the native libraries that the program can load. The list starts with those of the `nativeAssets` option.
   * It runs after type flow analysis, inside `compileKernel` or straight after it.
   */
  readonly resolveNativeAssets: Waterfall<readonly NativeAsset[], [kernel: Kernel | undefined, build: Build]>;
  /** Hands the recompiled libraries to the running program. It runs only in a hot reload, and the pass ends with it. */
  readonly reload: Hook<[delta: Kernel, build: Build]>;
  /**
   * Compiles the kernel to machine code. The snapshot stays undefined in a build without machine code, such as a
   * debug build.
   */
  readonly genSnapshot: Waterfall<Snapshot | undefined, [build: Build]>;
  /**
   * Links the snapshot into a library that a runtime can load. The library stays undefined in a build without
   * machine code.
   */
  readonly assemble: Waterfall<Library | undefined, [build: Build]>;
  /** Plans the target's output folder, as a list of files. Nothing is written to that folder yet. */
  readonly package: Waterfall<Bundle | undefined, [build: Build]>;
  /**
   * Merges the bundles of targets that share an output folder, such as the two CPUs of macOS. It runs once, with
   * the bundles of all targets. `--until` skips this hook.
   */
  readonly combine: Waterfall<readonly Bundle[], [builds: readonly Build[]]>;
  /**
   * Checks a target's files in a staging folder. If a tap fails, the previous output stays in place. A dry run
   * skips this hook.
   */
  readonly verify: Hook<[output: Output, build: Build]>;
  /** Runs once, when the outputs of all targets are in place. A dry run skips this hook. */
  readonly done: Hook<[outputs: readonly Output[], builds: readonly Build[]]>;
  /** Runs once, in place of `done`, if the build fails. */
  readonly failed: Hook<[diagnostics: readonly Diagnostic[]]>;
  /** Runs when the plugin will see no more passes, so that it can release what it holds. */
  readonly close: Hook<[]>;
  /**
   * Changes the arguments of a tool. It runs before each tool starts, and also when dart-build checks whether a
   * cached run of that tool is still valid.
   */
  readonly toolArgs: Waterfall<readonly string[], [tool: string, build: Build]>;
}

export type HookName = keyof Hooks;
export type HookArgs<Name extends HookName> = Hooks[Name] extends Hook<infer Args, infer _> ? Args : never;
/** @internal */
export type TapableHook = AsyncSeriesHook<unknown[]> | AsyncSeriesWaterfallHook<unknown[]>;

/** @internal */
export function createHooks(): Record<HookName, TapableHook> {
  // tapable's types want a tuple of names, whose length is not known here.
  const series = (...args: string[]): TapableHook => new AsyncSeriesHook<unknown[]>(args as never);
  const waterfall = (...args: string[]): TapableHook =>
    new AsyncSeriesWaterfallHook<unknown[]>(args as never);
  return {
    targets: waterfall("targets", "project"),
    run: series("build"),
    compileKernel: waterfall("kernel", "build"),
    transformKernel: series("program", "build"),
    resolveNativeAssets: waterfall("assets", "kernel", "build"),
    reload: series("delta", "build"),
    genSnapshot: waterfall("snapshot", "build"),
    assemble: waterfall("library", "build"),
    package: waterfall("bundle", "build"),
    combine: waterfall("bundles", "builds"),
    verify: series("output", "build"),
    done: series("outputs", "builds"),
    failed: series("diagnostics"),
    close: series(),
    toolArgs: waterfall("args", "tool", "build"),
  };
}
