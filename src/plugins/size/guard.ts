import { resolve } from "node:path";
import type { Build } from "../../core/build.ts";
import { type Hooks, Stage } from "../../core/hooks.ts";
import { type Baseline, budgetsFor, checkBudget, checkNames, idle } from "./budgets.ts";
import { checkDestinations } from "./kinds.ts";
import { measureBuilds, prepareToMeasure } from "./measure-build.ts";
import type { SizeOptions } from "./options.ts";
import { readReport } from "./read-report.ts";
import { renderReport } from "./report.ts";

export function guard(
  hooks: Hooks,
  { budgets = [], baseline: baselineFile, save, html, optional }: SizeOptions,
): void {
  prepareToMeasure(hooks, "size");
  hooks.run.tap("size", (build) => {
    checkNames(optional ? budgets.map(({ package: _, ...budget }) => budget) : budgets, build);
    const { until, baseDir, defineFiles } = build.options;
    checkDestinations(
      { save: save && resolve(baseDir, save), html: html && resolve(baseDir, html) },
      defineFiles,
    );
    if (!until || budgetsFor(build.target.name, budgets).length === 0) return;
    build.report({
      code: "size-budget-later",
      severity: "info",
      message: `The build stops at the ${until}, so there is no output yet to hold against the size budgets.`,
    });
  });

  hooks.combine.tapPromise({ name: "size", stage: Stage.judge }, async (bundles, builds) => {
    const [first] = builds as [Build];
    const place = (path: string): string => resolve(first.options.baseDir, path);
    const report = await measureBuilds(bundles, builds);
    const baseline = baselineFile ? readBaseline(place(baselineFile), first) : undefined;
    for (const size of report.targets) {
      const build = builds.find(({ target }) => target.name === size.target) as Build;
      const { bytes, zippedBytes, sections } = size;
      build.describe("size", { bytes, zippedBytes, sections: sections.map((section) => ({ ...section })) });
      for (const budget of budgetsFor(size.target, budgets)) {
        const diagnostic = checkBudget(budget, size, baseline) ?? (optional ? undefined : idle(budget, size));
        if (diagnostic) build.report(diagnostic);
      }
    }
    if (save) first.emit(place(save), renderReport(report));
    if (html) first.emit(place(html), (await import("./page.ts")).renderPage(report, baseline?.report));
  });
}

function readBaseline(file: string, build: Build): Baseline {
  build.track(file);
  return { file, report: readReport(file) };
}
