import { normalize } from "node:path";
import * as z from "zod/mini";
import { parseOptions } from "../../core/plugin.ts";
import { parseByteSize } from "../../system/byte-size.ts";

export interface SizeBudget {
  /** Bytes, a size (`"4.5 MB"`, `"900 KiB"`), or growth over the baseline (`"+20 kB"`, `"+5%"`). */
  max: number | string;
  /** Default: each target by itself. */
  target?: string;
  /** A package, such as `image` or `dart:io`. Default: all that the target ships. */
  package?: string;
  /** Limit the zipped size, which only a whole target has. Default: false. */
  zipped?: boolean;
}

/** Paths count from the config's folder. */
export interface SizeOptions {
  budgets?: readonly SizeBudget[];
  /** The saved report that relative budgets count from, and that the page compares with. */
  baseline?: string;
  /** Where to save the report of each release build. */
  save?: string;
  /** Where to write its page. */
  html?: string;
  /** Whether a budget may be for a package that the program does not have. Default: false. */
  optional?: boolean;
}

/** The most bytes that a budget allows, given those of the baseline. */
export interface Limit {
  readonly relative: boolean;
  over(baseline: number): number;
}

export function parseLimit(max: number | string): Limit | undefined {
  const [, plus, amount = ""] = /^\s*(\+?)(.*)$/s.exec(String(max)) as RegExpExecArray;
  const percent = /^\s*(\d+(?:\.\d+)?)\s*%\s*$/.exec(amount)?.[1];
  if (plus && percent)
    return { relative: true, over: (baseline) => baseline + Math.floor((baseline * Number(percent)) / 100) };
  const bytes = parseByteSize(amount);
  if (bytes === undefined) return undefined;
  return plus
    ? { relative: true, over: (baseline) => baseline + bytes }
    : { relative: false, over: () => bytes };
}

const text = z.optional(z.string().check(z.minLength(1)));
const Budget = z
  .strictObject({
    max: z.custom<number | string>(
      (max) => (typeof max === "string" || Number.isInteger(max)) && parseLimit(max as string) !== undefined,
      'Expected a size such as "4.5 MB" or "900 KiB", or growth such as "+20 kB" or "+5%"',
    ),
    target: text,
    package: text,
    zipped: z.optional(z.boolean()),
  })
  .check(z.refine((budget) => !(budget.zipped && budget.package), "A package has no zipped size of its own"));

const Options = z
  .strictObject({
    budgets: z.optional(z.array(Budget)),
    baseline: text,
    save: text,
    html: text,
    optional: z.optional(z.boolean()),
  })
  .check(
    z.refine(({ budgets, baseline }) => baseline || !budgets?.some(({ max }) => parseLimit(max)?.relative), {
      path: ["budgets"],
      error: 'A budget that starts with "+" needs the option "baseline"',
    }),
    z.refine(({ baseline, save }) => !save || !baseline || normalize(save) !== normalize(baseline), {
      path: ["save"],
      error: "Saving over the baseline would move it with every build",
    }),
  );

export function parseSizeOptions(options: SizeOptions | undefined): SizeOptions {
  return parseOptions("size", Options, options);
}
