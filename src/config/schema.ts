import * as z from "zod/mini";
import type { BuildEvent } from "../core/events.ts";
import type { Plugin } from "../core/plugin.ts";
import type { NativeAssetsOption } from "../dart/project/native-assets.ts";
import { parseByteSize } from "../system/byte-size.ts";
import type { ToolPaths } from "../targets/index.ts";
import { FORMATS, type Format, MODES, type Mode } from "../targets/target.ts";
import {
  REMOTE_STEPS,
  type RemoteCacheOptions,
  RemoteCacheSchema,
  type RemoteExecutorOptions,
  RemoteExecutorSchema,
  type RemoteSteps,
} from "./remote.ts";

/**
 * A plugin value, or the name of a built-in, an npm package or a relative path, alone or with its options.
 * `[name, false]` switches a built-in off. Falsy entries are skipped.
 */
export type PluginEntry =
  Plugin | string | readonly [name: string, options?: unknown] | false | null | undefined;

/** Paths count from the config file's folder. The built-in plugins add keys of their own. */
export interface Config {
  entry?: string;
  /** Several programs to build, when no `entry` is named. */
  entries?: readonly string[];
  /** Default: the host. */
  targets?: readonly string[];
  /** Default: `build/<mode>` in the project. */
  out?: string;
  format?: Format;
  defines?: Readonly<Record<string, string | number | boolean>>;
  defineFiles?: readonly string[];
  flavor?: string;
  plugins?: readonly PluginEntry[];
  nativeAssets?: NativeAssetsOption;
  until?: "kernel" | "snapshot";
  fromSnapshot?: string;
  depfile?: string;
  dartSdk?: string;
  flutterSdk?: string;
  /** A gen_snapshot in place of the SDK's, or one for each target by name. */
  genSnapshot?: ToolPaths;
  /** The dartaotruntime or engine that loads the output, in place of the SDK's; also by target. */
  runtime?: ToolPaths;
  cache?: boolean;
  cacheDir?: string;
  /** In bytes, or such as `"10 GB"`. Default: 5 GB. */
  cacheMaxSize?: number | string;
  remoteCache?: string | RemoteCacheOptions;
  /** A server of Bazel's Remote Execution API, whose workers can run tools. */
  remoteExecutor?: string | RemoteExecutorOptions;
  /** Which tools go to a worker: those that cannot run here, which is the default, or all that can go. */
  remoteSteps?: RemoteSteps;
  /** How many targets build at once. Default: the number of cores. */
  jobs?: number;
  offline?: boolean;
  /** Fail rather than change `pubspec.lock`. */
  enforceLockfile?: boolean;
}

/** What a config function is told. Each is as the command line or the caller gave it. */
export interface ConfigContext {
  mode: Mode;
  /** If none was given, the pubspec's `default-flavor`. */
  flavor?: string;
  /** An absolute path. */
  entry?: string;
  /** Default: the host. */
  targets?: readonly string[];
}

export type ConfigExport = Config | ((context: ConfigContext) => Config | Promise<Config>);

/**
 * The options of `build()`. They override the environment and the config file, and their relative paths start at
 * `cwd`.
 */
export interface BuildOptions extends Config {
  /** `release`, which is the default, `profile` or `debug`. */
  mode?: Mode;
  /** The folder to build in. The default is the current folder. */
  cwd?: string;
  /** The config file, or false to look for none. */
  config?: string | false;
  /** The environment variables to use in place of the process's own. */
  env?: NodeJS.ProcessEnv;
  /** Reports each command, runs none, and writes nothing. */
  dryRun?: boolean;
  /** Gives each step that ran a `reason` in the result. */
  explain?: boolean;
  /** A file for the build's timeline. */
  trace?: string;
  /** Writes the kernel as text before and after each transform. */
  dumpKernel?: boolean;
  /** Builds every program of the package, and of the members of its workspace. */
  all?: boolean;
  /** With several programs, builds the others when one fails. */
  keepGoing?: boolean;
  /** A folder for this program alone, inside `out` and each other output folder. */
  subfolder?: string;
  /** The package's folder, for an entry point that lies outside it. */
  project?: string;
  /** With `false`, the build takes the packages as they are, and never runs pub. */
  pub?: boolean;
  /** A `package_config.json` in place of the project's. Pub is then not run. */
  packageConfig?: string;
  /**
   * Keeps the compiler running between a builder's passes, so that they can hot reload. It needs a debug build of
   * one target's kernel.
   */
  hot?: boolean;
  /** Interrupts the build. */
  signal?: AbortSignal;
  /** Is called as the build goes on, such as when a step starts or ends, and for each diagnostic. */
  onEvent?: (event: BuildEvent) => void;
}

/** Gives a config its type. */
export function defineConfig<T extends ConfigExport>(config: T & ConfigExport): T {
  return config;
}

const text = z.optional(z.string().check(z.minLength(1)));
const texts = z.optional(z.array(z.string()));
const flag = z.optional(z.boolean());
const toolPaths = z.optional(z.union([z.string(), z.record(z.string(), z.string())]));
const library = z.nullable(z.string());
const size = z
  .string()
  .check(z.refine((value) => parseByteSize(value) !== undefined, 'Expected a size such as "10 GB"'));

const configShape = {
  entry: text,
  entries: texts,
  targets: texts,
  out: text,
  format: z.optional(z.enum(FORMATS)),
  defines: z.optional(
    z.record(z.string().check(z.regex(/^[^=]+$/)), z.union([z.string(), z.number(), z.boolean()])),
  ),
  defineFiles: texts,
  flavor: text,
  plugins: z.optional(z.array(z.custom<PluginEntry>())),
  nativeAssets: z.optional(
    z.union([z.string(), z.record(z.string(), z.union([library, z.record(z.string(), library)]))]),
  ),
  until: z.optional(z.enum(["kernel", "snapshot"])),
  fromSnapshot: text,
  depfile: text,
  dartSdk: text,
  flutterSdk: text,
  genSnapshot: toolPaths,
  runtime: toolPaths,
  cache: flag,
  cacheDir: text,
  cacheMaxSize: z.optional(z.union([z.number().check(z.nonnegative()), size])),
  remoteCache: z.optional(RemoteCacheSchema),
  remoteExecutor: z.optional(RemoteExecutorSchema),
  remoteSteps: z.optional(z.enum(REMOTE_STEPS)),
  jobs: z.optional(z.int().check(z.positive())),
  offline: flag,
  enforceLockfile: flag,
} satisfies { [Key in keyof Config]?: z.ZodMiniType<Config[Key]> };

/** @internal */
export const ConfigSchema: z.ZodMiniObject = z.strictObject(configShape);

/** @internal */
export const BuildOptionsSchema: z.ZodMiniObject = z.strictObject({
  ...configShape,
  mode: z.optional(z.enum(MODES)),
  cwd: text,
  config: z.optional(z.union([z.string(), z.literal(false)])),
  env: z.optional(z.custom<NodeJS.ProcessEnv>()),
  dryRun: flag,
  explain: flag,
  trace: text,
  dumpKernel: flag,
  all: flag,
  keepGoing: flag,
  subfolder: text,
  project: text,
  pub: flag,
  packageConfig: text,
  hot: flag,
  signal: z.optional(z.instanceof(AbortSignal)),
  onEvent: z.optional(z.custom<(event: BuildEvent) => void>((value) => typeof value === "function")),
});
