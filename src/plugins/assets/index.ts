import { posix } from "node:path";
import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { buildContents, type Contents } from "./contents.ts";
import { type IconFinder, prepareIconFinder } from "./icons/index.ts";
import { type Inventory, takeInventory } from "./inventory.ts";
import type { AppBuild } from "./sdk-files.ts";

export interface AssetsOptions {
  /** Outside debug mode, cut each icon font down to the icons that the code uses. Default: true. */
  treeShakeIcons?: boolean;
  /**
   * Android's deferred components go into the app itself, as with `flutter build apk`. True drops the warning
   * about that, and false makes it an error.
   */
  mergeDeferredComponents?: boolean;
  /** Environment variables for asset transformers, beyond those that their code names. */
  passEnv?: readonly string[];
}

const Options = z.strictObject({
  treeShakeIcons: z._default(z.boolean(), true),
  mergeDeferredComponents: z.optional(z.boolean()),
  passEnv: z._default(z.array(z.string()), []),
});

interface Job {
  readonly app: AppBuild;
  readonly inventory: Inventory;
  /** Undefined if the fonts stay whole. */
  readonly iconFinder: IconFinder | undefined;
  contents?: Promise<Contents>;
}

/** Builds a Flutter app's `flutter_assets`. */
export function assets(options?: AssetsOptions): Plugin {
  const { treeShakeIcons, mergeDeferredComponents, passEnv } = parseOptions("assets", Options, options);
  return definePlugin({
    name: "assets",
    options,
    apply({ hooks }) {
      const jobs = new WeakMap<Build, Job>();
      const running = new Set<Promise<Contents>>();
      const contentsOf = (job: Job): Promise<Contents> => {
        if (job.contents) return job.contents;
        const contents: Promise<Contents> = buildContents(
          job.app,
          job.inventory,
          job.iconFinder,
          passEnv,
        ).finally(() => running.delete(contents));
        running.add(contents);
        job.contents = contents;
        return contents;
      };

      // Last in `run`: other plugins have written their assets, and a slip in a pubspec still costs no compile.
      hooks.run.tapPromise({ name: "assets", stage: Stage.finish }, async (build) => {
        const sdk = build.sdks.flutter;
        if (!sdk || !build.target.layout || build.options.until) return;
        const app = { build, sdk };
        const inventory = await takeInventory(app);
        if (!mergeDeferredComponents)
          reportDeferredComponents(build, inventory, mergeDeferredComponents === false);
        const shakesIcons =
          (build.options.treeShakeIcons ?? treeShakeIcons) && build.precompiled && inventory.fonts.length > 0;
        jobs.set(build, { app, inventory, iconFinder: shakesIcons ? prepareIconFinder(app) : undefined });
      });

      // The asset tools need only the kernel, so they run beside gen_snapshot. `package` throws their errors.
      hooks.genSnapshot.tap({ name: "assets", stage: Stage.prepare }, (_, build) => {
        const job = jobs.get(build);
        if (job) contentsOf(job).catch(() => {});
      });
      hooks.failed.tapPromise("assets", async () => {
        await Promise.allSettled(running);
      });

      hooks.package.tapPromise({ name: "assets", stage: Stage.transform }, async (bundle, build) => {
        const job = jobs.get(build);
        if (!job || !bundle) return bundle;
        const folder = build.target.layout?.assets;
        const files = [...(await contentsOf(job))].map(([path, file]) => ({
          path: posix.normalize(`${folder}/${path}`),
          file,
        }));
        return { ...bundle, entries: [...bundle.entries, ...files] };
      });
    },
  });
}

/** Flutter splits them off only in Android's app bundles. Everywhere else it merges them too. */
function reportDeferredComponents(build: Build, { deferredComponents }: Inventory, refuse: boolean): void {
  const { target, precompiled } = build;
  if (!deferredComponents || target.os !== "android" || !precompiled) return;
  build.report({
    code: "deferred-components-unsupported",
    severity: refuse ? "error" : "warning",
    message: `dart-build cannot split off the deferred components: ${deferredComponents.names.join(", ")}.`,
    hint: refuse
      ? 'To ship them inside the app, build with --no-deferred-components in Flutter, or leave "mergeDeferredComponents" unset.'
      : 'They ship inside the app. To accept that, set plugins: [["assets", { "mergeDeferredComponents": true }]].',
    location: deferredComponents.location,
  });
}
