import type { ConfigKeys } from "../config/keys.ts";
import type { LoadedConfig } from "../config/load.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Settings } from "../config/resolve.ts";
import type { PluginEntry } from "../config/schema.ts";
import type { UserCode } from "../config/user-code/run.ts";
import { restoreStack } from "../config/user-code/stack-traces.ts";
import type { Project } from "../dart/project/project.ts";
import { isBuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { suggest } from "../system/diagnostics/suggest.ts";
import type { Environment } from "../system/processes/environment.ts";
import { isRecord } from "../system/records.ts";
import { isBuiltIn, type LoadedPlugin, type Plugin, type PluginFactory } from "./plugin.ts";
import { type Instance, withKey } from "./plugin-keys.ts";

export interface BuiltIn {
  load(): Promise<PluginFactory>;
  /** Whether it runs without being listed. False keeps it out even if listed; undefined leaves it to the list. */
  enabled?(options: ResolvedOptions, project: Project): boolean | undefined;
  /** Whether it may be listed more than once, as a transform may. */
  readonly repeatable?: boolean;
}

export interface Registry {
  /** The built-in plugins by name, in the order in which they are applied. */
  readonly plugins: Readonly<Record<string, BuiltIn>>;
  /** The config keys that they and the commands add. */
  readonly configKeys: ConfigKeys;
}

interface Context {
  readonly registry: Registry["plugins"];
  readonly env: Environment;
  /** Gets each file that a plugin is loaded from. */
  readonly files: Set<string>;
  /** The config that lists the entry; undefined for an option of `build()`. */
  readonly loaded: LoadedConfig | undefined;
  readonly baseDir: string;
}

/**
 * The built-ins that apply, each replaced or switched off as the lists say, and then the listed plugins in order.
 * A user's plugin is always among them, whatever its name.
 */
export async function loadPlugins(
  { options, loaded }: Settings,
  extra: readonly PluginEntry[],
  project: Project,
  { plugins: registry }: Registry,
  files: Set<string>,
): Promise<LoadedPlugin[]> {
  const inOptions: Context = { registry, env: options.env, files, loaded: undefined, baseDir: options.cwd };
  const inConfig: Context = { ...inOptions, loaded, baseDir: options.baseDir };
  const stages = new Map<string, Instance | false>();
  const replacements: Instance[] = [];
  const others: Instance[] = [];
  const listed = loaded?.config.plugins ?? [];
  const add = async (entry: PluginEntry, index: number, context: Context): Promise<void> => {
    if (!entry) return;
    const [name, instance] = await loadEntry(entry, `plugins[${index}]`, context);
    if (!Object.hasOwn(registry, name) || registry[name]?.repeatable)
      others.push(...(instance ? [instance] : []));
    else if (instance && !isBuiltIn(instance.plugin)) replacements.push(instance);
    else stages.set(name, instance);
  };
  for (const [index, entry] of listed.entries()) await add(entry, index, inConfig);
  const configured = new Set([...stages.keys(), ...replacements.map(({ plugin }) => plugin.name)]);
  for (const [index, entry] of extra.entries())
    await add(overConfig(entry, listed, configured), index, inOptions);

  const builtIns = Object.entries(registry).map(async ([name, builtIn]) => {
    const replacing = replacements.filter(({ plugin }) => plugin.name === name);
    const enabled = builtIn.enabled?.(options, project);
    if (enabled === false) return replacing;
    const byDefault = enabled === true && replacing.length === 0;
    const own = stages.get(name) ?? (byDefault && (await loadEntry(name, name, inOptions))[1]);
    return own ? [own, ...replacing] : replacing;
  });
  return [...(await Promise.all(builtIns)).flat(), ...others].map((instance) => withKey(instance, options));
}

/** Options that `build()` gives a built-in go over the config's, unless the config replaced it or switched it off. */
function overConfig(
  entry: PluginEntry,
  listed: readonly PluginEntry[],
  configured: ReadonlySet<string>,
): PluginEntry {
  const [name, given] = Array.isArray(entry) ? entry : [];
  if (!configured.has(name) || !isRecord(given)) return entry;
  const [byName, options = {}] =
    listed.map((other) => [other].flat()).findLast(([first]) => first === name) ?? [];
  return byName !== undefined && isRecord(options) && [name, { ...options, ...given }];
}

async function loadEntry(
  entry: Exclude<PluginEntry, false | null | undefined>,
  key: string,
  context: Context,
): Promise<[string, Instance | false]> {
  const location = context.loaded && { file: context.loaded.file };
  const [source, options] = Array.isArray(entry) ? entry : [entry];
  try {
    if (options === false) return [builtInName(source, context.registry), false];
    const { exported, module } =
      typeof source === "string"
        ? await importPlugin(source, context)
        : { exported: source, module: undefined };
    const optional = isRecord(options) && options.optional === true;
    // A plugin that takes options gets this one too.
    const passed = typeof exported === "function" ? options : withoutOptional(options);
    const plugin = await instantiate(exported, passed);
    const config = context.loaded?.code;
    return [plugin.name, { plugin, optional, module, config, listing: config ? key : passed }];
  } catch (cause) {
    restoreStack(cause);
    const problem = isBuildError(cause)
      ? cause.diagnostic
      : {
          code: "plugin-load-failed",
          message: `It could not be loaded: ${cause instanceof Error ? cause.message : cause}`,
          hint: "--verbose shows the stack.",
          cause,
        };
    throw new UsageError({ location, ...problem, message: `${key}: ${problem.message}` });
  }
}

function withoutOptional(options: unknown): unknown {
  if (!isRecord(options) || typeof options.optional !== "boolean") return options;
  const { optional: _, ...rest } = options;
  return Object.keys(rest).length > 0 ? rest : undefined;
}

function builtInName(name: string, registry: Context["registry"]): string {
  if (Object.hasOwn(registry, name)) return name;
  throw new UsageError({
    code: "plugin-not-found",
    message: `There is no plugin "${name}".`,
    hint: name.startsWith(".")
      ? "The path counts from the config's folder."
      : suggest(name, Object.keys(registry)),
  });
}

async function importPlugin(
  name: string,
  { registry, env, files, baseDir }: Context,
): Promise<{ exported: unknown; module: UserCode | undefined }> {
  if (!Object.hasOwn(registry, name)) {
    const module = new (await import("../config/user-code/run.ts")).UserCode(env, files);
    const found = await module.load(name, baseDir);
    if (found) return { ...found, module };
  }
  return { exported: await registry[builtInName(name, registry)]?.load(), module: undefined };
}

function isPlugin(value: unknown): value is Plugin {
  const plugin = value as Partial<Plugin> | null;
  return typeof plugin === "object" && typeof plugin?.name === "string" && typeof plugin.apply === "function";
}

/** Takes a plugin, a function that makes one, or a module whose only plugin is a named export. */
async function instantiate(exported: unknown, options: unknown): Promise<Plugin> {
  const value: unknown = typeof exported === "function" ? await exported(options ?? {}) : exported;
  const [plugin, ...more] = isPlugin(value) ? [value] : Object.values(value ?? {}).filter(isPlugin);
  if (!plugin || more.length > 0) {
    throw new UsageError({
      code: "plugin-invalid",
      message: "This is not a plugin.",
      hint: "A plugin is definePlugin({ name, apply }). A module's default export is one, or a function from options to one.",
    });
  }
  if (options === undefined || typeof exported === "function") return plugin;
  throw new UsageError({
    code: "plugin-options-invalid",
    message: `Plugin "${plugin.name}" takes no options.`,
    hint: "List it by its name alone, or make its module export a function from options to the plugin.",
  });
}
