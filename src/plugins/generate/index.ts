import { basename, resolve } from "node:path";
import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { Globs } from "../../system/files/globs.ts";
import { type Matches, type Recipe, updateOutputs } from "./generator.ts";

/** For the host that finds test suites and their data. */
export { Globs, literal } from "../../system/files/globs.ts";

export interface GenerateOptions {
  /** The program and its arguments. No shell reads them. `dart` and `flutter` are the build's own. */
  command: readonly string[];
  /** Globs for all that the command reads. */
  inputs: readonly string[];
  /** Globs for all that it writes. No other file is ever overwritten or deleted. */
  outputs: readonly string[];
  /** Where the command runs, and the globs count from. Default: the config's folder. */
  cwd?: string;
  /** Environment variables to set. Unlike inherited ones, they are in the cache key. */
  env?: Readonly<Record<string, string>>;
  /** The command redoes only what changed, and deletes its own stale files. Default: false. */
  incremental?: boolean;
  /** The step's name in the build's report. */
  name?: string;
  /** Allows a glob to match nothing. */
  optional?: boolean;
}

export interface BuildRunnerOptions {
  /** More arguments for `build_runner build`. */
  args?: readonly string[];
  /** More globs, from the package's folder, for files that a builder reads or writes without declaring them. */
  inputs?: readonly string[];
  outputs?: readonly string[];
  /** Allows one of those to match nothing. */
  optional?: boolean;
}

const globs = z.array(z.string().check(z.regex(/^!?[^!]/, "Expected a path or a glob")));

const Options = z.strictObject({
  command: z
    .array(z.string(), 'Expected a list of arguments, such as ["dart", "run", "tool/generate.dart"]')
    .check(z.refine(([program]) => Boolean(program), "Expected the program first, and then its arguments")),
  inputs: globs,
  outputs: globs.check(z.minLength(1, "Expected at least one glob")),
  cwd: z._default(z.string(), "."),
  env: z._default(z.record(z.string(), z.string()), {}),
  incremental: z._default(z.boolean(), false),
  name: z.optional(z.string().check(z.minLength(1))),
  optional: z.optional(z.boolean()),
});

const PresetOptions = z.strictObject({
  args: z._default(z.array(z.string()), []),
  inputs: z._default(globs, []),
  outputs: z._default(globs, []),
  optional: z.optional(z.boolean()),
});

/** Runs a code generator before the compiler, as a cached step. */
export function generate(options: GenerateOptions): Plugin {
  const { cwd, optional, ...given } = parseOptions("generate", Options, options);
  const name = given.name ?? nameOf(given.command);
  return definePlugin({
    name: "generate",
    incremental: true,
    apply({ hooks, options: { baseDir } }) {
      const recipe = { ...given, name, guessed: false, cwd: resolve(baseDir, cwd) };
      hooks.run.tapPromise({ name: "generate", stage: Stage.prepare }, async (build) => {
        const matches = await updateOutputs(build, recipe);
        if (matches && !optional) reportUnmatched(build, recipe, matches);
      });
    },
  });
}

/** `generate` for `build_runner`, with the globs worked out from the builders. */
export function buildRunner(options?: BuildRunnerOptions): Plugin {
  const { optional, ...extra } = parseOptions("build-runner", PresetOptions, options);
  return definePlugin({
    name: "build-runner",
    incremental: true,
    apply({ hooks }) {
      hooks.run.tapPromise({ name: "build-runner", stage: Stage.prepare }, async (build) => {
        const { buildRunnerRecipes } = await import("./build-runner.ts");
        for (const recipe of await buildRunnerRecipes(build, extra)) {
          const matches = await updateOutputs(build, recipe);
          const isApp = recipe.cwd === build.project.root;
          if (matches && isApp && !optional) reportUnmatched(build, { ...recipe, ...extra }, matches);
        }
      });
    },
  });
}

/** A slip in `inputs` gives stale hits, and one in `outputs` a hit that restores too little. */
function reportUnmatched(build: Build, recipe: Recipe, matches: Matches): void {
  for (const key of ["inputs", "outputs"] as const) {
    for (const text of recipe[key].filter((glob) => !glob.startsWith("!"))) {
      const glob = new Globs(recipe.cwd, [text]);
      if (matches[key].some((path) => glob.has(path))) continue;
      build.report({
        code: "generator-glob-unmatched",
        severity: "warning",
        message: `"${text}" in the ${key} of "${recipe.name}" matches no ${key === "inputs" ? "input" : "file"}.`,
        hint: `Globs count from ${recipe.cwd}. To allow this, set "optional": true.`,
      });
    }
  }
}

/** Such as `generate pigeon` for `dart run pigeon --input api.dart`. */
function nameOf([program = "", ...args]: readonly string[]): string {
  const subject = args.find((arg) => arg !== "run" && arg !== "pub");
  return `generate ${basename(subject && /^[\w.][\w./:-]*$/.test(subject) ? subject : program)}`;
}
