import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import { DeclarationPath, GlobList, oneOrMore } from "../options.ts";

export type ReplaceCallsOptions = {
  /** A function, method, constructor or variable that holds a function, such as `dart:core#print`; or several. */
  from: string | readonly string[];
  /** The static function or constructor to call instead, or null to remove the calls. A method's receiver comes first. */
  to: string | null;
  /** Globs for the libraries whose calls change. Default: all but the platform's. */
  library?: string | readonly string[] | undefined;
  /** Whether a removed call takes its arguments, and their side effects, with it. Default: false. */
  dropArguments?: boolean | undefined;
  /** Whether the program may lack `from`, or have no call of it. Default: false. */
  optional?: boolean | undefined;
};

const Options = z
  .strictObject({
    from: oneOrMore(DeclarationPath),
    to: z.nullable(DeclarationPath),
    library: z.optional(GlobList),
    dropArguments: z.optional(z.boolean()),
    optional: z.optional(z.boolean()),
  })
  .check(z.refine(({ to, dropArguments }) => !to || !dropArguments, '"dropArguments" needs "to" to be null'));

/** Sends the calls of some functions to another, or removes them. */
export function replaceCalls(options: ReplaceCallsOptions): Plugin {
  const settings = parseOptions("replace-calls", Options, options);
  const { from, to, library, optional } = settings;
  const listed = (items: string | string[]): string => [items].flat().join(", ");
  return definePlugin({
    name: "replace-calls",
    cacheKey: JSON.stringify(settings),
    perLibrary: true,
    optional,
    rule: `${listed(from)} to ${to ?? "nothing"}${library ? ` in ${listed(library)}` : ""}`,
    apply({ hooks }) {
      hooks.run.tap("replace-calls", (build) => addLibraryOf(build, to));
      hooks.transformKernel.tapPromise("replace-calls", async (program) => {
        (await import("./transform.ts")).replaceInProgram(program, settings);
      });
    },
  });
}
