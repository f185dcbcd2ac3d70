import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import type { FunctionMatch } from "../../../kernel/index.ts";

export type InstrumentMatch = FunctionMatch;

export type InstrumentOptions = {
  match: InstrumentMatch | readonly InstrumentMatch[];
  /** A `void Function(String member)` to call first, such as `package:app/trace.dart#enter`. */
  enter?: string | undefined;
  /** One to call last, also after a throw. */
  exit?: string | undefined;
  /** Whether `match` may match nothing. Default: false. */
  optional?: boolean | undefined;
};

const path = z.optional(
  z
    .string()
    .check(z.regex(/^[^#]+#./, 'Expected a library and a name, as in "package:app/trace.dart#enter"')),
);
const glob = z.string().check(z.minLength(1));
const globs = z.optional(z.union([glob, z.array(glob).check(z.minLength(1))]));
const Match = z
  .strictObject({ library: globs, class: globs, member: globs, annotation: path })
  .check(z.refine(({ library, annotation }) => library ?? annotation, 'Give "library" or "annotation"'));
const Options = z
  .strictObject({
    match: z.union([Match, z.array(Match).check(z.minLength(1))]),
    enter: path,
    exit: path,
    optional: z.optional(z.boolean()),
  })
  .check(z.refine(({ enter, exit }) => enter ?? exit, 'Give "enter", "exit" or both'));

/** Calls functions of yours at the start and the end of other functions. */
export function instrument(options: InstrumentOptions): Plugin {
  const settings = parseOptions("instrument", Options, options);
  return definePlugin({
    name: "instrument",
    cacheKey: JSON.stringify(settings),
    perLibrary: true,
    optional: settings.optional,
    rule: `${JSON.stringify(settings.match)} calls ${[settings.enter, settings.exit].filter(Boolean).join(" and ")}`,
    apply({ hooks }) {
      hooks.run.tap("instrument", (build) => addLibraryOf(build, settings.enter, settings.exit));
      hooks.transformKernel.tapPromise("instrument", async (program) => {
        (await import("./transform.ts")).instrumentProgram(program, settings);
      });
    },
  });
}
