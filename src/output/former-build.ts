import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { linkStatus } from "../system/files/status.ts";
import type { Transaction } from "../system/files/transaction.ts";
import { MANIFEST, type Manifest } from "./manifest.ts";
import { type Incoming, occupantsOf } from "./neighbours.ts";
import { candidateFolders, sortFiles } from "./owned.ts";
import { isUsualFolder, wasWrittenIn } from "./place.ts";

/**
 * A program goes to a subfolder when it is built with others, and leaves it when it is built alone. These are the
 * folders under `root` that still hold a different build of it, which a script could take for the new one.
 */
export function formerFolders(root: string, manifest: Incoming, folder: string): string[] {
  if (!isUsualFolder(manifest, folder)) return [];
  const isOutdated = (own: Manifest, other: string): boolean =>
    own.program !== undefined &&
    own.mode === manifest.mode &&
    isUsualFolder(own, other) &&
    wasWrittenIn(own, other) &&
    !isDeepStrictEqual(own.files, manifest.files);
  return candidateFolders(root)
    .filter((other) => other !== folder && posix.basename(other) === posix.basename(folder))
    .filter((other) => occupantsOf(join(root, other), manifest).own.some((own) => isOutdated(own, other)));
}

/** Removes a program from `dir`, but for the files that were edited, are shared or are `needed`. Gives the removed paths. */
export function removeFormerBuild(
  dir: string,
  manifest: Incoming,
  needed: (path: string) => boolean,
  transaction: Transaction,
): string[] {
  const { own, staying, clashing } = occupantsOf(dir, manifest);
  const others = [...staying, ...clashing];
  const shared = new Set(others.flatMap(({ files }) => files.map(({ path }) => path)));
  const files = own.flatMap((each) => each.files).filter(({ path }) => !shared.has(path));
  // The manifests go last, so that the next build finishes the job after a kill.
  const paths = [...sortFiles(dir, files).ours, ...own.map(({ name }) => join(dir, name))];
  const removed = paths.filter((path) => !needed(path));
  for (const path of removed) transaction.remove(path, "own");
  const [heir] = others;
  if (heir && !linkStatus(join(dir, MANIFEST))) {
    transaction.write(join(dir, MANIFEST), heir.text, []);
    transaction.remove(join(dir, heir.name), "own");
  }
  return removed;
}
