import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import type { HashedFile } from "../../system/digest.ts";
import { findHooks } from "./hooks/find.ts";
import type { HookRunner, Runners } from "./hooks/runner.ts";
import { addMapping, withManifest } from "./mapping.ts";

export interface NativeAssetsOptions {
  /** How long one hook may run. Default: 1800. */
  timeoutSeconds?: number;
  /** The oldest Android API level to build for. Default: the app's `minSdk`, or else 24. */
  androidApi?: number;
}

const Options = z.strictObject({
  timeoutSeconds: z._default(z.number().check(z.positive()), 1800),
  androidApi: z.optional(z.int().check(z.positive())),
});

export type Settings = NativeAssetsOptions & { readonly timeoutSeconds: number };

/** Runs the packages' build and link hooks, ships their libraries, and tells the VM where they are. */
export function nativeAssets(options?: NativeAssetsOptions): Plugin {
  const settings = parseOptions("native-assets", Options, options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "native-assets", stage });
  return definePlugin({
    name: "native-assets",
    options,
    incremental: true,
    apply({ hooks, options: { jobs } }) {
      const running = new WeakMap<Build, HookRunner>();
      let runners: Runners | undefined;

      // Last in `run`, since a generator may write what a hook reads. The hooks of downloaded packages go on beside the front end.
      hooks.run.tapPromise(at(Stage.finish), async (build) => {
        // A browser loads no native library.
        if (build.target.embedder === "browser") return;
        for (const asset of build.nativeAssets) if (asset.link === "bundled") build.track(asset.path);
        // Flutter's kernel and snapshot do not depend on the hooks.
        if (build.sdks.flutter && build.options.until) return;
        const found = findHooks(build);
        if (found.length === 0) return;
        const { Runners } = await import("./hooks/runner.ts");
        runners ??= new Runners(settings, jobs);
        const runner = runners.start(found, build);
        running.set(build, runner);
        await runner.sourcesWritten();
      });
      hooks.failed.tapPromise("native-assets", async () => runners?.settled());

      hooks.resolveNativeAssets.tapPromise(at(Stage.produce), async (given, kernel, build) => {
        const made = (await running.get(build)?.finish(kernel)) ?? [];
        return [...given, ...made.filter(({ id }) => !given.some((asset) => asset.id === id))];
      });

      // After TFA, so that a change of the mapping does not cost another.
      hooks.compileKernel.tapPromise(at(Stage.default), async (kernel, build) => {
        if (!kernel || build.target.embedder === "browser") return kernel;
        const assets = await build.resolveNativeAssets(kernel);
        if (kernel.delta) return kernel;
        const hooked = running.get(build)?.packages ?? [];
        if (assets.length > 0 || hooked.length > 0)
          await (await import("./ids.ts")).compareIds(kernel, hooked, build);
        return assets.length === 0 || build.sdks.flutter ? kernel : addMapping(kernel, build);
      });

      hooks.package.tapPromise(at(Stage.transform), async (_, build) => {
        if (build.target.embedder === "browser" || build.target.layout) return;
        for (const { path, file } of await librariesBeside(build)) build.emit(path, file);
      });

      // Targets that share a bundle share its manifest and its frameworks.
      hooks.combine.tapPromise(at(Stage.transform), (bundles, all) =>
        Promise.all(
          bundles.map(async (bundle) => {
            const builds = all.filter(({ target }) => target.layout && target.name in bundle.artifacts);
            const libraries = builds.some(shipsLibraries)
              ? await (await import("./ship/index.ts")).inApp(builds)
              : [];
            return withManifest({ ...bundle, entries: [...bundle.entries, ...libraries] }, builds);
          }),
        ),
      );
    },
  });
}

/** A plain Dart program's libraries, by their paths from its folder. */
export async function librariesBeside(build: Build): Promise<{ path: string; file: HashedFile }[]> {
  return shipsLibraries(build) ? (await import("./ship/index.ts")).besideProgram(build) : [];
}

function shipsLibraries({ nativeAssets }: Build): boolean {
  return nativeAssets.some(({ link }) => link === "bundled");
}
