import * as z from "zod/mini";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { compileSources } from "./compile.ts";
import { compileHot } from "./hot.ts";

/** For the host that stands in for `frontend_server`. */
export { FrontendArguments } from "./protocol/arguments.ts";
export type { FrontendServer } from "./protocol/client.ts";
export { emptyReply, type Reply, readReply, renderReply } from "./protocol/replies.ts";
export { compileResident } from "./resident.ts";
export { startFromPrevious } from "./starting-point.ts";

/** For the host that compiles test suites. No other build loads it. */
export async function compileInSeries(build: Build, small: boolean): Promise<Kernel> {
  return (await import("./series.ts")).compileInSeries(build, small);
}

export interface FrontendOptions {
  /** Language experiments to enable, such as `primary-constructors`. */
  experiments?: readonly string[];
}

const Options = z.strictObject({ experiments: z._default(z.array(z.string()), []) });

/** Compiles the sources to kernel with the SDK's front end, starting from the previous compile. */
export function frontend(options?: FrontendOptions): Plugin {
  const { experiments } = parseOptions("frontend", Options, options);
  const extraArgs = experiments.map((name) => `--enable-experiment=${name}`);
  return definePlugin({
    name: "frontend",
    incremental: true,
    apply({ hooks }) {
      // Code that is shared with a Flutter app reads the flavor in the same way.
      hooks.run.tap({ name: "frontend", stage: Stage.prepare }, ({ options, project, defines }) => {
        if (options.flavor !== undefined && !project.flutter) defines.FLUTTER_APP_FLAVOR ??= options.flavor;
      });
      hooks.toolArgs.tap({ name: "frontend", stage: Stage.produce }, (args, tool) =>
        tool === "frontend_server" || tool === "dart2bytecode" ? [...extraArgs, ...args] : args,
      );
      hooks.compileKernel.tapPromise(
        { name: "frontend", stage: Stage.produce },
        async (kernel, build) => kernel ?? compile(build),
      );
    },
  });
}

async function compile(build: Build): Promise<Kernel | undefined> {
  const { hosted, hot, dryRun } = build.options;
  // A host has arguments of its own for the compiler, and a plugin that passes them on.
  if (hosted) return undefined;
  const canReload =
    hot && !dryRun && build.mode === "debug" && !build.precompiled && build.format === "kernel";
  return canReload ? compileHot(build) : compileSources(build);
}
