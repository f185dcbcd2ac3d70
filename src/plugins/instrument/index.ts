import { resolve } from "node:path";
import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../api.ts";

/** Selects the functions that meet all that it says. Names are globs, and one that starts with `!` excludes. */
export type InstrumentMatch = {
  /** URIs such as `package:app/**`, or paths in the project such as `bin/*`. */
  library?: string | readonly string[] | undefined;
  /** A class, mixin, enum, extension or extension type. */
  class?: string | readonly string[] | undefined;
  /** As Dart spells it: `add`, `length=`, `+`, or `new` for an unnamed constructor. */
  member?: string | readonly string[] | undefined;
  /** A class or constant that the function, or what declares it, is annotated with. */
  annotation?: string | undefined;
};

export type InstrumentOptions = {
  match: InstrumentMatch | readonly InstrumentMatch[];
  /** A `void Function(String member)` to call first, such as `package:app/trace.dart#enter`. */
  enter?: string | undefined;
  /** One to call last, also after a throw. */
  exit?: string | undefined;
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
  .strictObject({ match: z.union([Match, z.array(Match).check(z.minLength(1))]), enter: path, exit: path })
  .check(z.refine(({ enter, exit }) => enter ?? exit, 'Give "enter", "exit" or both'));

/** Calls functions of yours at the start and the end of other functions. */
export function instrument(options: InstrumentOptions): Plugin {
  const settings = parseOptions("instrument", Options, options);
  return definePlugin({
    name: "instrument",
    cacheKey: JSON.stringify(settings),
    apply({ hooks }) {
      hooks.run.tap("instrument", (build) => {
        for (const advice of [settings.enter, settings.exit]) {
          const library = advice?.split("#")[0];
          if (!library || library.startsWith("dart:")) continue;
          build.addSource(library.startsWith("package:") ? library : resolve(build.project.root, library));
        }
      });
      hooks.transformKernel.tapPromise("instrument", async (program) => {
        (await import("./transform.ts")).instrumentProgram(program, settings);
      });
    },
  });
}
