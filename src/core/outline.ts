import type { ResolvedOptions } from "../config/options.ts";
import type { BuildOptions, Config } from "../config/schema.ts";
import { Timeline } from "../system/diagnostics/timeline.ts";
import { digestData } from "../system/digest.ts";
import type { KernelTransform } from "./build.ts";
import type { Hooks } from "./hooks.ts";
import type { Registry } from "./load-plugins.ts";
import { isBuiltIn, type Plugin } from "./plugin.ts";
import { Setup } from "./setup.ts";

/** What a build with some options would do, as far as that is known before its first hook. */
export interface Outline {
  readonly options: ResolvedOptions;
  /** The config as it was written, before the given options override it. */
  readonly config: Config;
  /** The config, and the files that it and its plugins were loaded from. */
  readonly files: readonly string[];
  /** A digest of all that their code has read, such as variables. Undefined if it cannot be known, as for the clock. */
  readonly reads: string | undefined;
  /** Whether the config has read `targets`. */
  readonly readsTargets: boolean;
  /** Whether any plugin is not a built-in. */
  readonly hasOwnPlugins: boolean;
  readonly transforms: readonly Pick<KernelTransform, "plugin" | "cacheKey">[];
  /** The plugins that tap a hook. */
  tapping(hook: keyof Hooks): TappingPlugin[];
}

interface TappingPlugin {
  readonly name: string;
  readonly builtIn: boolean;
  /** @internal */
  readonly options: Plugin["options"];
}

export async function outlineBuild(given: BuildOptions, registry: Registry): Promise<Outline> {
  const files = new Set<string>();
  const setup = await Setup.open(given, registry, files, new Timeline());
  const { options, config, driver } = setup;
  const { transforms } = driver;
  const { config: loaded, plugins } = setup.userCode;
  const reads = [loaded?.code?.reads ?? [], ...plugins.map((plugin) => plugin.reads ?? [])].flat();
  await setup.close();
  return {
    options,
    config,
    files: [...files].sort(),
    reads: reads.some(({ obstacle }) => obstacle) ? undefined : digestData(reads.map(({ digest }) => digest)),
    readsTargets: loaded?.context?.hasRead("targets") ?? false,
    hasOwnPlugins: plugins.some(({ plugin }) => !isBuiltIn(plugin)),
    transforms,
    tapping: (hook) =>
      driver
        .tapping(hook)
        .map((plugin) => ({ name: plugin.name, options: plugin.options, builtIn: isBuiltIn(plugin) })),
  };
}
