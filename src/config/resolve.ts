import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { findDefaultFlavor } from "../dart/project/default-flavor.ts";
import { checkDefine, readDefineFile } from "../dart/project/defines.ts";
import { parseByteSize } from "../system/byte-size.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { validate } from "../system/diagnostics/validate.ts";
import { userCacheDir } from "../system/user-cache.ts";
import { hostTargetName } from "../targets/index.ts";
import { type ConfigKeys, entriesOf, withKeys } from "./keys.ts";
import { findConfigFile, type LoadedConfig, loadConfig } from "./load.ts";
import type { ResolvedOptions } from "./options.ts";
import { anchorTls, resolveRemotes } from "./remote.ts";
import {
  type BuildOptions,
  BuildOptionsSchema,
  type Config,
  type ConfigContext,
  ConfigSchema,
} from "./schema.ts";

export interface Settings {
  readonly options: ResolvedOptions;
  readonly loaded: LoadedConfig | undefined;
  /** Whether nobody named a target. `options.targets` is then a guess from Node's CPU, since the SDK is not known yet. */
  readonly isTargetImplied: boolean;
}

/**
 * In the options of a build: configs that the command has loaded, and whose plugins no build has applied. A build takes
 * one that fits, rather than run the config again.
 */
export const SPARE_CONFIGS: unique symbol = Symbol("spare configs");

export type OptionsWithSpares = BuildOptions & { readonly [SPARE_CONFIGS]?: Set<LoadedConfig> };

/**
 * A flag beats the environment, which beats the config file. `files` gets each file that the config is loaded from,
 * even if that fails.
 */
export async function resolveSettings(
  input: OptionsWithSpares,
  keys: ConfigKeys,
  files: Set<string> = new Set(),
): Promise<Settings> {
  const schema = withKeys<BuildOptions>(BuildOptionsSchema, keys);
  const given = validate(schema, input, { code: "option-invalid", what: "Options" });
  const { mode = "release", env = process.env } = given;
  const cwd = resolve(given.cwd ?? ".");
  const configFile = chooseConfigFile(given, cwd);
  const flags = anchor(given, cwd, keys);
  const flagDefines = definesOf(flags);
  const namedFlavor = given.flavor ?? Object.fromEntries(flagDefines).FLUTTER_APP_FLAVOR;
  const folder = projectFolder(given, cwd);
  const givenDefault = namedFlavor === undefined ? findDefaultFlavor(folder) : undefined;
  const context = {
    mode,
    flavor: namedFlavor ?? givenDefault?.flavor,
    entry: given.entry && resolve(cwd, given.entry),
    targets: given.targets?.length ? given.targets : [hostTargetName],
  };
  const loaded =
    configFile === undefined
      ? undefined
      : (takeSpare(input[SPARE_CONFIGS], configFile, context) ??
        (await loadConfig(configFile, { context, env, keys, files })));
  for (const file of loaded?.files ?? []) files.add(file);
  const baseDir = configFile ? dirname(configFile) : cwd;

  const layers = [
    flags,
    anchor(fromEnvironment(env), cwd, keys),
    anchor(loaded?.config ?? {}, baseDir, keys),
  ];
  const pick = <Key extends keyof Config>(key: Key): Config[Key] =>
    layers.find((layer) => layer[key] !== undefined)?.[key];
  const maxSize = pick("cacheMaxSize") ?? "5 GB";
  const offline = pick("offline") ?? false;
  const targets = pick("targets");
  refuseEntryAsTarget(targets ?? []);

  const defines = Object.fromEntries([...layers.slice(1).toReversed().flatMap(definesOf), ...flagDefines]);
  const chosenFlavor = pick("flavor") ?? defines.FLUTTER_APP_FLAVOR;
  // The config's entry point may be in another package.
  const entryFolder = projectFolder({ ...given, entry: pick("entry") }, cwd);
  let byDefault = chosenFlavor === undefined ? givenDefault : undefined;
  if (chosenFlavor === undefined && entryFolder !== folder) byDefault = findDefaultFlavor(entryFolder);
  if (byDefault && (byDefault.flavor || loaded?.context?.hasRead("flavor"))) files.add(byDefault.file);

  const added = entriesOf(keys).map(([name, key]) => [
    name,
    key.resolve ? key.resolve(pick(name), layers) : pick(name),
  ]);
  const options: ResolvedOptions = {
    ...Object.fromEntries(added),
    mode,
    cwd,
    env,
    configFile,
    baseDir,
    entry: pick("entry"),
    entries: pick("entries") ?? [],
    subfolder: given.subfolder,
    targets: targets?.length ? [...new Set(targets)] : [hostTargetName],
    out: pick("out"),
    format: pick("format"),
    defines,
    defineFiles: layers.flatMap((layer) => layer.defineFiles ?? []),
    flavor: chosenFlavor ?? byDefault?.flavor,
    nativeAssets: pick("nativeAssets"),
    until: pick("until"),
    fromSnapshot: pick("fromSnapshot"),
    depfile: pick("depfile"),
    dartSdk: pick("dartSdk"),
    flutterSdk: pick("flutterSdk"),
    genSnapshot: pick("genSnapshot"),
    runtime: pick("runtime"),
    cache: pick("cache") ?? true,
    cacheDir: pick("cacheDir") ?? join(userCacheDir(), "cache"),
    cacheMaxSize: typeof maxSize === "number" ? maxSize : (parseByteSize(maxSize) as number),
    ...resolveRemotes(layers, env, offline),
    jobs: pick("jobs") ?? availableParallelism(),
    offline,
    enforceLockfile: pick("enforceLockfile"),
    dryRun: given.dryRun ?? false,
    explain: given.explain ?? false,
    trace: given.trace && resolve(cwd, given.trace),
    dumpKernel: given.dumpKernel ?? false,
    project: given.project && resolve(cwd, given.project),
    pub: given.packageConfig === undefined && (given.pub ?? true),
    packageConfig: given.packageConfig && resolve(cwd, given.packageConfig),
    hot: given.hot ?? false,
  };
  return { options, loaded, isTargetImplied: !targets?.length };
}

