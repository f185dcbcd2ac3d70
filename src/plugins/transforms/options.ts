/** The parts that the options of the bundled transforms share. */
import * as z from "zod/mini";
import type { FunctionMatch } from "../../kernel/index.ts";

export const oneOrMore = <T>(item: z.ZodMiniType<T>): z.ZodMiniType<T | T[]> =>
  z.union([item, z.array(item).check(z.minLength(1))]);

export const DeclarationPath: z.ZodMiniType<string> = z
  .string()
  .check(z.regex(/^[^#]+#./, 'Expected a library and a name, as in "package:app/log.dart#write"'));

export const GlobList: z.ZodMiniType<string | string[]> = oneOrMore(z.string().check(z.minLength(1)));

export const FunctionMatches: z.ZodMiniType<FunctionMatch | FunctionMatch[]> = oneOrMore(
  z
    .strictObject({
      library: z.optional(GlobList),
      class: z.optional(GlobList),
      member: z.optional(GlobList),
      annotation: z.optional(DeclarationPath),
    })
    .check(z.refine(({ library, annotation }) => library ?? annotation, 'Give "library" or "annotation"')),
);
