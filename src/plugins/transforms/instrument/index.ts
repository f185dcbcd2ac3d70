import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions } from "../../../core/plugin.ts";
import { addLibraryOf } from "../../../core/sources.ts";
import type { FunctionMatch } from "../../../kernel/index.ts";
import { DeclarationPath, FunctionMatches } from "../options.ts";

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

const Options = z
  .strictObject({
    match: FunctionMatches,
    enter: z.optional(DeclarationPath),
    exit: z.optional(DeclarationPath),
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
