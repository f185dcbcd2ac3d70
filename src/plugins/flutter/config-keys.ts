import * as z from "zod/mini";
import type { ConfigKeys } from "../../config/keys.ts";

declare module "../../config/schema.ts" {
  interface Config {
    /** A Flutter app's `FLUTTER_BUILD_NAME` and `FLUTTER_BUILD_NUMBER`. Default: from the pubspec's `version`. */
    buildName?: string;
    buildNumber?: string | number;
  }
}

declare module "../../config/options.ts" {
  interface ResolvedOptions {
    readonly buildName?: string | undefined;
    readonly buildNumber?: string | undefined;
  }
}

export const flutterKeys: ConfigKeys = {
  buildName: { schema: z.string().check(z.minLength(1)) },
  buildNumber: {
    schema: z.union([z.string().check(z.minLength(1)), z.int().check(z.nonnegative())]),
    resolve: (number) => number?.toString(),
  },
};
