/** Tells dart-build's files in an output root from everybody else's, and removes them. */
import { readdirSync, readlinkSync, rmdirSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { hashFile } from "../system/digest.ts";
import { ancestors, isInside } from "../system/files/paths.ts";
import { linkStatus, status } from "../system/files/status.ts";
import { parentsOf } from "./bundles.ts";
import type { ManifestFile } from "./manifest.ts";
import { STAGING } from "./place.ts";

/** Every folder under `root` that could hold a target's output, with forward slashes. Links are not followed. */
export function candidateFolders(root: string): string[] {
  const inside = (folder: string): string[] =>
    (status(join(root, folder))?.isDirectory()
      ? readdirSync(join(root, folder), { withFileTypes: true })
      : []
    )
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith(STAGING))
      .map(({ name }) => posix.join(folder, name));
  return inside("").flatMap((folder) => [folder, ...inside(folder)]);
}

/** The paths of those of `files` that are in `dir`, by whether they are still as dart-build wrote them. */
export function sortFiles(dir: string, files: readonly ManifestFile[]): { ours: string[]; edited: string[] } {
  const present = files.filter(({ path }) => isReallyIn(dir, path));
  const ours = new Set(present.filter((file) => holds(dir, file)).map(({ path }) => join(dir, path)));
  const edited = new Set(present.map(({ path }) => join(dir, path)).filter((path) => !ours.has(path)));
  return { ours: [...ours], edited: [...edited] };
}

/** A link among its folders would lead elsewhere. */
function isReallyIn(dir: string, path: string): boolean {
  const isPlain = parentsOf(path).every((folder) => linkStatus(join(dir, folder))?.isDirectory());
  return isPlain && linkStatus(join(dir, path)) !== undefined;
}

/** Whether `dir` has this very file or link. */
export function holds(
  dir: string,
  file: ManifestFile,
  digestOf = (path: string): string | undefined => hashFile(path).digest,
): boolean {
  const path = join(dir, file.path);
  const stats = linkStatus(path);
  if ("symlink" in file) return stats?.isSymbolicLink() === true && readlinkSync(path) === file.symlink;
  return stats?.isFile() === true && stats.size === file.bytes && digestOf(path) === file.sha256;
}

/** Removes the folders, up to and including `top`, that the removal of `files` has left empty. */
export function removeEmptied(files: Iterable<string>, top: string): void {
  const folders = new Set([...files].flatMap((file) => [...ancestors(dirname(file))]));
  for (const dir of [...folders].sort().reverse()) {
    try {
      if (isInside(top, dir) && !isInside(dir, process.cwd())) rmdirSync(dir);
    } catch {
      // It still holds something.
    }
  }
}
