import { type Build, definePlugin, type Kernel, type Plugin, Stage, UsageError } from "../../api.ts";
import { MEASURE_STAGE, measureBuilds } from "./measure-build.ts";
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
  const unshaken = new Map<Build, Kernel | undefined>();
  return definePlugin({
    name,
    apply({ hooks }) {
      hooks.run.tap(name, (build) => {
        const { until, fromSnapshot } = build.options;
        if (until)
          throw needsWholeBuild(`A build that stops at the ${until} ships nothing to measure.`, "until");
        if (query && fromSnapshot)
          throw needsWholeBuild("A snapshot has no imports for --why to follow.", "from-snapshot");
        build.wantsSizeProfile = true;
      });
      hooks.compileKernel.tap({ name, stage: Stage.optimize - 1 }, (kernel, build) => {
        unshaken.set(build, kernel);
      });
      hooks.combine.tapPromise({ name, stage: MEASURE_STAGE - 1 }, async (bundles, builds) => {
        const report = await measureBuilds(bundles, builds);
        if (query === undefined) return deliver({ report });
        const { explain } = await import("./why.ts");
        const why = builds.map((build, index) =>
          explain(
            query,
            unshaken.get(build) ?? (build.kernel as Kernel),
            build,
            report.targets[index] as TargetSize,
          ),
        );
        deliver({ report, why });
      });
    },
  });
}

function needsWholeBuild(message: string, flag: string): UsageError {
  return new UsageError({ code: "size-usage", message, hint: `Leave out --${flag}.` });
}