function takeSpare(
  spares: Set<LoadedConfig> | undefined,
  file: string,
  context: ConfigContext,
): LoadedConfig | undefined {
  const spare = [...(spares ?? [])].find(
    (each) => each.file === file && (each.context?.switchTo(context) ?? true),
  );
  if (spare) spares?.delete(spare);
  return spare;
}

/** In Flutter's tool, `-t` names the entry point. This is said first, since such an app may have no `lib/main.dart`. */
function refuseEntryAsTarget(targets: readonly string[]): void {
  const file = targets.find((name) => name.endsWith(".dart"));
  if (file === undefined) return;
  throw new UsageError({
    code: "target-unknown",
    message: `There is no target "${file}". Here a target is a platform, such as android-arm64.`,
    hint: `Give the entry point without -t or --target, as in "dart-build release ${file}", or as "entry" in the config.`,
  });
}

/** A named entry point brings its own project's config, wherever the command was typed. */
function chooseConfigFile(given: BuildOptions, cwd: string): string | undefined {
  const { config } = given;
  if (config !== undefined) return config === false ? undefined : resolve(cwd, config);
  return findConfigFile(projectFolder(given, cwd));
}

function projectFolder({ entry, project }: BuildOptions, cwd: string): string {
  return resolve(cwd, project ?? (entry ? dirname(entry) : "."));
}

function fromEnvironment(env: NodeJS.ProcessEnv): Config {
  const config = {
    dartSdk: env.DART_SDK || undefined,
    flutterSdk: env.FLUTTER_ROOT || undefined,
    cacheDir: env.DART_BUILD_CACHE_DIR || undefined,
    cacheMaxSize: env.DART_BUILD_CACHE_MAX_SIZE || undefined,
    remoteCache: env.DART_BUILD_REMOTE_CACHE || undefined,
    remoteExecutor: env.DART_BUILD_REMOTE_EXECUTOR || undefined,
  };
  return validate(ConfigSchema, config, { code: "option-invalid", what: "Environment" });
}

const PATH_KEYS = ["entry", "out", "fromSnapshot", "depfile", "dartSdk", "flutterSdk", "cacheDir"] as const;

/** Makes a layer's paths absolute. */
function anchor(layer: Config, base: string, keys: ConfigKeys): Config {
  const anchored = { ...layer };
  for (const key of PATH_KEYS) anchored[key] &&= resolve(base, anchored[key]);
  for (const key of ["entries", "defineFiles"] as const)
    anchored[key] &&= anchored[key].map((file) => resolve(base, file));
  anchored.remoteCache &&= anchorTls(anchored.remoteCache, base);
  anchored.remoteExecutor &&= anchorTls(anchored.remoteExecutor, base);
  anchored.nativeAssets &&= anchorStrings(anchored.nativeAssets, base);
  for (const key of ["genSnapshot", "runtime"] as const) anchored[key] &&= anchorStrings(anchored[key], base);
  for (const [name, { isOutputFolder }] of entriesOf(keys))
    if (isOutputFolder && layer[name]) Object.assign(anchored, { [name]: anchorStrings(layer[name], base) });
  return anchored;
}

function anchorStrings<T>(value: T, base: string): T {
  if (typeof value === "string") return resolve(base, value) as T;
  if (value === null) return value;
  return Object.fromEntries(
    Object.entries(value as object).map(([key, item]) => [key, anchorStrings(item, base)]),
  ) as T;
}

/** As in Flutter, later files win, and single defines beat all files. */
function definesOf({ defineFiles = [], defines = {} }: Config): [string, string][] {
  const entries = [...defineFiles.map(readDefineFile), defines].flatMap((source) => Object.entries(source));
  for (const [key, value] of entries) checkDefine(key, value);
  return entries.map(([key, value]) => [key, String(value)]);
}
