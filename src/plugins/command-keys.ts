/** The keys that only commands read. They are declared below the commands, since every build must accept them. */
import * as z from "zod/mini";
import type { ConfigKeys } from "../config/keys.ts";

type TestData = readonly string[] | Readonly<Record<string, readonly string[]>>;

declare module "../config/schema.ts" {
  interface Config {
    /** Globs for the files that tests read, for `test --affected` and `--watch`: for all suites, or by a glob of suites. */
    testData?: TestData;
    /** The builds of a Flutter app that may go without the transforms, such as `"web"`. */
    allowUntransformed?: readonly string[];
    /** The settings that Flutter's own step may go without: everywhere, as `"size"`, or on one platform, as `"compress:linux"`. */
    allowIgnored?: readonly string[];
  }
}

declare module "../config/options.ts" {
  interface ResolvedOptions {
    readonly testData?: TestData | undefined;
    readonly allowUntransformed?: readonly string[] | undefined;
    readonly allowIgnored?: readonly string[] | undefined;
  }
}

export const commandKeys: ConfigKeys = {
  testData: { schema: z.union([z.array(z.string()), z.record(z.string(), z.array(z.string()))]) },
  allowUntransformed: { schema: z.array(z.string()) },
  allowIgnored: { schema: z.array(z.string()) },
};
