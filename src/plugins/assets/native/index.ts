import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type Build, BuildError, type Bundle, type BundleEntry, type NativeAsset } from "../../../api.ts";
import { GENERATED } from "../names.ts";

/** A library to ship, for one target. */
export interface NativeLibrary {
  readonly build: Build;
  readonly path: string;
  /** Its file name in the app or, on Apple's systems, the name of its framework. */
  readonly name: string;
}

/** Adds the libraries of all the bundle's targets, and the one manifest in which the engine looks them up. */
export async function addNativeAssets(bundle: Bundle, builds: readonly Build[]): Promise<Bundle> {
  const [first] = builds;
  const folder = first?.target.layout?.assets;
  if (!first || folder === undefined) return bundle;

  const lookups = builds
    .filter(({ nativeAssets }) => nativeAssets.length > 0)
    .map((build) => {
      const found = build.nativeAssets.map((asset) => [asset.id, lookup(asset, build)]);
      return [`${build.target.os}_${build.target.cpu}`, Object.fromEntries(found)] as const;
    })
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const text = JSON.stringify({ "format-version": [1, 0, 0], "native-assets": Object.fromEntries(lookups) });
  const manifest = await first.step({
    name: "native assets manifest",
    quiet: true,
    cache: false,
    supportsDryRun: true,
    run(step) {
      writeFileSync(step.path(GENERATED.nativeAssets), text);
      return step.output(GENERATED.nativeAssets);
    },
  });

  const libraries = builds.flatMap(librariesOf);
  const shipped: BundleEntry[] =
    libraries.length > 0 ? await (await import("./libraries.ts")).shipLibraries(first, libraries) : [];
  const listing = { path: `${folder}/${GENERATED.nativeAssets}`, file: manifest };
  return { ...bundle, entries: [...bundle.entries, listing, ...shipped] };
}

/** To the engine, "absolute" is whatever the system's loader can find. */
function lookup(asset: NativeAsset, build: Build): string[] {
  if (asset.link !== "bundled") return asset.link === "system" ? ["system", asset.name] : [asset.link];
  const name = shippedName(asset.path, build);
  return ["absolute", build.target.container === "macho" ? `${name}.framework/${name}` : name];
}

/** Flutter's rule, so that `libzstd.dylib` becomes the `zstd.framework` that an Xcode project may already name. */
function shippedName(path: string, { target }: Build): string {
  const name = basename(path);
  if (target.container !== "macho") return name;
  return name.replace(/^(?:lib)?(.*)\.dylib$/, "$1").replace(/[^\w-]/g, "");
}

/** Several assets may share one library. */
function librariesOf(build: Build): NativeLibrary[] {
  const paths = new Map<string, string>();
  for (const asset of build.nativeAssets) {
    if (asset.link !== "bundled") continue;
    const name = shippedName(asset.path, build);
    const other = paths.get(name) ?? asset.path;
    const problem =
      build.file(other).digest !== build.file(asset.path).digest
        ? `${other} would be shipped under the same name`
        : nameProblem(name, build);
    if (problem) {
      throw new BuildError({
        code: "native-library-name",
        message: `${asset.path} cannot be shipped for ${build.target.name} as "${name}": ${problem}.`,
        hint: "Rename the library.",
      });
    }
    paths.set(name, asset.path);
  }
  return [...paths].map(([name, path]) => ({ build, name, path }));
}

function nameProblem(name: string, { target }: Build): string | undefined {
  if (/^(App|Flutter|FlutterMacOS|libapp\.so|libflutter\.so)$/i.test(name)) return "Flutter uses that name";
  if (target.os === "android" && !/^lib.+\.so$/.test(name))
    return "Android installs only files named lib*.so";
  return name ? undefined : "a framework's name needs a letter or a digit";
}
