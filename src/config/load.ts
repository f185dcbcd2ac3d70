import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isBuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { validate } from "../system/diagnostics/validate.ts";
import { ancestors, isFile } from "../system/files/paths.ts";
import { encodingProblem, readText } from "../system/files/text.ts";
import type { UserModules } from "./modules.ts";
import { type BuildOptions, type Config, type ConfigContext, ConfigSchema } from "./schema.ts";

export const CONFIG_FILES: readonly string[] = ["ts", "mts", "js", "mjs", "json", "yaml", "yml"].map(
  (extension) => `dart-build.config.${extension}`,
);

export interface LoadedConfig {
  readonly file: string;
  readonly config: Config;
}

/**
 * The nearest config, from `start` up to the root of the repository. cosmiconfig's search will not do: it passes
 * over a config that it may not read, takes the first of two, and ends in the user's global config folder.
 */
export function findConfigFile(start: string): string | undefined {
  for (const dir of ancestors(start)) {
    const files = CONFIG_FILES.map((name) => join(dir, name)).filter(isFile);
    if (hasConfigKey(join(dir, "package.json"))) files.push(join(dir, "package.json"));
    if (files.length > 1) {
      throw new UsageError({
        code: "config-ambiguous",
        message: `There is more than one config: ${files.join(", ")}.`,
        hint: "Keep one, or choose with --config.",
      });
    }
    if (files[0] || existsSync(join(dir, ".git"))) return files[0];
  }
  return undefined;
}

/** Where a config would be found if one were added. */
export function possibleConfigs({ config, cwd = ".", project = "." }: BuildOptions): string[] {
  return config === undefined ? CONFIG_FILES.map((name) => resolve(cwd, project, name)) : [];
}

function hasConfigKey(manifest: string): boolean {
  if (!isFile(manifest)) return false;
  const text = readText(manifest);
  try {
    return "dart-build" in JSON.parse(text);
  } catch {
    // Someone else's broken file is not our concern; one that may hold our config is.
    return text.includes('"dart-build"');
  }
}

export async function loadConfig(
  file: string,
  context: ConfigContext,
  modules: UserModules,
): Promise<LoadedConfig> {
  if (!isFile(file)) {
    throw new UsageError({
      code: "config-not-found",
      message: `The config file ${file} does not exist.`,
      hint: '"dart-build init" writes one.',
    });
  }
  try {
    const exported = await readConfig(file, modules);
    const value: unknown = typeof exported === "function" ? await exported(context) : exported;
    const config = validate(ConfigSchema, value ?? {}, { code: "config-invalid", what: "Config", file });
    const problem = encodingProblem(file, [config, config.defines ?? {}].flatMap(Object.entries).flat(2));
    if (problem) throw new UsageError({ code: "config-invalid", ...problem });
    return { file, config };
  } catch (cause) {
    if (isBuildError(cause)) throw new UsageError({ location: { file }, ...cause.diagnostic });
    throw new UsageError({
      code: "config-load-failed",
      message: `The config could not be loaded: ${cause instanceof Error ? cause.message.replace(/\nRequire stack:[\s\S]*/, "") : cause}`,
      hint: "Correct the config, or the module that it imports. --verbose shows the stack.",
      location: { file },
      cause,
    });
  }
}

async function readConfig(file: string, modules: UserModules): Promise<unknown> {
  if (/\.[cm]?[jt]s$/i.test(file)) return modules.load(file);
  return (await import("./data-file.ts")).readDataConfig(file, (path) => modules.track(path));
}
