import { resolve } from "node:path";
import * as z from "zod/mini";
import { type Build, parseOptions } from "../../api.ts";

/** Paths count from the config's folder. */
export interface AotOptions {
  /** Replace names with short ones, and write the map from one to the other. Default: false. */
  obfuscate?: boolean;
  /** A folder for the debug information, which is then left out of the program. */
  splitDebugInfo?: string;
  /** Leave symbols and DWARF out of the program. Default: true with `splitDebugInfo` or `obfuscate`. */
  strip?: boolean;
  /** `direct` has gen_snapshot write the library; `assembly` goes through the C compiler. Default: `direct`. */
  route?: "direct" | "assembly";
}

const Options = z.strictObject({
  obfuscate: z.optional(z.boolean()),
  splitDebugInfo: z.optional(z.string()),
  strip: z.optional(z.boolean()),
  route: z.optional(z.enum(["direct", "assembly"])),
});

export interface AotSettings {
  readonly obfuscate: boolean;
  readonly splitDebugInfo: string | undefined;
  readonly strip: boolean;
  readonly route: "direct" | "assembly";
  readonly sizeProfile: boolean;
}

export function parseAotOptions(options: AotOptions | undefined): AotOptions {
  return parseOptions("aot", Options, options);
}

/** The build's own options, which flags set, beat the plugin's. */
export function resolveAotOptions(own: AotOptions, { options, wantsSizeProfile }: Build): AotSettings {
  const obfuscate = options.obfuscate ?? own.obfuscate ?? false;
  const splitDebugInfo =
    options.splitDebugInfo ?? (own.splitDebugInfo && resolve(options.baseDir, own.splitDebugInfo));
  // DWARF holds the real names, so it would undo the obfuscation.
  const strip = own.strip ?? (obfuscate || splitDebugInfo !== undefined);
  return { obfuscate, splitDebugInfo, strip, route: own.route ?? "direct", sizeProfile: wantsSizeProfile };
}
