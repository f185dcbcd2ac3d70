import * as z from "zod/mini";
import type { ConfigKeys } from "../../config/keys.ts";

export const OPTIMIZE_CHOICES = ["default", "quick", "size"] as const;
export type Optimize = (typeof OPTIMIZE_CHOICES)[number];

declare module "../../config/schema.ts" {
  interface Config {
    /** `quick` builds sooner and `size` is smaller. Both make a slower program. */
    optimize?: Optimize;
    obfuscate?: boolean;
    splitDebugInfo?: string;
  }
}

declare module "../../config/options.ts" {
  interface ResolvedOptions {
    readonly optimize?: Optimize;
    readonly obfuscate: boolean | undefined;
    readonly splitDebugInfo: string | undefined;
  }
}

export const aotKeys: ConfigKeys = {
  optimize: { schema: z.enum(OPTIMIZE_CHOICES) },
  obfuscate: { schema: z.boolean() },
  splitDebugInfo: { schema: z.string().check(z.minLength(1)), isOutputFolder: true },
};
