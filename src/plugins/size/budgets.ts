import type { Build } from "../../core/build.ts";
import { type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import { targetNames } from "../../targets/names.ts";
import { type ComparedPart, compareTargets } from "./diff.ts";
import { restate } from "./mixins.ts";
import { type Limit, parseLimit, type SizeBudget } from "./options.ts";
import { findParts, largest } from "./ranking.ts";
import { type Part, packagePartName, type SizeReport, type TargetSize } from "./report.ts";
import { printable, showGrowth, showSize } from "./wording.ts";

const CONTRIBUTORS = 5;

const SDK_LIBRARIES = (
  "async collection concurrent convert core developer ffi io isolate math mirrors nativewrappers typed_data ui " +
  "html js js_interop js_util vmservice_io _builtin _compact_hash _http _internal _vm _vmservice"
).split(" ");

export interface Baseline {
  readonly file: string;
  readonly report: SizeReport;
}

export function budgetsFor(target: string, budgets: readonly SizeBudget[]): SizeBudget[] {
  return budgets.filter((budget) => (budget.target ?? target) === target);
}

/** A misspelt name would make a budget that can never fail. */
export function checkNames(budgets: readonly SizeBudget[], { packages, project, options }: Build): void {
  const known = {
    target: targetNames,
    package: [
      project.name,
      ...packages.all.map(({ name }) => name),
      ...SDK_LIBRARIES.map((name) => `dart:${name}`),
    ],
  };
  for (const budget of budgets) {
    for (const key of ["target", "package"] as const) {
      const name = budget[key]?.replace(/^package:/, "");
      if (name === undefined || known[key].includes(name)) continue;
      throw new UsageError({
        code: "size-budget-unknown",
        message: `A budget is for the ${key} "${name}", and there is none.`,
        hint: suggest(name, new Set(known[key])),
        location: options.configFile ? { file: options.configFile } : undefined,
      });
    }
  }
}

/** What there is to say of one budget: nothing, if it is kept. */
export function checkBudget(
  budget: SizeBudget,
  size: TargetSize,
  baseline?: Baseline,
): Diagnostic | undefined {
  if (budget.package && !size.profiled) return unchecked(budget);
  const limit = parseLimit(budget.max) as Limit;
  const before = limit.relative
    ? restate(baselineFor(budget, size.target, baseline as Baseline), size)
    : undefined;
  const bytes = bytesUnder(budget, size);
  const allowed = limit.over(before ? bytesUnder(budget, before) : 0);
  if (bytes <= allowed) return undefined;

  const subject = budget.package ? `${packagePartName(budget.package)} in ${size.target}` : size.target;
  const rule = before ? `${showSize(bytesUnder(budget, before))} in the baseline, ${budget.max}` : undefined;
  const given = typeof budget.max === "string" && !before ? budget.max.trim() : showSize(allowed);
  const headline =
    `${subject} is ${showSize(bytes)}${budget.zipped ? " zipped" : ""}, ` +
    `${showSize(bytes - allowed)} over its budget of ${given}${rule ? ` (${rule})` : ""}.`;
  return {
    code: "size-budget-exceeded",
    severity: "error",
    message: [headline, ...contributors(budget, size, before)].join("\n"),
    hint: before
      ? 'To see what grew, run "dart-build size --diff <baseline>". To accept it, use --save in place of --diff.'
      : 'To see where the bytes are, run "dart-build size --html size.html".',
  };
}

/** A budget for a package that ships nothing guards nothing, unless it is there to keep the package out. */
export function idle(budget: SizeBudget, size: TargetSize): Diagnostic | undefined {
  if (!budget.package || packageIn(size.parts, budget.package) || parseLimit(budget.max)?.over(0) === 0)
    return undefined;
  return {
    code: "option-no-match",
    severity: "warning",
    message: `size: a budget is for ${packagePartName(budget.package)}, of which ${size.target} ships nothing.`,
    hint: 'To keep a package out, give it a budget of 0. To allow this, set "optional: true".',
  };
}

function unchecked(budget: SizeBudget): Diagnostic {
  return {
    code: "size-budget-unchecked",
    severity: "error",
    message: `The budget of ${budget.max} for ${packagePartName(budget.package ?? "")} cannot be checked, because this build has no size profile.`,
    hint: "Only a build that runs gen_snapshot itself, or that makes source maps, has one. Check the budget in such a build, and leave it out of this one.",
  };
}

function baselineFor(budget: SizeBudget, target: string, { file, report }: Baseline): TargetSize {
  const size = report.targets.find((candidate) => candidate.target === target);
  if (size && (size.profiled || !budget.package)) return size;
  throw new UsageError({
    code: "size-baseline-incomplete",
    message: size
      ? `The baseline does not divide ${target} by package.`
      : `The baseline has no report on ${target}.`,
    hint: 'Save it from the project, with every target that has a relative budget: "dart-build size --target ... --save <file>".',
    location: { file },
  });
}

function packageIn<T extends Part>(parts: readonly T[], name: string): T | undefined {
  return parts.find((part) => part.kind === "package" && part.name === packagePartName(name));
}

function bytesUnder(budget: SizeBudget, size: TargetSize): number {
  if (budget.package) return packageIn(size.parts, budget.package)?.bytes ?? 0;
  return budget.zipped ? size.zippedBytes : size.bytes;
}

/** The largest parts or, against a baseline, those that grew most. */
function contributors(budget: SizeBudget, size: TargetSize, before: TargetSize | undefined): string[] {
  const all: readonly (Part | ComparedPart)[] = before ? compareTargets(before, size) : size.parts;
  let parts = budget.package ? (packageIn(all, budget.package)?.children ?? []) : all;
  // To name a package's only library would say nothing new.
  while (parts.length === 1 && parts[0]?.children) parts = parts[0].children;
  const weigh = (part: Part | ComparedPart): number => part.bytes - ("before" in part ? part.before : 0);
  const rows = largest(
    findParts<Part>(parts, () => true),
    weigh,
    CONTRIBUTORS,
  ).map(
    ({ part, name }) => `${(before ? showGrowth : showSize)(weigh(part)).padStart(10)}  ${printable(name)}`,
  );
  return rows.length > 0 ? [before ? "What grew most:" : "The largest contributors:", ...rows] : [];
}
