import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import type { FunctionMatch } from "../../../kernel/index.ts";

export type AroundOptions = {
  match: FunctionMatch | readonly FunctionMatch[];
  /** A `R f<R>(String member, Object? self, List<Object?> args, R Function(List<Object?>) proceed)`. */
  advice?: string | undefined;
  /** The same with `Future<T>` in place of `R`, for the functions that return one. */
  asyncAdvice?: string | undefined;
  /** Whether `match` may match nothing. Default: false. */
  optional?: boolean | undefined;
};

const name = z.optional(
  z
    .string()
    .check(z.regex(/^[^#]+#./, 'Expected a library and a name, as in "package:app/timing.dart#timed"')),
);
const oneOrMore = <T>(item: z.ZodMiniType<T>): z.ZodMiniType<T | T[]> =>
  z.union([item, z.array(item).check(z.minLength(1))]);
const globs = z.optional(oneOrMore(z.string().check(z.minLength(1))));
const Options = z
  .strictObject({
    match: oneOrMore(
      z
        .strictObject({ library: globs, class: globs, member: globs, annotation: name })
        .check(z.refine((match) => match.library ?? match.annotation, 'Give "library" or "annotation"')),
    ),
    advice: name,
    asyncAdvice: name,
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
