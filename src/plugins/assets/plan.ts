import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  BuildError,
  type Dependency,
  type FlutterSdk,
  type Problem,
  type SourceLocation,
} from "../../api.ts";
import { type Declarations, readDeclarations, type Warn } from "./declarations.ts";
import type { Disk } from "./disk.ts";
import type { FontFamily } from "./manifests.ts";
import { type Asset, type AssetFile, PackageAssets, type Selection } from "./package-assets.ts";

/** Everything that the pubspecs ask for, found on disk. No file has been read or processed yet. */
export interface BundlePlan {
  /** What `AssetManifest.bin` lists. */
  readonly assets: readonly Asset[];
  readonly files: readonly AssetFile[];
  readonly fonts: readonly FontFamily[];
  /** The files that pubspecs name under `licenses`. */
  readonly licenses: readonly string[];
  readonly deferredComponents:
    | { readonly names: readonly string[]; readonly location: SourceLocation }
    | undefined;
}

const MATERIAL_ICONS = "fonts/MaterialIcons-Regular.otf";

/** The libraries of the framework that have shaders. Flutter has moved one between them. */
const SHADER_LIBRARIES = ["material", "widgets"];

export function planBundle(
  dependencies: readonly Dependency[],
  sdk: FlutterSdk,
  selection: Selection,
  disk: Disk,
  warn: Warn,
): BundlePlan {
  const packages = new Map(dependencies.map((each) => [each.name, each]));
  const assets: Asset[][] = [];
  const fonts: FontFamily[] = [];
  const licenses: string[] = [];
  let app: Declarations = {};
  let deferredComponents: BundlePlan["deferredComponents"];

  for (const owner of dependencies.filter(({ kind }) => kind !== "dev")) {
    const declared = readDeclarations(owner, warn);
    if (owner.kind === "app") app = declared;
    else if (declared["uses-material-design"] && !app["uses-material-design"]) warn(materialIconsOff(owner));
    if (owner.kind === "app" && declared["deferred-components"]?.length) {
      const names = declared["deferred-components"].map(({ name }) => name);
      deferredComponents = { names, location: owner.pubspec.locate("flutter", "deferred-components") };
    }

    const resolver = new PackageAssets(owner, { disk, packages, selection, warn });
    assets.push(declaredAssets(resolver, declared, owner.kind === "app"));
    for (const [index, { family, fonts: faces }] of (declared.fonts ?? []).entries()) {
      const resolved = faces.map(({ asset, ...style }, face) => {
        const file = resolver.font(asset, ["fonts", index, "fonts", face, "asset"]);
        assets.push([{ key: file.key, files: [file] }]);
        return { ...style, key: file.key };
      });
      if (resolved.length > 0) fonts.push({ family: resolver.qualify(family), fonts: resolved });
    }
    licenses.push(...declaredLicenses(owner, declared, disk));
  }

  const material = app["uses-material-design"] === true;
  if (material) fonts.unshift({ family: "MaterialIcons", fonts: [{ key: MATERIAL_ICONS }] });
  return {
    assets: assets.flat(),
    files: chooseFiles(assets.flat(), frameworkFiles(sdk, material, disk)),
    fonts,
    licenses,
    deferredComponents,
  };
}

function declaredAssets(resolver: PackageAssets, declared: Declarations, isApp: boolean): Asset[] {
  const components = (isApp && declared["deferred-components"]) || [];
  return [
    (declared.assets ?? []).flatMap((entry, index) => resolver.expand(entry, "plain", ["assets", index])),
    (declared.shaders ?? []).flatMap((entry, index) => resolver.expand(entry, "shader", ["shaders", index])),
    components.flatMap(({ assets }, component) =>
      (assets ?? []).flatMap((entry, index) =>
        resolver.expand(entry, "plain", ["deferred-components", component, "assets", index]),
      ),
    ),
  ].flat();
}

function declaredLicenses({ name, root, pubspec }: Dependency, declared: Declarations, disk: Disk): string[] {
  return (declared.licenses ?? []).map((path, index) => {
    if (disk.isFile(join(root, path))) return join(root, path);
    throw new BuildError({
      code: "license-missing",
      message: `${name} declares the license "${path}", and there is no such file.`,
      hint: "Give its path from the folder of the pubspec.",
      location: pubspec.locate("flutter", "licenses", index),
    });
  });
}

/** One file for each key. As in Flutter, the first declaration holds unless a later one has other transformers. */
function chooseFiles(assets: readonly Asset[], defaults: readonly AssetFile[]): AssetFile[] {
  const chosen = new Map<string, AssetFile>();
  for (const file of assets.flatMap(({ files }) => files)) {
    const earlier = chosen.get(file.key);
    if (!earlier || !isDeepStrictEqual(earlier.transformers, file.transformers)) chosen.set(file.key, file);
  }
  for (const file of defaults) if (!chosen.has(file.key)) chosen.set(file.key, file);
  return [...chosen.values()];
}

/** Only the app's code knows whether it needs the shaders, so they are always there. */
function frameworkFiles(sdk: FlutterSdk, material: boolean, disk: Disk): AssetFile[] {
  const files = SHADER_LIBRARIES.flatMap((library) => {
    const folder = join(sdk.root, "packages/flutter/lib/src", library, "shaders");
    return [...(disk.files(folder) ?? [])]
      .filter((name) => name.endsWith(".frag"))
      .map(
        (name): AssetFile => ({
          key: `shaders/${name}`,
          source: join(folder, name),
          kind: "shader",
          transformers: [],
        }),
      );
  });
  if (material)
    files.push({ key: MATERIAL_ICONS, source: sdk.host.materialIcons, kind: "font", transformers: [] });
  return files;
}

function materialIconsOff({ name, pubspec }: Dependency): Problem {
  return {
    code: "material-icons-off",
    message: `${name} uses Material icons, and the app does not bundle their font.`,
    hint: 'Add "uses-material-design: true" under "flutter" in the app\'s pubspec.',
    location: pubspec.locate("flutter", "uses-material-design"),
  };
}
