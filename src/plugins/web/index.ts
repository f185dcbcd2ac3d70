import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { parseWebOptions, type WebOptions } from "./options.ts";

export type { WebOptions };

/** Compiles for the browser with dart2js or dart2wasm. Each runs in two steps, so that transforms fit between them. */
export function web(options?: WebOptions): Plugin {
  const settings = parseWebOptions(options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "web", stage });
  return definePlugin({
    name: "web",
    options,
    incremental: true,
    apply({ hooks }) {
      hooks.run.tapPromise(at(Stage.finish), async (build) => {
        if (build.target.embedder === "browser") await (await import("./refusals.ts")).checkBuild(build);
      });
      hooks.compileKernel.tapPromise(at(Stage.produce), async (kernel, build) => {
        if (kernel || build.target.embedder !== "browser") return kernel;
        return (await import("./front-end.ts")).compileKernel(settings, build);
      });
      hooks.package.tapPromise(at(Stage.produce), async (bundle, build) => {
        if (bundle || !build.kernel || build.target.embedder !== "browser") return bundle;
        return (await import("./back-end.ts")).compileBundle(build.kernel, settings, build);
      });
    },
  });
}
