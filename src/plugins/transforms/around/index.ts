import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import type { FunctionMatch } from "../../../kernel/index.ts";
import { DeclarationPath, FunctionMatches } from "../options.ts";

export type AroundOptions = {
  match: FunctionMatch | readonly FunctionMatch[];
  /** A `R f<R>(String member, Object? self, List<Object?> args, R Function(List<Object?>) proceed)`. */
  advice?: string | undefined;
  /** The same with `Future<T>` in place of `R`, for the functions that return one. */
  asyncAdvice?: string | undefined;
  /** Whether `match` may match nothing. Default: false. */
  optional?: boolean | undefined;
};

const Options = z
  .strictObject({
    match: FunctionMatches,
    advice: z.optional(DeclarationPath),
    asyncAdvice: z.optional(DeclarationPath),
    optional: z.optional(z.boolean()),
  })
  .check(
    z.refine((options) => options.advice ?? options.asyncAdvice, 'Give "advice", "asyncAdvice" or both'),
  );

/** Runs other functions through a function of yours, which decides whether and how they run. */
export function around(options: AroundOptions): Plugin {
  const settings = parseOptions("around", Options, options);
  const { match, advice, asyncAdvice, optional } = settings;
  return definePlugin({
    name: "around",
    cacheKey: JSON.stringify(settings),
    perLibrary: true,
    optional,
    rule: `${JSON.stringify(match)} through ${[advice, asyncAdvice].filter(Boolean).join(" or ")}`,
    apply({ hooks }) {
      hooks.run.tap("around", (build) => addLibraryOf(build, advice, asyncAdvice));
      hooks.transformKernel.tapPromise("around", async (program) => {
        (await import("./transform.ts")).adviseProgram(program, settings);
      });
    },
  });
}
