import { randomUUID } from "node:crypto";
import { constants, copyFileSync, existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { stringsIn } from "../../../cache/steps/portable.ts";
import type { StepContext } from "../../../cache/steps/step.ts";
import { findCheckout } from "../../../dart/project/checkout.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { isFile, isInside } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import { readLibrary } from "../binary.ts";
import { collectLibrary, isLocal } from "../dependencies.ts";
import type { LibraryFiles } from "../libraries.ts";
import type { HookContext } from "./context.ts";
import type { Execution, Run } from "./execute.ts";
import { isEditable, type PackageHook, titleOf } from "./find.ts";
import { userDefinesFor } from "./input.ts";
import { nearbyInputs } from "./nearby.ts";
import { CODE_ASSET, type CodeAsset, type EncodedAsset } from "./output.ts";
import { dependOn, isNativeSource, readPackage } from "./sources.ts";
import type { HookWrites } from "./writes.ts";

/** An asset on its way to another hook. If there is a `file`, it takes the place of the encoding's. */
export interface PassedAsset extends Partial<LibraryFiles> {
  readonly asset: EncodedAsset;
}

/** A hook's output as it is cached: with copies of its files, and with names in place of this checkout's folders. */
export interface HookResult {
  /** Tells this run from every other. It stands for the contents of the hook's folder. */
  readonly run: string;
  readonly assets: readonly CodeAsset<LibraryFiles>[];
  readonly forBuild: readonly PassedAsset[];
  readonly forLinking: Readonly<Record<string, readonly PassedAsset[]>>;
  readonly dependencies: readonly string[];
}

/** What is known of a run's files. */
interface Known {
  /** These are in the key already. */
  readonly keyed: ReadonlySet<string>;
  readonly writes: HookWrites;
}

/** Copies the files that the hook made into the step's result, and adds those that it read to the key. */
export function capture(
  hook: PackageHook,
  execution: Execution,
  { keyed, writes }: Known,
  step: StepContext,
  context: HookContext,
): HookResult {
  const { build, portable } = context;
  const { output } = execution;
  // The keys of the hooks stand for what is in their folders.
  const isKeyed = (path: string): boolean => keyed.has(path) || isInside(context.root, path);
  const track = (path: string): void => {
    if (!isKeyed(path)) build.track(path);
  };
  const dependencies = output.dependencies.map((path) => resolve(hook.package.root, path));
  const unkeyed = dependencies.filter((path) => !isKeyed(path));
  if (!step.dryRun) {
    const { startedAt } = execution;
    const { files: own = [], dartFiles = [] } = isEditable(hook) ? readPackage(hook, context) : {};
    const read = [...unkeyed, ...surroundings(hook, execution, unkeyed, context)].filter(
      (path) => !isInside(context.root, path),
    );
    const sources = new Set([...dependencies, ...read, ...own.filter(isNativeSource)]);
    const changed = new Set(
      [...own, ...read].filter((path) => isFile(path) && writes.judge(path, startedAt, sources.has(path))),
    );
    writes.finish(dartFiles, startedAt);
    for (const path of read.filter((each) => !isKeyed(each))) {
      // A folder's status changes when the hook writes there, so only its listing is compared, unless the hook declares it.
      if (changed.has(path) || !(isFile(path) || unkeyed.includes(path))) build.track(path);
      else dependOn([path], step, build);
    }
  }

  // Files that lay together stay together, as a linker's search path expects.
  const folders: string[] = [];
  const folderFor = (path: string): string => {
    if (!folders.includes(dirname(path))) folders.push(dirname(path));
    return String(folders.indexOf(dirname(path)));
  };
  const keepFile = (path: string): HashedFile => {
    track(path);
    const name = `${folderFor(path)}/${basename(path)}`;
    copyFileSync(path, step.path(name), constants.COPYFILE_FICLONE);
    return step.output(name);
  };
  const keepLibrary = (path: string): LibraryFiles => {
    track(path);
    const binary = readLibrary(path, build.target, `${titleOf(hook)} gave ${path}, which`, WRONG_TARGET);
    return collectLibrary(path, binary, {
      step,
      build,
      folder: folderFor(path),
      cwd: hook.package.root,
      track,
    });
  };
  const pass = (asset: EncodedAsset): PassedAsset => {
    for (const path of stringsIn(asset)) if (isAbsolute(path)) track(path);
    return { asset: portable.encodeAll(asset) };
  };
  const passWithFile = (asset: EncodedAsset): PassedAsset => {
    const { file, ...encoding } = asset.encoding ?? {};
    if (asset.type !== CODE_ASSET || typeof file !== "string") return pass(asset);
    const isLibrary = Object(encoding.link_mode).type === "dynamic_loading_bundle";
    return { ...pass({ ...asset, encoding }), ...(isLibrary ? keepLibrary(file) : { file: keepFile(file) }) };
  };
  const ship = (asset: CodeAsset<string>): CodeAsset<LibraryFiles> => {
    if (asset.link === "bundled") return { ...asset, file: keepLibrary(asset.file) };
    // No other machine's system has a library that lies in this checkout.
    if (asset.link === "system" && isAbsolute(asset.name) && isFile(asset.name) && isLocal(asset.name, build))
      return { id: asset.id, link: "bundled", file: keepLibrary(asset.name) };
    return asset;
  };

  return {
    run: randomUUID(),
    assets: output.assets.map(ship),
    forBuild: output.forBuild.map(pass),
    forLinking: Object.fromEntries(
      Object.entries(output.forLinking).map(([name, sent]) => [name, sent.map(passWithFile)]),
    ),
    dependencies: unkeyed.map((path) => portable.encodePath(path)),
  };
}

/** A watcher must see the repair of a header, and must not take what a failed hook wrote for an edit. */
export function captureFailure(hook: PackageHook, run: Run, writes: HookWrites, context: HookContext): void {
  const { files: own = [], dartFiles = [] } = isEditable(hook) ? readPackage(hook, context) : {};
  const read = surroundings(hook, run, [], context).filter((path) => !isInside(context.root, path));
  for (const path of [...own, ...read].filter(isFile))
    writes.judge(path, run.startedAt, isNativeSource(path));
  writes.finish(dartFiles, run.startedAt);
  for (const path of read) context.build.track(path);
}

const WRONG_TARGET =
  'The hook may not support this target. Give the library with the "nativeAssets" option instead.';

/** Ties a result to this checkout if the hook may have read the user's files, and gives those that it included or that lie near. */
function surroundings(
  hook: PackageHook,
  { startedAt, headers }: Run,
  declared: readonly string[],
  context: HookContext,
): string[] {
  const { build } = context;
  const released = build.packages.all.filter((each) => releaseOf(each) !== undefined);
  const canChange = (path: string): boolean =>
    existsSync(path) && !released.some((each) => isInside(each.root, path));
  // The user may point a hook at a file or a folder of their own.
  const defined = stringsIn(Object(userDefinesFor(hook, build)).workspace_pubspec?.defines)
    .map((text) => resolve(build.project.workspaceRoot, text))
    .filter(canChange);
  const named = [...declared.filter(canChange), ...defined.filter(isFile)];
  if (!isEditable(hook) && named.length + defined.length === 0) return [];
  build.track(context.checkoutId());
  const checkout = findCheckout(hook.package.root) ?? hook.package.root;
  const isTemporary = (path: string): boolean =>
    isInside(tmpdir(), path) &&
    !isInside(checkout, path) &&
    (status(path)?.ctimeMs ?? startedAt) >= startedAt;
  const included = headers.filter((path) => !isTemporary(path));
  return [...defined.filter(isFile), ...included, ...nearbyInputs(hook, named, startedAt, context)];
}
