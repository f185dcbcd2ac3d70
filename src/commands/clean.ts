/** `dart-build clean`: removes the files that a manifest shows to be dart-build's, and nothing else. */
import { basename, dirname, join, resolve } from "node:path";
import { loadSettings } from "../builds.ts";
import type { BuildOptions } from "../config/schema.ts";
import { packageRootOf } from "../dart/project/project.ts";
import { membersOf } from "../dart/project/workspace.ts";
import { OWNED, readManifest } from "../output/manifest.ts";
import { type Listed, manifestsIn } from "../output/neighbours.ts";
import { candidateFolders, removeEmptied, sortFiles } from "../output/owned.ts";
import { LOCK, STAGING, wasWrittenIn } from "../output/place.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { withLock } from "../system/files/lock.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { linkStatus } from "../system/files/status.ts";
import { Transaction } from "../system/files/transaction.ts";
import { MODES } from "../targets/target.ts";

export type CleanOptions = Pick<BuildOptions, "out" | "config" | "flavor" | "dryRun">;

export interface Cleaned {
  readonly removed: string[];
  bytes: number;
  readonly diagnostics: Diagnostic[];
}

export async function clean(options: CleanOptions): Promise<Cleaned> {
  const cleaned: Cleaned = { removed: [], bytes: 0, diagnostics: [] };
  for (const [root, top] of await outputRoots(options)) {
    const folders = candidateFolders(root).filter((folder) => listsIn(root, folder).length > 0);
    if (folders.length === 0) continue;
    const find = (): string[] => folders.flatMap((folder) => findOwned(root, folder, cleaned));
    if (options.dryRun) find();
    else
      removeEmptied(
        await withLock(join(root, LOCK), new AbortController().signal, () => remove(find(), root)),
        top,
      );
  }
  return cleaned;
}

/** Each folder that a build writes to, and the highest folder that may go with it once it is empty. */
async function outputRoots({ out, config, flavor }: CleanOptions): Promise<Map<string, string>> {
  const roots = new Map<string, string>();
  const named = out === undefined ? [] : [resolve(out)];
  for (const member of out === undefined ? membersOf(packageRootOf(process.cwd())) : []) {
    for (const mode of MODES) {
      roots.set(join(member, "build", mode), join(member, "build"));
      const given = { mode, flavor, cwd: member, config: config && resolve(config) };
      const { options } = await loadSettings(given);
      if (options.out !== undefined) named.push(options.out);
    }
  }
  for (const dir of named) if (!roots.has(dir)) roots.set(dir, dir);
  return roots;
}

/** The manifests in a folder, and the list of a killed build. None if the folder is somebody's copy. */
function listsIn(root: string, folder: string): Listed[] {
  const dir = join(root, folder);
  const owned = readManifest(dir, OWNED);
  const lists = [...manifestsIn(dir), ...(owned ? [{ ...owned, name: OWNED }] : [])];
  // As after "cp -r build/debug build/release".
  const isOfOtherMode = ({ mode }: Listed): boolean =>
    basename(dirname(root)) === "build" &&
    MODES.some((each) => each === basename(root) && each !== (mode ?? each));
  return lists.every((list) => wasWrittenIn(list, folder) && !isOfOtherMode(list)) ? lists : [];
}

/** Adds a folder's files to `cleaned`, and gives those to remove, with their manifests last. */
function findOwned(root: string, folder: string, cleaned: Cleaned): string[] {
  const [dir, lists] = [join(root, folder), listsIn(root, folder)];
  const { ours, edited } = sortFiles(
    dir,
    lists.flatMap(({ files }) => files),
  );
  const paths = [...ours, ...lists.map(({ name }) => join(dir, name))];
  for (const path of paths) {
    cleaned.bytes += linkStatus(path)?.size ?? 0;
    cleaned.removed.push(path);
  }
  for (const file of edited) {
    cleaned.diagnostics.push({
      code: "clean-kept-file",
      severity: "warning",
      message: "This file has changed since dart-build wrote it, so it stays.",
      hint: "Delete it yourself if it is of no use.",
      location: { file },
    });
  }
  return paths;
}

function remove(paths: readonly string[], root: string): readonly string[] {
  const backupDir = createScratch(root, STAGING);
  try {
    Transaction.run(backupDir, (transaction) => {
      for (const path of paths) transaction.remove(path, "own");
    });
    return paths;
  } finally {
    removeScratch(backupDir);
  }
}
