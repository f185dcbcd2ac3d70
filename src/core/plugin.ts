import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { Json } from "../cache/steps/step.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { StandardSchema } from "../system/diagnostics/standard-schema.ts";
import { validate } from "../system/diagnostics/validate.ts";
import type { Sdks, Target } from "../targets/target.ts";
import type { Hooks } from "./hooks.ts";

/** What `apply` gets. It runs before `pub get`, so a refusal made here costs the user no wait. */
export interface PluginHost {
  readonly hooks: Hooks;
  readonly options: ResolvedOptions;
  /** The built-in targets that were asked for. Those that plugins add are not known yet. */
  readonly targets: readonly Target[];
  readonly sdks: Sdks;
  /** Whether the mode and format that were asked for need machine code. */
  readonly precompiled: boolean;
  /** Whether a plugin other than a built-in taps this hook. The answer is final from the `targets` hook on. */
  isTapped(hook: keyof Hooks): boolean;
}

export interface Plugin {
  /** A plugin with the name of a built-in takes its place. */
  readonly name: string;
  /**
   * Promises that the plugin's kernel transform depends only on the program, the plugin's code and this
   * value, so that its result may be cached. Put the options here.
   */
  readonly cacheKey?: Json;
  /**
   * Promises that the plugin can serve a hot reload: its `compileKernel` taps cope with a `delta`, and a change of
   * a file that it tracks needs no restart. Without it, such a tap or such a change restarts the program.
   */
  readonly incremental?: boolean;
  /**
   * Promises, beside a `cacheKey`, that what the plugin's transform does to a library depends only on that library
   * and on the declarations, not the bodies, that it refers to or that the transform names. `program.eachLibrary`
   * then skips the libraries that have not changed.
   */
  readonly perLibrary?: boolean | undefined;
  /** Allows the names and patterns of the plugin's transform to match nothing. */
  readonly optional?: boolean | undefined;
  /** What this use of the plugin was told to do, for its line in the report. */
  readonly rule?: string | undefined;
  apply(host: PluginHost): void | Promise<void>;
}

/** The default export of a plugin module that takes options. */
export type PluginFactory<Options = never> = (options: Options) => Plugin;

/** A plugin as the builder holds it. */
export interface LoadedPlugin {
  readonly plugin: Plugin;
  /** Whether it was listed with `optional: true`. */
  readonly optional?: boolean;
  /** A digest of its code and the values that it holds, if they can be known. A hook's import changes it. */
  identity(): string | undefined;
  /** Why it has no identity. */
  readonly doubt?: () => string | undefined;
  /** The digest, by path, of what it has imported since it was loaded. */
  lateImports?(): ReadonlyMap<string, string>;
}

/** Registered globally, so that a plugin made with another copy of dart-build is understood too. */
export const DEFINED_IN: unique symbol = Symbol.for("dart-build.definedIn");

/** Gives a plugin its type, and notes the module that it is written in, so that editing it invalidates its work. */
export function definePlugin(plugin: Plugin): Plugin {
  return Object.defineProperty(plugin, DEFINED_IN, {
    value: callingModule(definePlugin),
    configurable: true,
  });
}

/** The file whose code called `callee`. */
function callingModule(callee: (...args: never[]) => unknown): string | undefined {
  const original = Error.prepareStackTrace;
  try {
    Error.prepareStackTrace = (_, sites) => sites[0]?.getFileName();
    const holder: { stack?: string } = {};
    Error.captureStackTrace(holder, callee);
    const file = holder.stack?.startsWith("file:") ? fileURLToPath(holder.stack) : holder.stack;
    return file && isAbsolute(file) ? file : undefined;
  } finally {
    Error.prepareStackTrace = original;
  }
}

export function definingModule(plugin: Plugin): string | undefined {
  return (plugin as { [DEFINED_IN]?: string })[DEFINED_IN];
}

/** Checks a plugin's options against any synchronous Standard Schema, and returns the schema's output. */
export function parseOptions<T>(plugin: string, schema: StandardSchema<T>, options: unknown): T {
  return validate(schema, options ?? {}, {
    code: "plugin-options-invalid",
    what: `Options of plugin "${plugin}"`,
  });
}
