import type { Json } from "../cache/steps/step.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Reads } from "../config/user-code/reads.ts";
import type { StandardSchema } from "../system/diagnostics/standard-schema.ts";
import { validate } from "../system/diagnostics/validate.ts";
import type { Sdks, Target } from "../targets/target.ts";
import type { Hooks } from "./hooks.ts";

/** The argument of `apply`. Since `apply` runs before `pub get`, a plugin that throws there fails the build at once. */
export interface PluginHost {
  /** The hooks to tap. */
  readonly hooks: Hooks;
  /** The config, merged with the environment and the command's flags. It has the fields of [`BuildOptions`](#buildoptions), with their defaults, and absolute paths. */
  readonly options: ResolvedOptions;
  /** The built-in targets that were asked for. Those that plugins add are not known yet. */
  readonly targets: readonly Target[];
  /** The Dart SDK and, for a Flutter project, the Flutter SDK. */
  readonly sdks: Sdks;
  /** Whether the mode and format that were asked for need machine code. */
  readonly precompiled: boolean;
  /** Whether a plugin that is not built in taps this hook. The answer is final once the `targets` hook has started. */
  isTapped(hook: keyof Hooks): boolean;
}

export interface Plugin {
  /** Names the plugin in messages. A plugin that has the name of a built-in plugin replaces it. */
  readonly name: string;
  /**
   * Lets dart-build cache the plugin's transform. It promises that the result depends only on this value, the program, the mode,
   * the defines, the target's operating system, the plugin's key and the tracked files. So `""` is often enough.
   */
  readonly cacheKey?: Json;
  /**
   * Promises that the plugin can take part in a hot reload: its `compileKernel` taps accept a kernel that is a
   * `delta`, and the program need not restart when a file that the plugin tracks changes. Without this promise,
   * such a tap or such a change restarts the program.
   */
  readonly incremental?: boolean;
  /**
   * Lets `program.eachLibrary` skip the libraries that have not changed. It needs a `cacheKey`. It promises that
   * the transform's edits to a library depend only on that library, and on the declarations, without their bodies,
   * that the library refers to or the transform names.
   */
  readonly perLibrary?: boolean | undefined;
  /** Allows the names and patterns of the plugin's transform to match nothing. */
  readonly optional?: boolean | undefined;
  /**
   * Says in a few words what this use of the plugin was told to do. The build shows it beside the number of
   * changes.
   */
  readonly rule?: string | undefined;
  /** @internal The options of a built-in whose work is done outside the pipeline when Flutter's tool builds the app. */
  readonly options?: object | undefined;
  /** Taps hooks. It is called once for each config that is loaded. A watch without hot reload calls it again for each build. */
  apply(host: PluginHost): void | Promise<void>;
}

/** The default export of a plugin module that takes options. */
export type PluginFactory<Options = never> = (options: Options) => Plugin;

/** A plugin as the builder holds it. */
export interface LoadedPlugin {
  readonly plugin: Plugin;
  /** Whether it was listed with `optional: true`. */
  readonly optional?: boolean;
  /** What its module and its config have read. */
  readonly reads?: readonly Reads[];
  /** The plugin's key, if all that its work depends on is known. */
  identity(): string | undefined;
  /** Why it has no key. */
  uncacheableReason?(): string | undefined;
  /** The environment variables that its code has read since `apply`. They join the key of each step that it takes part in. */
  variablesRead?(): readonly string[];
}

/** Gives a plugin its type. The package exports this as `definePlugin`. */
export function defineUserPlugin(plugin: Plugin): Plugin {
  return plugin;
}

/** Each of dart-build's own plugins, with the `apply` that it was made with. */
const builtIns = new WeakMap<Plugin, Plugin["apply"]>();

/** Defines one of dart-build's own plugins. Its steps must have its options among their inputs. */
export function definePlugin(plugin: Plugin): Plugin {
  builtIns.set(plugin, plugin.apply);
  return plugin;
}

/** False for a plugin that only has a built-in's name, and for a built-in that was copied or given another `apply`. */
export function isBuiltIn(plugin: Plugin): boolean {
  return builtIns.get(plugin) === plugin.apply;
}

/** Checks a plugin's options against any synchronous Standard Schema, and returns the schema's output. */
export function parseOptions<T>(plugin: string, schema: StandardSchema<T>, options: unknown): T {
  return validate(schema, options ?? {}, {
    code: "plugin-options-invalid",
    what: `Options of plugin "${plugin}"`,
  });
}
