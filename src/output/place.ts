import { existsSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import type { Build } from "../core/build.ts";
import { programName } from "../dart/project/project.ts";
import { ancestors, findUp } from "../system/files/paths.ts";
import { targetsFor } from "../targets/index.ts";
import type { Manifest } from "./manifest.ts";

export const STAGING = ".staging-";
/** In the output root, held while any folder under it changes. */
export const LOCK = ".dart-build.lock";

/** Keeps the symbols of `run`, whose program is deleted afterwards, apart from those of a release. */
export const RUN_SUBFOLDER = "dart-build-run";

/** The folder that `--out` names. It holds a folder for each target, directly or in a subfolder for each program. */
export function outputRoot({ options, project }: Pick<Build, "options" | "project">): string {
  return options.out ?? join(project.root, "build", options.mode);
}

/** The folder of the package that an output root is in, if any. The root need not exist yet. */
export function packageAround(root: string): string | undefined {
  return findUp("pubspec.yaml", realpathSync([...ancestors(root)].find(existsSync) ?? "."));
}

/** A program's package and entry point, as part of a file's name. */
export function fullName({ program }: Manifest): string {
  const path = [program?.package ?? "previous", program?.entry.replace(/\.dart$/, "") ?? []].flat().join("-");
  return path.replace(/[^\p{L}\p{N}_.-]+/gu, "-");
}

/** Whether dart-build, and not the user, would choose `folder` for this program. It counts from the output root. */
export function isUsualFolder(manifest: Manifest, folder: string): boolean {
  const subfolder = posix.dirname(folder);
  if (subfolder === ".") return true;
  if (!manifest.program) return false;
  const { package: name, entry } = manifest.program;
  if ([programName({ name, entry }), fullName(manifest)].includes(subfolder)) return true;
  // Programs of one name are told apart by the way to their entry points from the working folder.
  const [way, own] = [`-${subfolder}`, `-${entry.replace(/\.dart$/, "").replaceAll("/", "-")}`];
  return way.endsWith(own) || own.endsWith(way);
}

/** Whether dart-build wrote this manifest in `folder`. If not, it is somebody's copy. */
export function wasWrittenIn(manifest: Manifest, folder: string): boolean {
  if (manifest.folder !== undefined) return manifest.folder === folder;
  // A manifest of 0.1.0 does not say, and its list of a killed build names no target either.
  const names = manifest.targets.flatMap(({ target }) => [
    target,
    targetsFor(true).find(({ name }) => name === target)?.layout?.directory,
  ]);
  return names.length === 0 || (names.includes(posix.basename(folder)) && isUsualFolder(manifest, folder));
}
