import * as z from "zod/mini";
import type { ConfigKeys } from "../../config/keys.ts";
import type { CompressionKind } from "../../snapshot/index.ts";

export const COMPRESSION_KINDS = ["fast", "small"] as const;

declare module "../../config/schema.ts" {
  interface Config {
    compress?: boolean;
    /** Giving it turns `compress` on. Default: `fast`. */
    compression?: CompressionKind;
    /** Compress a Mach-O library even if its code must move, after which its dSYM no longer fits. */
    allowNewUuid?: boolean;
  }
}

declare module "../../config/options.ts" {
  interface ResolvedOptions {
    readonly compress: boolean | undefined;
    readonly compression?: CompressionKind;
    readonly allowNewUuid?: boolean;
  }
}

export const compressKeys: ConfigKeys = {
  compress: {
    schema: z.boolean(),
    // Naming a kind asks for compression, unless the same layer or a higher one refuses it.
    resolve: (_, layers) =>
      layers
        .map(({ compress, compression }) => compress ?? (compression && true))
        .find((on) => on !== undefined),
  },
  compression: { schema: z.enum(COMPRESSION_KINDS) },
  allowNewUuid: { schema: z.boolean() },
};
