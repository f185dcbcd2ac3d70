import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { runtimeProblem } from "../../targets/tools.ts";
import { buildOf, combineBundles } from "./combine.ts";
import { packageDart } from "./dart.ts";
import { debugLinkers } from "./debug-binary.ts";
import { packageFlutter } from "./flutter.ts";
import { codesignFor, signFrameworks } from "./sign.ts";

export type PackageOptions = Record<never, never>;

/** Lays out what a target ships, joins the targets that ship together, and signs frameworks. */
export function packaging(options?: PackageOptions): Plugin {
  parseOptions("package", z.strictObject({}), options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "package", stage });
  return definePlugin({
    name: "package",
    apply({ hooks }) {
      hooks.run.tapPromise(at(Stage.finish), requireTools);
      hooks.package.tapPromise(at(Stage.produce), async (bundle, build) => {
        const { layout } = build.target;
        return bundle ?? (layout ? packageFlutter(layout, build) : packageDart(build));
      });
      hooks.combine.tapPromise(at(Stage.produce), combineBundles);
      hooks.combine.tapPromise(at(Stage.finish), (bundles, builds) =>
        Promise.all(
          bundles.map((bundle) => {
            const build = buildOf(bundle, builds);
            return build?.target.container === "macho" ? signFrameworks(bundle, build) : bundle;
          }),
        ),
      );
    },
  });
}

/** Packaging comes last, so its tools are looked for before anything is compiled. */
async function requireTools(build: Build): Promise<void> {
  if (build.options.until) return;
  if (build.target.container === "macho") {
    codesignFor(build);
    if (!build.precompiled) await debugLinkers(build);
  }
  const problem = build.format === "exe" ? runtimeProblem(build.target, build.sdks) : undefined;
  if (problem && !build.options.dryRun) throw new MissingToolError(problem);
}
