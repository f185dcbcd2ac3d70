import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isBuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { validate } from "../system/diagnostics/validate.ts";
import { ancestors, isFile } from "../system/files/paths.ts";
import { encodingProblem, readText } from "../system/files/text.ts";
import type { Environment } from "../system/processes/environment.ts";
import { ObservedContext } from "./context.ts";
import { type ConfigKeys, withKeys } from "./keys.ts";
import { type BuildOptions, type Config, type ConfigContext, ConfigSchema } from "./schema.ts";
import type { UserCode } from "./user-code/run.ts";
import { restoreStack } from "./user-code/stack-traces.ts";

export const CONFIG_FILES: readonly string[] = ["ts", "mts", "js", "mjs", "json", "yaml", "yml"].map(
  (extension) => `dart-build.config.${extension}`,
);

export interface LoadedConfig {
  readonly file: string;
  readonly config: Config;
  /** The files that it was loaded from. */
  readonly files: ReadonlySet<string>;
  /** These two are undefined for a config in JSON or YAML. */
  readonly code?: UserCode;
  readonly context?: ObservedContext;
}

export interface ConfigRequest {
  readonly context: ConfigContext;
  readonly env: Environment;
  readonly keys: ConfigKeys;
  /** Gets each file that is read, even if loading fails. */
  readonly files: Set<string>;
}

/** The nearest config, from `start` up to the root of the repository. */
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

export async function loadConfig(file: string, request: ConfigRequest): Promise<LoadedConfig> {
  const { keys, files } = request;
  files.add(file);
  if (!isFile(file)) {
    throw new UsageError({
      code: "config-not-found",
      message: `The config file ${file} does not exist.`,
      hint: '"dart-build init" writes one.',
    });
  }
  try {
    const { value, ...source } = await readConfig(file, request);
    const schema = withKeys<Config>(ConfigSchema, keys);
    const config = validate(schema, value ?? {}, { code: "config-invalid", what: "Config", file });
    const problem = encodingProblem(file, [config, config.defines ?? {}].flatMap(Object.entries).flat(2));
    if (problem) throw new UsageError({ code: "config-invalid", ...problem });
    return { file, config, files, ...source };
  } catch (cause) {
    restoreStack(cause);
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

async function readConfig(
  file: string,
  request: ConfigRequest,
): Promise<{ value: unknown } & Pick<LoadedConfig, "code" | "context">> {
  if (!/\.[cm]?[jt]s$/i.test(file)) return { value: (await import("./data-file.ts")).readDataConfig(file) };
  const code = new (await import("./user-code/run.ts")).UserCode(request.env, request.files);
  const context = new ObservedContext(request.context, code.reads);
  const module = await code.load(file, dirname(file));
  if (!module) throw new Error("It cannot be read.");
  const { exported } = module;
  return { value: typeof exported === "function" ? await exported(context.value) : exported, code, context };
}
