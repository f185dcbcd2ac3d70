import * as z from "zod/mini";
import type { ConfigKeys } from "../../config/keys.ts";
import { hostOs } from "../../system/host.ts";

declare module "../../config/schema.ts" {
  interface Config {
    /** Who writes an executable. Default: `dart-build` on Linux, `dart-compile` elsewhere. */
    exeWriter?: "dart-build" | "dart-compile";
    /** The identity that Apple frameworks are signed with, or false. Default: "-" (ad hoc) where codesign is found. */
    sign?: string | false;
  }
}

declare module "../../config/options.ts" {
  interface ResolvedOptions {
    readonly exeWriter: "dart-build" | "dart-compile";
    readonly sign: string | false | undefined;
  }
}

export const packageKeys: ConfigKeys = {
  exeWriter: {
    schema: z.enum(["dart-build", "dart-compile"]),
    resolve: (writer) => writer ?? (hostOs === "linux" ? "dart-build" : "dart-compile"),
  },
  sign: { schema: z.union([z.string().check(z.minLength(1)), z.literal(false)]) },
};
