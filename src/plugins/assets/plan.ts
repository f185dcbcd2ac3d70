import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Dependency } from "../../dart/project/dependencies.ts";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { BuildError, type Problem, type SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { type Declarations, leftOut, readDeclarations, refuse, type Warn } from "./declarations.ts";
import type { Disk } from "./disk.ts";
import type { FontFamily } from "./manifests.ts";
import {
  type Asset,
  type AssetFile,
  type AssetKind,
  PackageAssets,
  type Place,
  type Selection,
  type Surroundings,
} from "./package-assets.ts";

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
  resolved: readonly { name: string; root: string }[] = dependencies,
): BundlePlan {
  const packages = new Map(resolved.map(({ name, root }) => [name, root]));
  const shares: Share[] = [];
  let app: Declarations = {};
  let deferredComponents: BundlePlan["deferredComponents"];

  for (const owner of dependencies.filter(({ kind }) => kind !== "dev")) {
    const flaws: Problem[] = [];
    const declared = readDeclarations(owner, (problem) => flaws.push(problem));
    for (const flaw of flaws) warn(flaw);
    if (owner.kind === "app") app = declared;
    else if (declared["uses-material-design"] && !app["uses-material-design"]) warn(materialIconsOff(owner));
    if (owner.kind === "app" && declared["deferred-components"]?.length) {
      const names = declared["deferred-components"].map(({ name }) => name);
      deferredComponents = { names, location: owner.pubspec.locate("flutter", "deferred-components") };
    }

    try {
      shares.push(shareOf(owner, declared, { disk, packages, selection, warn }));
    } catch (error) {
      // Flutter passes over a dependency whose section it finds fault with, so it never misses that one's files.
      const isFaulty = flaws.length > 0 || declared.fonts === null || declared.licenses === null;
      if (!(error instanceof BuildError) || owner.kind === "app" || !isFaulty) throw error;
      warn({ ...error.diagnostic, hint: leftOut(owner) });
    }
  }

  const assets = shares.flatMap((share) => share.assets);
  const fonts = shares.flatMap((share) => share.fonts);
  const material = app["uses-material-design"] === true;
  if (material) fonts.unshift({ family: "MaterialIcons", fonts: [{ key: MATERIAL_ICONS }] });
  return {
    assets,
    files: chooseFiles(assets, frameworkFiles(sdk, material, disk)),
    fonts,
    licenses: shares.flatMap((share) => share.licenses),
    deferredComponents,
  };
}

/** What one package adds to the bundle. */
type Share = Pick<BundlePlan, "assets" | "fonts" | "licenses">;

function shareOf(owner: Dependency, declared: Declarations, around: Surroundings): Share {
  const resolver = new PackageAssets(owner, around);
  const assets = declaredAssets(resolver, declared, owner.kind === "app");
  const fonts = completeFonts(owner, declared, around.warn).flatMap(({ family, faces }) => {
    const found = faces.flatMap(({ asset, place, ...style }) => {
      const file = resolver.font(asset, place);
      if (file) assets.push({ key: file.key, files: [file] });
      return file ? { ...style, key: file.key } : [];
    });
    return found.length > 0 ? { family: resolver.qualify(family), fonts: found } : [];
  });
  return { assets, fonts, licenses: declaredLicenses(owner, declared, around.disk) };
}

function declaredAssets(resolver: PackageAssets, declared: Declarations, isApp: boolean): Asset[] {
  const expand = (entries: Declarations["assets"], kind: AssetKind, ...place: Place): Asset[] =>
    (entries ?? []).flatMap((entry, index) => (entry ? resolver.expand(entry, kind, [...place, index]) : []));
  const components = (isApp && declared["deferred-components"]) || [];
  return [
    ...expand(declared.assets, "plain", "assets"),
    ...expand(declared.shaders, "shader", "shaders"),
    ...components.flatMap(({ assets }, index) =>
      expand(assets, "plain", "deferred-components", index, "assets"),
    ),
  ];
}

type Face = Omit<FontFamily["fonts"][number], "key"> & { readonly asset: string; readonly place: Place };

/** A family or a face that lacks a key is an error in the app. A dependency's is left out, as in Flutter. */
function completeFonts(
  owner: Dependency,
  declared: Declarations,
  warn: Warn,
): { family: string; faces: Face[] }[] {
  const skip = (what: string, key: string, place: Place): never[] => {
    const problem = {
      code: "font-incomplete",
      message: `${what} has no "${key}", and cannot be bundled.`,
      hint: "Check the dashes and the indentation of the lines around it.",
      location: owner.pubspec.locate("flutter", ...place),
    };
    refuse(owner, problem, warn);
    return [];
  };
  return (declared.fonts ?? []).flatMap(({ family, fonts }, index) => {
    if (typeof family !== "string") return skip("A font", "family", ["fonts", index]);
    if (!fonts) return skip(`The font family "${family}"`, "fonts", ["fonts", index]);
    const faces = fonts.flatMap(({ asset, ...style }, face) => {
      const place = ["fonts", index, "fonts", face, "asset"];
      return asset === undefined ? skip(`A face of "${family}"`, "asset", place) : { ...style, asset, place };
    });
    return { family, faces };
  });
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
