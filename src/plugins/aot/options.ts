import { resolve } from "node:path";
import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { parseOptions } from "../../core/plugin.ts";
import type { SnapshotSettings } from "../../targets/target.ts";

export type Route = "direct" | "assembly";

/** Paths count from the config's folder. */
export interface AotOptions {
  /** Replace names with short ones, and write the map from one to the other. Default: false. */
  obfuscate?: boolean;
  /** A folder for the debug information, which is then left out of the program. */
  splitDebugInfo?: string;
  /**
   * Leave symbols and DWARF out of the program. Default: what Flutter does for the target and, for plain Dart,
   * true with `splitDebugInfo` or `obfuscate`.
   */
  strip?: boolean;
  /**
   * `direct` has gen_snapshot write the library; `assembly` goes through the C compiler. Default: `direct`,
   * unless an Apple target's gen_snapshot is too old for it.
   */
  route?: Route;
  /** The oldest versions that may load the framework. Default: those of the Flutter release. */
  minOS?: { ios?: string; macos?: string };
}

const osVersion = z.optional(
  z.string().check(z.regex(/^\d{1,2}(\.\d{1,2}){1,2}$/, 'Expected a version such as "15.0"')),
);
const Options = z.strictObject({
  obfuscate: z.optional(z.boolean()),
  splitDebugInfo: z.optional(z.string()),
  strip: z.optional(z.boolean()),
  route: z.optional(z.enum(["direct", "assembly"])),
  minOS: z.optional(z.strictObject({ ios: osVersion, macos: osVersion })),
});

/** The target's settings, with the user's over them. */
export interface AotSettings extends SnapshotSettings {
  readonly obfuscate: boolean;
  readonly splitDebugInfo: string | undefined;
  /** Undefined leaves it to what gen_snapshot can do. */
  readonly route: Route | undefined;
  readonly sizeProfile: boolean;
}

export function parseAotOptions(options: AotOptions | undefined): AotOptions {
  return parseOptions("aot", Options, options);
}

/** The build's own options, which flags set, beat the plugin's. */
export function resolveAotOptions(own: AotOptions, build: Build): AotSettings {
  const { options, target } = build;
  const usual = target.snapshot(build.sdks);
  const obfuscate = options.obfuscate ?? own.obfuscate ?? false;
  const splitDebugInfo =
    options.splitDebugInfo ?? (own.splitDebugInfo && resolve(options.baseDir, own.splitDebugInfo));
  // DWARF holds the real names, so it would undo the obfuscation. In an Android app, Gradle takes it out.
  const mustHide = target.embedder === "dart" && (obfuscate || splitDebugInfo !== undefined);
  return {
    ...usual,
    obfuscate,
    splitDebugInfo,
    strip: own.strip ?? (usual.strip || mustHide),
    route: own.route,
    minOS: usual.minOS && (own.minOS?.[target.os === "ios" ? "ios" : "macos"] ?? usual.minOS),
    sizeProfile: build.wantsSizeProfile,
  };
}
