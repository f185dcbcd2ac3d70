import * as z from "zod/mini";
import { type Build, BuildError, definePlugin, type Plugin, parseOptions, Stage } from "../../api.ts";
import { buildContents, type Contents } from "./contents.ts";
import { type Inventory, takeInventory } from "./inventory.ts";
import { addNativeAssets } from "./native/index.ts";
import type { AppBuild } from "./sdk-files.ts";

export interface AssetsOptions {
  /** Outside debug mode, cut each icon font down to the icons that the code uses. Default: true. */
  treeShakeIcons?: boolean;
  /** Put the assets of Android's deferred components into the app itself, as `flutter build apk` does. Default: false. */
  mergeDeferredComponents?: boolean;
}

const Options = z.strictObject({
  treeShakeIcons: z._default(z.boolean(), true),
  mergeDeferredComponents: z._default(z.boolean(), false),
});

interface Job {
  readonly app: AppBuild;
  readonly inventory: Inventory;
  contents?: Promise<Contents>;
}

/** Builds a Flutter app's `flutter_assets`, and ships its prebuilt native libraries. */
export function assets(options?: AssetsOptions): Plugin {
  const { treeShakeIcons, mergeDeferredComponents } = parseOptions("assets", Options, options);
  return definePlugin({
    name: "assets",
    apply({ hooks }) {
      const jobs = new Map<Build, Job>();
      const contentsOf = (job: Job): Promise<Contents> => {
        job.contents ??= buildContents(job.app, job.inventory, treeShakeIcons);
        return job.contents;
      };

      // Last in `run`: other plugins have written their assets, and a slip in a pubspec still costs no compile.
      hooks.run.tapPromise({ name: "assets", stage: Stage.finish }, async (build) => {
        const sdk = build.sdks.flutter;
        if (!sdk || !build.target.layout || build.options.until) return;
        const app = { build, sdk };
        const inventory = await takeInventory(app);
        if (!mergeDeferredComponents) refuseDeferredComponents(build, inventory);
        jobs.set(build, { app, inventory });
      });

      // The asset tools need only the kernel, so they run beside gen_snapshot. `package` meets their errors.
      hooks.genSnapshot.tap({ name: "assets", stage: Stage.prepare }, (_, build) => {
        const job = jobs.get(build);
        if (job) contentsOf(job).catch(() => {});
      });
      hooks.failed.tapPromise("assets", async () => {
        await Promise.allSettled([...jobs.values()].map(({ contents }) => contents));
      });

      hooks.package.tapPromise({ name: "assets", stage: Stage.transform }, async (bundle, build) => {
        const job = jobs.get(build);
        if (!job || !bundle) return bundle;
        const folder = build.target.layout?.assets;
        const files = [...(await contentsOf(job))].map(([path, file]) => ({
          path: `${folder}/${path}`,
          file,
        }));
        return { ...bundle, entries: [...bundle.entries, ...files] };
      });

      hooks.combine.tapPromise({ name: "assets", stage: Stage.transform }, (bundles, builds) =>
        Promise.all(
          bundles.map((bundle) =>
            addNativeAssets(
              bundle,
              builds.filter((build) => jobs.has(build) && build.target.name in bundle.artifacts),
            ),
          ),
        ),
      );
    },
  });
}

/** Flutter splits them off only in Android's app bundles. Everywhere else it merges them too. */
function refuseDeferredComponents({ target, precompiled }: Build, { deferredComponents }: Inventory): void {
  if (!deferredComponents || target.os !== "android" || !precompiled) return;
  throw new BuildError({
    code: "deferred-components-unsupported",
    message: `dart-build cannot split off the deferred components: ${deferredComponents.names.join(", ")}.`,
    hint: 'To ship them inside the app, set plugins: [["assets", { "mergeDeferredComponents": true }]].',
    location: deferredComponents.location,
  });
}
