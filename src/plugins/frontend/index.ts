import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions, Stage } from "../../api.ts";
import { compileSources } from "./compile.ts";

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
    apply({ hooks }) {
      hooks.toolArgs.tap({ name: "frontend", stage: Stage.produce }, (args, tool) =>
        tool === "frontend_server" || tool === "dart2bytecode" ? [...extraArgs, ...args] : args,
      );
      hooks.compileKernel.tapPromise(
        { name: "frontend", stage: Stage.produce },
        async (kernel, build) => kernel ?? compileSources(build),
      );
    },
  });
}
