import { basename, resolve } from "node:path";
import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions, Stage } from "../../api.ts";
import { updateOutputs } from "./generator.ts";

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
}

export interface BuildRunnerOptions {
  /** More arguments for `build_runner build`. */
  args?: readonly string[];
  /** More globs, from the package's folder, for files that a builder reads or writes without declaring them. */
  inputs?: readonly string[];
  outputs?: readonly string[];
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
});

const PresetOptions = z.strictObject({
  args: z._default(z.array(z.string()), []),
  inputs: z._default(globs, []),
  outputs: z._default(globs, []),
});

/** Runs a code generator before the compiler, as a cached step. */
export function generate(options: GenerateOptions): Plugin {
  const { cwd, ...given } = parseOptions("generate", Options, options);
  const name = given.name ?? nameOf(given.command);
  return definePlugin({
    name: "generate",
    incremental: true,
    apply({ hooks, options: { baseDir } }) {
      const recipe = { ...given, name, guessed: false, cwd: resolve(baseDir, cwd) };
      hooks.run.tapPromise({ name: "generate", stage: Stage.prepare }, async (build) => {
        if ((await updateOutputs(build, recipe))?.length !== 0) return;
        build.report({
          code: "generator-no-outputs",
          severity: "warning",
          message: `The generator "${name}" left no file that matches ${recipe.outputs.join(", ")}.`,
          hint: `Correct "outputs", or the cache cannot restore its files. The globs count from ${recipe.cwd}.`,
        });
      });
    },
  });
}

/** `generate` for `build_runner`, with the globs worked out from the builders. */
export function buildRunner(options?: BuildRunnerOptions): Plugin {
  const extra = parseOptions("build-runner", PresetOptions, options);
  return definePlugin({
    name: "build-runner",
    incremental: true,
    apply({ hooks }) {
      hooks.run.tapPromise({ name: "build-runner", stage: Stage.prepare }, async (build) => {
        const { buildRunnerRecipes } = await import("./build-runner.ts");
        for (const recipe of await buildRunnerRecipes(build, extra)) await updateOutputs(build, recipe);
      });
    },
  });
}

/** Such as `generate pigeon` for `dart run pigeon --input api.dart`. */
function nameOf([program = "", ...args]: readonly string[]): string {
  const subject = args.find((arg) => arg !== "run" && arg !== "pub");
  return `generate ${basename(subject && /^[\w.][\w./:-]*$/.test(subject) ? subject : program)}`;
}
