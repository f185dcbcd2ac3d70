import * as z from "zod/mini";
import type { ConfigKeys } from "../../config/keys.ts";

declare module "../../config/schema.ts" {
  interface Config {
    /** False keeps a Flutter app's icon fonts whole. */
    treeShakeIcons?: boolean;
  }
}

declare module "../../config/options.ts" {
  interface ResolvedOptions {
    readonly treeShakeIcons?: boolean | undefined;
  }
}

export const assetsKeys: ConfigKeys = {
  treeShakeIcons: { schema: z.boolean() },
};
