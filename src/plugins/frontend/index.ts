import * as z from "zod/mini";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { compileForReload, compileProgram } from "./compile.ts";
import { reportUnreadDefines } from "./unread-defines.ts";
import { compileWithWorkers } from "./workers/index.ts";

export { compileError, compileProgram } from "./compile.ts";
export { type Compiled, Compiler } from "./compiler.ts";
export { compileHot } from "./hot.ts";
export { FrontendArguments } from "./protocol/arguments.ts";
export { emptyReply, type Reply, renderReply } from "./protocol/replies.ts";
export { callersView } from "./views.ts";

export interface FrontendOptions {
  /** Language experiments to enable, such as `primary-constructors`. */
  experiments?: readonly string[];
  /** The Dart files that the program starts with `Isolate.spawnUri`. Default: those that dart-build can trace. */
  workers?: readonly string[];
}

const Options = z.strictObject({
  experiments: z._default(z.array(z.string()), []),
  workers: z.optional(z.array(z.string())),
});

/** The tools that must be told of language experiments. */
const COMPILERS = ["frontend_server", "dart2bytecode", "dart2js", "dart2wasm", "kernel_worker"];

/** Compiles the sources to kernel with the SDK's front end, starting from the previous compile. */
export function frontend(options?: FrontendOptions): Plugin {
  const { experiments, workers } = parseOptions("frontend", Options, options);
  const extraArgs = experiments.map((name) => `--enable-experiment=${name}`);
  return definePlugin({
    name: "frontend",
    incremental: true,
    options,
    apply({ hooks }) {
      // Code that is shared with a Flutter app reads the flavor in the same way.
      hooks.run.tap({ name: "frontend", stage: Stage.prepare }, ({ options, project, defines }) => {
        if (options.flavor !== undefined && !project.flutter) defines.FLUTTER_APP_FLAVOR ??= options.flavor;
      });
      hooks.toolArgs.tap({ name: "frontend", stage: Stage.produce }, (args, tool) =>
        COMPILERS.includes(tool) ? [...extraArgs, ...args] : args,
      );
      hooks.compileKernel.tapPromise({ name: "frontend", stage: Stage.produce }, async (kernel, build) => {
        if (kernel || build.target.embedder === "browser") return kernel;
        // Flutter's engine and a bytecode module have no `Isolate.spawnUri`.
        const canSpawn = !build.project.flutter && build.format !== "bytecode";
        const compiled = await (canSpawn ? compileWithWorkers(build, workers, compile) : compile(build));
        // Flutter's own debug runs give such a call no define either, so nothing hides the slip there.
        if (!build.project.flutter) await reportUnreadDefines(compiled, build);
        return compiled;
      });
    },
  });
}

function compile(build: Build): Promise<Kernel> {
  if (build.frontend) return build.frontend(build);
  const { hot, dryRun } = build.options;
  const canReload =
    hot && !dryRun && build.mode === "debug" && !build.precompiled && build.format === "kernel";
  return canReload ? compileForReload(build) : compileProgram(build);
}
