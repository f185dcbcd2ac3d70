import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { parseWebOptions, type WebOptions } from "./options.ts";

export type { WebOptions };

/** The hooks whose taps can read `build.kernel`. */
const SEE_KERNEL = [
  "compileKernel",
  "resolveNativeAssets",
  "genSnapshot",
  "assemble",
  "package",
  "combine",
  "verify",
  "done",
] as const;

/** Compiles for the browser with dart2js or dart2wasm. They run in two steps if a plugin may need the kernel in between. */
export function web(options?: WebOptions): Plugin {
  const settings = parseWebOptions(options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "web", stage });
  return definePlugin({
    name: "web",
    options,
    incremental: true,
    apply({ hooks, isTapped }) {
      hooks.run.tapPromise(at(Stage.finish), async (build) => {
        if (build.target.embedder !== "browser") return;
        await (await import("./refusals.ts")).checkBuild(build);
        const isKernelWanted =
          build.transforms.length > 0 || build.options.until || SEE_KERNEL.some(isTapped);
        build.skipsKernel = !isKernelWanted;
      });
      hooks.compileKernel.tapPromise(at(Stage.produce), async (kernel, build) => {
        if (kernel || build.target.embedder !== "browser") return kernel;
        return (await import("./front-end.ts")).compileKernel(settings, build);
      });
      hooks.package.tapPromise(at(Stage.produce), async (bundle, build) => {
        if (bundle || build.target.embedder !== "browser") return bundle;
        return (await import("./back-end.ts")).compileBundle(settings, build);
      });
    },
  });
}
