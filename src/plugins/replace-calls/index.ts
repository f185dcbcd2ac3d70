import { resolve } from "node:path";
import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../api.ts";

export type ReplaceCallsOptions = {
  /** A function, method or constructor, such as `dart:core#print` or `dart:core#DateTime.now`. */
  from: string;
  /** The static function or constructor to call instead, or null to remove the calls. A method's receiver comes first. */
  to: string | null;
  /** Globs for the libraries whose calls change. Default: all but the platform's. */
  library?: string | readonly string[] | undefined;
  /** Whether a removed call takes its arguments, and their side effects, with it. Default: false. */
  dropArguments?: boolean | undefined;
};

const path = z.string().check(z.regex(/^[^#]+#./, 'Expected a library and a name, as in "dart:core#print"'));
const glob = z.string().check(z.minLength(1));
const Options = z
  .strictObject({
    from: path,
    to: z.nullable(path),
    library: z.optional(z.union([glob, z.array(glob).check(z.minLength(1))])),
    dropArguments: z.optional(z.boolean()),
  })
  .check(z.refine(({ to, dropArguments }) => !to || !dropArguments, '"dropArguments" needs "to" to be null'));

/** Sends the calls of one function to another, or removes them. */
export function replaceCalls(options: ReplaceCallsOptions): Plugin {
  const settings = parseOptions("replace-calls", Options, options);
  return definePlugin({
    name: "replace-calls",
    cacheKey: JSON.stringify(settings),
    apply({ hooks }) {
      hooks.run.tap("replace-calls", (build) => {
        const library = settings.to?.split("#")[0];
        if (!library || library.startsWith("dart:")) return;
        build.addSource(library.startsWith("package:") ? library : resolve(build.project.root, library));
      });
      hooks.transformKernel.tapPromise("replace-calls", async (program) => {
        (await import("./transform.ts")).replaceInProgram(program, settings);
      });
    },
  });
}
