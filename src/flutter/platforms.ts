/** Flutter's native platforms. In debug mode, Flutter does not tell its compiler which one the app is for. */
import { randomUUID } from "node:crypto";
import { type BuildOptions, loadSettings } from "../builds.ts";
import type { Config } from "../config/schema.ts";
import { isBuiltIn, type Plugin } from "../core/plugin.ts";
import { isBuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { hostTargetName } from "../targets/index.ts";
import { PLATFORM_DEFINE } from "./starter.ts";

const TARGETS: Readonly<Record<string, string>> = {
  android: "android-arm64",
  ios: "ios-arm64",
  macos: "macos-arm64",
  linux: "linux-x64",
  windows: "windows-x64",
};

/** The keys and the built-ins that act only on machine code, or on what ships with it. */
const RELEASE_KEYS = [
  "compress",
  "compression",
  "obfuscate",
  "splitDebugInfo",
  "treeShakeIcons",
  "optimize",
  "genSnapshot",
  "sign",
];
const RELEASE_PLUGINS: readonly unknown[] = ["compress", "aot"];

export const platformOf = (target: string): string => target.split("-")[0] as string;

export const hostPlatform: string = platformOf(hostTargetName);

/** The target that stands for a platform, since one kernel serves every CPU. An unknown platform gets Android's. */
export function targetOf(platform = "android"): string {
  return platform === hostPlatform ? hostTargetName : (TARGETS[platform] ?? "android-arm64");
}

/** Checks the value that a user gave `PLATFORM_DEFINE`. */
export function namedPlatform(value: string | undefined): string | undefined {
  if (value === undefined || Object.hasOwn(TARGETS, value)) return value;
  throw new UsageError({
    code: "option-invalid",
    message: `${PLATFORM_DEFINE} is "${value}", which is not a native platform of Flutter.`,
    hint: `Give one of: ${Object.keys(TARGETS).join(", ")}.`,
  });
}

/** For a build whose platform is not known. Throws unless the config is the same for all of them. */
export async function requireSameOnAllPlatforms(options: BuildOptions): Promise<void> {
  const results = new Set<string>();
  const apartFromFunctions = new Set<string>();
  let file: string | undefined;
  for (const platform of Object.keys(TARGETS)) {
    try {
      const { loaded } = await loadSettings({ ...options, targets: [targetOf(platform)] });
      if (!loaded?.context?.hasRead("targets")) return;
      file = loaded.file;
      const config = inEffect(loaded.config, options.mode === "debug");
      results.add(JSON.stringify(config, comparable));
      apartFromFunctions.add(JSON.stringify(config));
    } catch (error) {
      if (!isBuildError(error)) throw error;
      results.add(error.message);
      apartFromFunctions.add(error.message);
    }
  }
  // An error that every platform gets is left for the build to report.
  if (results.size === 1) return;
  const aboutFunctions =
    apartFromFunctions.size === 1
      ? " The config has a function, which may have captured the platform. If that is in a plugin, you can also list the plugin by its path, or give it a cacheKey."
      : "";
  throw new UsageError({
    code: "platform-unknown",
    message: 'The config depends on "targets", and Flutter does not say which platform this app is for.',
    hint: `Name it in Flutter's arguments, as in --dart-define=${PLATFORM_DEFINE}=android.${aboutFunctions}`,
    location: file ? { file } : undefined,
  });
}

/** The config without what does nothing in this build. */
function inEffect({ plugins = [], ...keys }: Config, isDebug: boolean): object {
  const nameOf = (entry: unknown): unknown => {
    const [first] = [entry].flat();
    return typeof first === "object" && isBuiltIn(first as Plugin) ? (first as Plugin).name : first;
  };
  return {
    ...Object.fromEntries(Object.entries(keys).filter(([key]) => !(isDebug && RELEASE_KEYS.includes(key)))),
    plugins: plugins.filter((entry) => entry && !(isDebug && RELEASE_PLUGINS.includes(nameOf(entry)))),
  };
}

/** A function may have captured anything, so it equals no other, unless it is a plugin's and a key describes its work. */
function comparable(this: Partial<Plugin>, key: string, value: unknown): unknown {
  if (value instanceof RegExp) return String(value);
  if (typeof value !== "function") return value;
  return key === "apply" && (this.cacheKey !== undefined || isBuiltIn(this as Plugin)) ? null : randomUUID();
}
