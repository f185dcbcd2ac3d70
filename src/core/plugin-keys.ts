/** A plugin's key is the code of its modules and of the config, its listed options, the command's context, and what that code read. */
import { BUILT_IN } from "../cache/steps/key.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { UserCode } from "../config/user-code/run.ts";
import { digestData } from "../system/digest.ts";
import { isBuiltIn, type LoadedPlugin, type Plugin, type PluginHost } from "./plugin.ts";

/** A plugin, and how it came to be. */
export interface Instance {
  readonly plugin: Plugin;
  readonly optional: boolean;
  /** The module that was listed, if one was. */
  readonly module: UserCode | undefined;
  /** The config that lists it, if that is code. */
  readonly config: UserCode | undefined;
  /** What tells it from the other plugins of that code: its place in the config, or else its options. */
  readonly listing: unknown;
}

export function withKey(
  { plugin, optional, module, config, listing }: Instance,
  { mode, flavor }: ResolvedOptions,
): LoadedPlugin {
  // The digest of dart-build's own code is in every key, and a built-in's steps have its options among their inputs.
  if (isBuiltIn(plugin)) return { plugin, optional, identity: () => BUILT_IN };
  const codes = [module, config].filter((code) => code !== undefined);
  const listed = digestIfPlain(listing);
  const obstacle = (): string | undefined => {
    if (codes.length === 0) return "was passed to build() as a value, whose code is unknown";
    if (listed === undefined) return "has options that are not plain data";
    const reason = codes.find((code) => code.uncacheableReason)?.uncacheableReason;
    return reason && `has no key: ${reason}`;
  };
  return {
    plugin,
    optional,
    reads: codes.map(({ reads }) => reads),
    identity: () =>
      obstacle() ? undefined : digestData([listed, mode, flavor, codes.map(({ reads }) => reads.digest)]),
    uncacheableReason: () => obstacle() && `plugin "${plugin.name}" ${obstacle()}`,
    variablesRead: () => codes.flatMap(({ reads }) => [...reads.laterVariables]),
  };
}

/** `host`, but the options and the targets that `apply` reads from it join the plugin's key. */
export function observeHost(host: PluginHost, { reads }: LoadedPlugin): PluginHost {
  if (!reads) return host;
  const note = (name: string, value: unknown): void => {
    for (const each of reads) if (each.isOpen) each.value(name, value);
  };
  const options = new Proxy(host.options, {
    get(target, name: keyof ResolvedOptions) {
      // The variables are noted one by one.
      if (name !== "env" && Object.hasOwn(target, name)) note(`options.${name}`, target[name]);
      return target[name];
    },
  });
  return {
    ...host,
    options,
    get targets() {
      note(
        "targets",
        host.targets.map(({ name }) => name),
      );
      return host.targets;
    },
    get precompiled() {
      note("precompiled", host.precompiled);
      return host.precompiled;
    },
  };
}

/** `digestData` would take an instance of a class for plain data, and miss its methods and private fields. */
function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null || value instanceof RegExp) return true;
  const prototypes: unknown[] = [Object.prototype, Array.prototype, null];
  return prototypes.includes(Object.getPrototypeOf(value)) && Object.values(value).every(isPlain);
}

function digestIfPlain(value: unknown): string | undefined {
  try {
    // A plugin may heed the order of its options, which `digestData` alone ignores.
    return isPlain(value) ? digestData([value, JSON.stringify(value)]) : undefined;
  } catch {
    return undefined;
  }
}
