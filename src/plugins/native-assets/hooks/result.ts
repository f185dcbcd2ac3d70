import { randomUUID } from "node:crypto";
import { constants, copyFileSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve, sep } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { type PackageHook, releaseOf, titleOf } from "./find.ts";
import { CODE_ASSET, type CodeAsset, type EncodedAsset, type HookOutput } from "./output.ts";
import { namesFolder, textsIn } from "./places.ts";
import { dependOn, sourcesAround } from "./sources.ts";
import type { Workshop } from "./workshop.ts";

/** An asset on its way to another hook. If there is a `file`, it takes the place of the encoding's. */
export interface Parcel {
  readonly asset: EncodedAsset;
  readonly file?: HashedFile;
}

/** A hook's output as it is cached: with copies of its files, and with names in place of this checkout's folders. */
export interface HookResult {
  /** Tells this run from every other. It stands for the contents of the hook's folder. */
  readonly run: string;
  readonly assets: readonly CodeAsset<HashedFile>[];
  readonly forBuild: readonly Parcel[];
  readonly forLinking: Readonly<Record<string, readonly Parcel[]>>;
  readonly dependencies: readonly string[];
  /** Whether a library loads another by its path in this checkout, and so is of no use elsewhere. */
  readonly tied: boolean;
}

/** Takes what the output leads to into the step's result, or else into its key, which has `keyed` already. */
export async function capture(
  hook: PackageHook,
  output: HookOutput,
  keyed: ReadonlySet<string>,
  step: StepContext,
  workshop: Workshop,
): Promise<HookResult> {
  const { build, places } = workshop;
  // The keys of the hooks stand for what is in their folders.
  const isKeyed = (path: string): boolean => keyed.has(path) || path.startsWith(workshop.root + sep);
  const dependencies = output.dependencies
    .map((path) => resolve(hook.package.root, path))
    .filter((path) => !isKeyed(path));
  dependOn(dependencies, step, build);
  if (releaseOf(hook.package) === undefined)
    for (const path of sourcesAround(dependencies)) build.track(path);

  const folders: string[] = [];
  const keep = (path: string): HashedFile => {
    if (!isKeyed(path)) build.track(path);
    // Files that lay together stay together, as a linker's search path expects.
    if (!folders.includes(dirname(path))) folders.push(dirname(path));
    const name = `${folders.indexOf(dirname(path))}/${basename(path)}`;
    copyFileSync(path, step.path(name), constants.COPYFILE_FICLONE);
    return step.output(name);
  };
  const pack = (asset: EncodedAsset): Parcel => {
    for (const path of textsIn(asset)) if (isAbsolute(path) && !isKeyed(path)) build.track(path);
    return { asset: places.encode(asset) };
  };
  const packWithFile = (asset: EncodedAsset): Parcel => {
    const { file, ...encoding } = asset.encoding ?? {};
    if (asset.type !== CODE_ASSET || typeof file !== "string") return pack(asset);
    return { ...pack({ ...asset, encoding }), file: keep(file) };
  };

  let tied = false;
  const assets: CodeAsset<HashedFile>[] = [];
  for (const asset of output.assets) {
    if (asset.link === "bundled") {
      const { readLibrary } = await import("../binary.ts");
      const subject = `${titleOf(hook)} gave ${asset.file}, which`;
      const binary = readLibrary(asset.file, build.target, subject, WRONG_TARGET);
      // A Mach-O library's names are rewritten as it is shipped.
      tied ||= binary.format === "elf" && namesFolder(places.encode([binary.libraries, binary.rpaths]));
    } else if (asset.link === "system") {
      tied ||= namesFolder(places.encode(asset.name));
    }
    assets.push(asset.link === "bundled" ? { ...asset, file: keep(asset.file) } : asset);
  }
  return {
    run: randomUUID(),
    assets,
    forBuild: output.forBuild.map(pack),
    forLinking: Object.fromEntries(
      Object.entries(output.forLinking).map(([name, sent]) => [name, sent.map(packWithFile)]),
    ),
    dependencies: places.encode(dependencies),
    tied,
  };
}

const WRONG_TARGET =
  'The hook may not support this target. Give the library with the "nativeAssets" option instead.';
