import type { BuildOptions } from "../config/schema.ts";
import type { Commit } from "../output/publish.ts";
import type { Kernel } from "./artifacts.ts";
import type { Build } from "./build.ts";

/**
 * What a builder keeps from one pass to the next. Each level includes the one before it.
 *
 * - `nothing`: this is the only pass.
 * - `tools`: what `build.keep()` holds. Plugins are applied anew, so that one may keep a build's state in `apply`.
 * - `plugins`: the applied plugins, until the config or the packages change.
 * - `session`: the plugins even after such a change, because another tool is running a program that holds their work.
 *   Only that tool knows whether the program took a kernel, so the caller passes its verdict to `builder.settle()`.
 */
export type Keep = "nothing" | "tools" | "plugins" | "session";

/** Compiles the sources to kernel. */
export type Frontend = (build: Build) => Promise<Kernel>;

/**
 * Takes a pass over after the `run` hook. The pass goes only as far as this function takes it, and writes no output.
 * `compile` calls the `compileKernel` hook and, for a delta, `reload`. The built-in front end then calls `frontend`.
 */
export type TakeOver = (build: Build, compile: (frontend?: Frontend) => Promise<Kernel>) => Promise<void>;

/** The argument of `builder.build`. Each option here overrides the builder's own for one pass. */
export interface BuildRequest extends Pick<BuildOptions, "entry" | "until" | "signal" | "onEvent"> {
  /** Paths to treat as changed. The builder also checks every input by itself. */
  changed?: readonly string[];
  /** Asks for a hot reload, and needs the option `hot`. Set it if a program is running the kernel of the last pass. */
  reload?: boolean;
}

/** A request from one of dart-build's own commands. @internal */
export interface PassRequest extends BuildRequest {
  /** Default: `plugins`. */
  keep?: Keep;
  takeOver?: TakeOver;
  /** The entry point is a test suite. It imports only a part of the app, so every transform is `optional`. */
  isTest?: boolean;
  /** Puts the outputs in place. By default, a program does that alone. */
  commit?: Commit;
  /** From a watch: asks it for another pass. */
  rerun?: () => void;
}
