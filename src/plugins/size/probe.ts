import type { Kernel } from "../../core/artifacts.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { measureBuilds, prepareToMeasure, unshakenKernel } from "./measure-build.ts";
import type { SizeReport, TargetSize } from "./report.ts";
import type { Why } from "./why.ts";

export interface Findings {
  readonly report: SizeReport;
  /** For each target. */
  readonly why?: readonly Why[];
}

/** What the size command adds to a build. It has a name of its own, so that the config's budgets stay. */
export function probe(query: string | undefined, deliver: (findings: Findings) => void): Plugin {
  const name = "size-report";
  return definePlugin({
    name,
    apply({ hooks }) {
      hooks.run.tap(name, (build) => {
        const { until, fromSnapshot } = build.options;
        if (until)
          throw needsWholeBuild(`A build that stops at the ${until} ships nothing to measure.`, "until");
        if (query && fromSnapshot)
          throw needsWholeBuild("A snapshot has no imports for --why to follow.", "from-snapshot");
      });
      prepareToMeasure(hooks, name);
      hooks.combine.tapPromise({ name, stage: Stage.measure }, async (bundles, builds) => {
        const report = await measureBuilds(bundles, builds);
        if (query === undefined) return deliver({ report });
        const { explain } = await import("./why.ts");
        const why = builds.map((build, index) =>
          explain(query, unshakenKernel(build) as Kernel, build, report.targets[index] as TargetSize),
        );
        deliver({ report, why });
      });
    },
  });
}

function needsWholeBuild(message: string, flag: string): UsageError {
  return new UsageError({ code: "size-usage", message, hint: `Leave out --${flag}.` });
}
