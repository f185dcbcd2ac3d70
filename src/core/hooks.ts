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
  /** Before the hook's artifact exists. */
  prepare: -400,
  /** Makes the artifact: `frontend`, `aot`, `package`. */
  produce: -300,
  /** Changes what it means or holds: `transforms`, `assets`. */
  transform: -200,
  /** Reads it after every transform, before it is optimized. */
  inspect: -110,
  /** Makes it smaller or faster: `tfa`, `compress`. */
  optimize: -100,
  default: 0,
  /** Seals it, as signing does. */
  finish: 100,
  /** Reads it as it ships: the size report. */
  measure: 900,
  /** Accepts or refuses what was measured: size budgets. */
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
  /** Once, after every plugin's `apply` and before `pub get`: the targets that can be named. Add yours. */
  readonly targets: Waterfall<readonly Target[], [project: Project]>;
  /** A target's build starts. The place to add sources and defines, and to refuse what cannot be built. */
  readonly run: Hook<[build: Build]>;
  /** Compiles the sources to a kernel file. */
  readonly compileKernel: Waterfall<Kernel | undefined, [build: Build]>;
  /** Inside `compileKernel`, before TFA: edits the decoded program in place. */
  readonly transformKernel: Hook<[program: Program, build: Build]>;
  /** Inside `compileKernel`, after TFA: the native libraries that `kernel` will find. It starts with the option's. */
  readonly resolveNativeAssets: Waterfall<readonly NativeAsset[], [kernel: Kernel | undefined, build: Build]>;
  /** Hands a delta to the running program. The pass ends here. */
  readonly reload: Hook<[delta: Kernel, build: Build]>;
  /** Compiles the kernel to machine code. */
  readonly genSnapshot: Waterfall<Snapshot | undefined, [build: Build]>;
  /** Links the snapshot into a library. */
  readonly assemble: Waterfall<Library | undefined, [build: Build]>;
  /** Plans the target's output folder. */
  readonly package: Waterfall<Bundle | undefined, [build: Build]>;
  /** Runs once, with every target's bundle. */
  readonly combine: Waterfall<readonly Bundle[], [builds: readonly Build[]]>;
  /** Checks a target's files on disk, before they replace the previous output. */
  readonly verify: Hook<[output: Output, build: Build]>;
  /** Runs once, when the outputs are in place. */
  readonly done: Hook<[outputs: readonly Output[], builds: readonly Build[]]>;
  /** Runs once, in place of `done`, if the build fails. */
  readonly failed: Hook<[diagnostics: readonly Diagnostic[]]>;
  /** The plugin will see no more passes. */
  readonly close: Hook<[]>;
  /** A tool is about to run, or its cached run is being checked. */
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
