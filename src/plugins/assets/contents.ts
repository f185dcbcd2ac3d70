import pLimit from "p-limit";
import type { HashedFile } from "../../system/digest.ts";
import { findUsedIcons, type IconFinder, subsetFont } from "./icons/index.ts";
import type { Inventory } from "./inventory.ts";
import { bundlePath, GENERATED } from "./names.ts";
import { buildNotices } from "./notices.ts";
import type { AssetFile } from "./package-assets.ts";
import { type AppBuild, sdkFile } from "./sdk-files.ts";
import { compileShader } from "./shaders.ts";
import { Transformers } from "./transformers.ts";

/** The files of `flutter_assets`, by their path in it. */
export type Contents = Map<string, HashedFile>;

/** A file that needs no tool goes from the user's folder straight to the output, and never through the cache. */
export async function buildContents(
  app: AppBuild,
  inventory: Inventory,
  iconFinder: IconFinder | undefined,
  passEnv: readonly string[],
): Promise<Contents> {
  const { build, sdk } = app;
  const limit = pLimit(build.options.jobs);
  const transformers = new Transformers(build, passEnv);
  // A snapshot made elsewhere comes with no kernel to find icons in.
  const icons =
    iconFinder && build.kernel
      ? findUsedIcons(app, iconFinder, build.kernel.file, inventory.fonts)
      : undefined;

  const finish = async (asset: AssetFile): Promise<HashedFile> => {
    const source =
      asset.source === sdk.host.materialIcons ? sdkFile(app, asset.source) : build.file(asset.source);
    const file =
      asset.transformers.length > 0 ? await limit(() => transformers.apply(asset, source)) : source;
    if (asset.kind === "shader") return limit(() => compileShader(app, asset, file));
    const used = asset.kind === "font" ? (await icons)?.get(asset.key) : undefined;
    return used ? limit(() => subsetFont(app, asset.key, file, used)) : file;
  };
  const [declared, notices] = await Promise.all([
    Promise.all(inventory.files.map(async (asset) => [bundlePath(asset.key), await finish(asset)] as const)),
    buildNotices(build, inventory.licenses),
    icons,
  ]);
  return new Map([
    ...declared,
    [GENERATED.assetManifest, inventory.assetManifest],
    [GENERATED.fontManifest, inventory.fontManifest],
    [GENERATED.notices, notices],
    ...debugCode(app),
  ]);
}

/** A debug engine runs the app from kernel, on top of two snapshots of the core libraries. */
function debugCode(app: AppBuild): [string, HashedFile][] {
  const { build, sdk } = app;
  if (build.precompiled || !build.kernel) return [];
  return [
    [GENERATED.kernel, build.kernel.file],
    [GENERATED.vmSnapshot, sdkFile(app, sdk.host.vmSnapshot)],
    [GENERATED.isolateSnapshot, sdkFile(app, sdk.host.isolateSnapshot)],
  ];
}
