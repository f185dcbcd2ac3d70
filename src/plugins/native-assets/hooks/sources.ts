import { existsSync } from "node:fs";
import { join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import { readTree } from "../../../dart/project/tree.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { isFile, isInside, posixRelative } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import type { PackageHook } from "./find.ts";
import { isNativeSource } from "./native-files.ts";

/** Adds what a tool has read to the step's key. A file that was only looked for counts as absent. */
export function dependOn(paths: readonly string[], step: StepContext, build: Build): void {
  step.discovered(paths.filter(existsSync));
  for (const path of paths) build.track(path);
}

/**
 * The pubspec and the native sources of a hook's package, by their paths in it. The set is read anew for each build,
 * so a new file changes the key. A package in the pub cache never changes, and has none.
 */
export function ownSources({ package: owner }: PackageHook, build: Build): Record<string, HashedFile> {
  if (releaseOf(owner) !== undefined) return {};
  const { folders, files } = readTree(owner.root, { avoid: [build.options.out] });
  // These are for the watcher. In the key, a listing would make any new file run the hook.
  for (const folder of folders) build.track(folder);
  const paths = [join(owner.root, "pubspec.yaml"), ...files.filter(isNativeSource)].filter(isFile);
  return Object.fromEntries(paths.map((path) => [posixRelative(owner.root, path), build.file(path)]));
}

/** Whether the hook made this file rather than read it. An edit of a source made meanwhile looks the same, so sources never count. */
export function wasWritten(path: string, startedAt: number, root: string): boolean {
  const stats = status(path);
  if (!stats?.isFile() || stats.ctimeMs < startedAt) return false;
  return !isNativeSource(path) || isInside(join(root, "build"), path);
}
