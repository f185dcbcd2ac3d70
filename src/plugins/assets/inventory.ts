import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { HashedFile } from "../../system/digest.ts";
import type { Warn } from "./declarations.ts";
import { Disk } from "./disk.ts";
import { unnamedFlavor } from "./flavors.ts";
import { assetManifest, fontManifest } from "./manifests.ts";
import { GENERATED } from "./names.ts";
import type { BundlePlan } from "./plan.ts";
import type { AppBuild } from "./sdk-files.ts";

/** The plan of the bundle, with the two manifests that follow from it alone. */
export interface Inventory extends Omit<BundlePlan, "assets"> {
  readonly assetManifest: HashedFile;
  readonly fontManifest: HashedFile;
}

/** A step, so that a build in which no pubspec and no listing changed parses no pubspec. */
export function takeInventory({ build, sdk }: AppBuild): Promise<Inventory> {
  const { packages, defines, options, target } = build;
  const selection = { platform: target.os, flavor: defines.FLUTTER_APP_FLAVOR ?? options.flavor };
  return build.step({
    name: "asset inventory",
    quiet: true,
    supportsDryRun: true,
    // The result holds this checkout's paths, so they are in the key.
    inputs: { selection, packages: packages.all, app: build.project.root, sdk: sdk.root },
    async run(step) {
      const { planBundle } = await import("./plan.ts");
      for (const { root } of packages.all) build.track(join(root, "pubspec.yaml"));
      // A dry run before the first `pub get` has no packages to read.
      const dependencies = packages.file ? build.dependencies : [];
      const disk = new Disk((path) => build.track(path));
      const warn: Warn = (problem) => build.report({ ...problem, severity: "warning" });
      const unnamed = unnamedFlavor(selection.flavor, dependencies);
      if (unnamed) warn(unnamed);
      const { assets, ...plan } = planBundle(dependencies, sdk, selection, disk, warn, packages.all);
      const keep = (name: string, content: string | Uint8Array): HashedFile => {
        writeFileSync(step.path(name), content);
        return step.output(name);
      };
      return {
        ...plan,
        assetManifest: keep(GENERATED.assetManifest, assetManifest(assets)),
        fontManifest: keep(GENERATED.fontManifest, fontManifest(plan.fonts)),
      };
    },
  });
}
