import { resolve } from "node:path";
import type { Outline } from "../core/outline.ts";
import { defaultSymbolsDir } from "../dart/symbols/files.ts";
import type { AotOptions } from "../plugins/aot/index.ts";
import { optimizeFlags } from "../plugins/aot/optimize.ts";
import type { AssetsOptions } from "../plugins/assets/index.ts";
import type { FlutterSettings } from "./settings.ts";

/** The config's settings that Flutter's own step applies if it is told to. A debug build has none of them. */
export interface StepSettings {
  readonly obfuscate: boolean;
  readonly splitDebugInfo: string | undefined;
  readonly keepIcons: boolean;
  readonly genSnapshotFlags: readonly string[];
}

export function stepSettingsOf(outline: Outline, root: string): StepSettings {
  const { options } = outline;
  if (options.mode === "debug")
    return { obfuscate: false, splitDebugInfo: undefined, keepIcons: false, genSnapshotFlags: [] };
  const aot = builtInOptions<AotOptions>(outline, "aot");
  const assets = builtInOptions<AssetsOptions>(outline, "assets");
  const obfuscate = options.obfuscate ?? aot?.obfuscate ?? false;
  const named =
    options.splitDebugInfo ?? (aot?.splitDebugInfo && resolve(options.baseDir, aot.splitDebugInfo));
  return {
    obfuscate,
    // Flutter writes no map of names, so only the symbols can make an obfuscated stack trace readable.
    splitDebugInfo: named || (obfuscate ? defaultSymbolsDir(root) : undefined),
    keepIcons: (options.treeShakeIcons ?? assets?.treeShakeIcons) === false,
    genSnapshotFlags: [
      ...optimizeFlags({ options, precompiled: true }).genSnapshot,
      ...(aot?.strip === false ? ["--no-strip"] : []),
    ],
  };
}

/** The options of a built-in that taps `run`, or undefined if it is off. */
export function builtInOptions<Options>({ tapping }: Outline, name: string): Partial<Options> | undefined {
  const plugin = tapping("run").find((each) => each.builtIn && each.name === name);
  return plugin && (plugin.options ?? {});
}

/** Flutter's name for each build setting that the config can change, and the config's key for it. */
export const CONFIG_KEYS = {
  DART_OBFUSCATION: "obfuscate",
  SPLIT_DEBUG_INFO: "splitDebugInfo",
  TREE_SHAKE_ICONS: "treeShakeIcons",
  EXTRA_GEN_SNAPSHOT_OPTIONS: "optimize",
} as const;

export type SettingChanges = Partial<Record<keyof typeof CONFIG_KEYS, string>>;

/** The build settings that must change for Flutter's step to follow the config. */
export function changesTo(given: FlutterSettings, step: StepSettings): SettingChanges {
  const flags = (given.EXTRA_GEN_SNAPSHOT_OPTIONS ?? "").split(",").filter(Boolean);
  const lacking = step.genSnapshotFlags.filter((flag) => !flags.includes(flag));
  return {
    ...(step.obfuscate && given.DART_OBFUSCATION !== "true" && { DART_OBFUSCATION: "true" }),
    ...(step.splitDebugInfo && !given.SPLIT_DEBUG_INFO && { SPLIT_DEBUG_INFO: step.splitDebugInfo }),
    ...(step.keepIcons && given.TREE_SHAKE_ICONS !== "false" && { TREE_SHAKE_ICONS: "false" }),
    // The user's own flags come last, and so win.
    ...(lacking.length > 0 && { EXTRA_GEN_SNAPSHOT_OPTIONS: [...lacking, ...flags].join(",") }),
  };
}
