import * as z from "zod/mini";
import type { Config } from "./schema.ts";

/** A config key that a plugin or a command adds. Its owner also adds it to the types `Config` and `ResolvedOptions`. */
export interface ConfigKey {
  /** @internal */
  readonly schema: z.ZodMiniType;
  /** It names a folder that a build writes to. The path is made absolute, and programs that share it get subfolders. */
  readonly isOutputFolder?: boolean;
  /**
   * Gives the option's value. `value` is that of the first of `layers` that has one, and is the default.
   * The layers are the command line, the environment and the config.
   */
  resolve?(value: unknown, layers: readonly Config[]): unknown;
}

export type ConfigKeys = { readonly [Key in keyof Config]?: ConfigKey };

export function entriesOf(keys: ConfigKeys): [keyof Config, ConfigKey][] {
  return Object.entries(keys) as [keyof Config, ConfigKey][];
}

/**
 * `schema`, with these keys too.
 * @internal
 */
export function withKeys<T>(schema: z.ZodMiniObject, keys: ConfigKeys): z.ZodMiniType<T> {
  const added = entriesOf(keys).map(([name, key]) => [name, z.optional(key.schema)]);
  return z.strictObject({ ...schema.shape, ...Object.fromEntries(added) }) as z.ZodMiniType<T>;
}
