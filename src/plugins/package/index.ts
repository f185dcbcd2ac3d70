import * as z from "zod/mini";
import { definePlugin, type Plugin, parseOptions, Stage } from "../../api.ts";
import { packageDart } from "./dart.ts";
import { packageFlutter } from "./flutter.ts";

export type PackageOptions = Record<never, never>;

/** Lays out what a target ships. */
export function packaging(options?: PackageOptions): Plugin {
  parseOptions("package", z.strictObject({}), options);
  return definePlugin({
    name: "package",
    apply({ hooks }) {
      hooks.package.tapPromise(
        { name: "package", stage: Stage.produce },
        async (bundle, build) => bundle ?? (build.target.layout ? packageFlutter(build) : packageDart(build)),
      );
    },
  });
}
