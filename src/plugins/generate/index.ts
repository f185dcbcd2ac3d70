import { basename, resolve } from "node:path";
import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { tapGeneration } from "../../generators/taps.ts";

export interface GenerateOptions {
  /** The program and its arguments. No shell reads them. `dart` and `flutter` are the build's own. */
  command: readonly string[];
  /** Globs for all that the command reads. */
  inputs: readonly string[];
  /** Globs for all that it writes. No other file is ever overwritten or deleted. */
  outputs: readonly string[];
  /** Where the command runs, and the globs count from. Default: the config's folder. */
  cwd?: string;
  /** Environment variables to set. */
  env?: Readonly<Record<string, string>>;
  /** The names of the build's own variables that the command reads. It inherits no others, beyond `PATH` and the like. */
  passEnv?: readonly string[];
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
  /** As for `generate`. */
  env?: Readonly<Record<string, string>>;
  passEnv?: readonly string[];
}

const globs = z.array(z.string().check(z.regex(/^!?[^!]/, "Expected a path or a glob")));

const variables = {
  env: z._default(z.record(z.string(), z.string()), {}),
  passEnv: z._default(
    z.array(z.string().check(z.regex(/^[^=*\s]+$/, "Expected the name of a variable"))),
    [],
  ),
};

const Options = z.strictObject({
  command: z
    .array(z.string(), 'Expected a list of arguments, such as ["dart", "run", "tool/generate.dart"]')
    .check(z.refine(([program]) => Boolean(program), "Expected the program first, and then its arguments")),
  inputs: globs,
  outputs: globs.check(z.minLength(1, "Expected at least one glob")),
  cwd: z._default(z.string(), "."),
  ...variables,
  incremental: z._default(z.boolean(), false),
  name: z.optional(z.string().check(z.minLength(1))),
  optional: z.optional(z.boolean()),
});

const PresetOptions = z.strictObject({
  args: z._default(z.array(z.string()), []),
  inputs: z._default(globs, []),
  outputs: z._default(globs, []),
  ...variables,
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
      const plain = { ...given, plugin: "generate", name, cwd: resolve(baseDir, cwd) };
      tapGeneration(hooks, "generate", async (build) => {
        const generator = given.command.includes("build_runner")
          ? (await import("./build-runner/tool.ts")).sparingOthers(build, plain)
          : plain;
        return [{ generator, mustMatch: optional ? undefined : given }];
      });
    },
  });
}

/** `generate` for `build_runner`, in each package that needs it. */
export function buildRunner(options?: BuildRunnerOptions): Plugin {
  const { optional, ...given } = parseOptions("build-runner", PresetOptions, options);
  return definePlugin({
    name: "build-runner",
    incremental: true,
    apply({ hooks }) {
      tapGeneration(hooks, "build-runner", async (build) => {
        const { buildRunnerGenerators } = await import("./build-runner/plan.ts");
        return (await buildRunnerGenerators(build, given)).map((generator) => ({
          generator,
          mustMatch: optional || generator.cwd !== build.project.root ? undefined : given,
        }));
      });
    },
  });
}

/** Such as `generate pigeon` for `dart run pigeon --input api.dart`. */
function nameOf([program = "", ...args]: readonly string[]): string {
  const subject = args.find((arg) => arg !== "run" && arg !== "pub");
  return `generate ${basename(subject && /^[\w.][\w./:-]*$/.test(subject) ? subject : program)}`;
}
