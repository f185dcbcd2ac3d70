import { isAbsolute, join, posix } from "node:path";
import type { Bundle, Output } from "../core/artifacts.ts";
import type { Build } from "../core/build.ts";
import { withLock } from "../system/files/lock.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { Transaction } from "../system/files/transaction.ts";
import { completeBundle } from "./bundles.ts";
import { OutputFolder } from "./folder.ts";
import { renderManifest } from "./manifest.ts";
import { LOCK, outputRoot, packageAround, STAGING } from "./place.ts";
import type { Publisher } from "./publisher.ts";
import { SideFiles } from "./side-files.ts";

type ToolVersions = Readonly<Record<string, string | undefined>>;

/** One program's files, checked and ready to take their places. */
export interface Publication {
  readonly pass: Publisher;
  readonly root: string;
  readonly folders: readonly OutputFolder[];
  readonly sideFiles: SideFiles;
}

export type Commit = (publication: Publication) => Promise<void>;

export const commitAlone: Commit = (publication) => commitAll([publication]);

/** Writes the bundles beside the output, has them verified, and only then lets them replace it, all or none. */
export async function publish(
  pass: Publisher,
  bundles: readonly Bundle[],
  tools: ToolVersions,
): Promise<Output[]> {
  const { builds, commit = commitAlone } = pass;
  const root = outputRoot(builds[0] as Build);
  const plan = (): OutputFolder[] => bundles.map((bundle) => planFolder(pass, root, bundle, tools));
  const emissions = (): number => builds.reduce((count, build) => count + build.emitted.length, 0);
  let folders = plan();
  if (pass.options.dryRun) return folders.flatMap((folder) => outputsOf(pass, folder.bundle, folder.dir));
  try {
    const before = emissions();
    for (const output of folders.flatMap((folder) => outputsOf(pass, folder.bundle, folder.stage()))) {
      await pass.call("verify", output, pass.buildOf(output.target));
    }
    if (emissions() > before) {
      for (const folder of folders) folder.discard();
      folders = plan();
      for (const folder of folders) folder.stage();
    }
    const outputs = folders.flatMap((folder) => outputsOf(pass, folder.bundle, folder.dir));
    await commit({ pass, root, folders, sideFiles: new SideFiles(pass, outputs) });
    return outputs;
  } finally {
    for (const folder of folders) folder.discard();
  }
}

/** Puts the files of these programs in place, in one transaction. */
export async function commitAll(publications: readonly Publication[]): Promise<void> {
  SideFiles.checkApart(publications.map(({ sideFiles }) => sideFiles));
  const first = publications.find(
    ({ folders, sideFiles }) => sideFiles.changed || folders.some((it) => it.changed || it.hasFormerBuild),
  );
  if (!first) return;
  const scratch = createScratch(first.root, STAGING);
  try {
    for (const { sideFiles } of publications) await sideFiles.stage(scratch);
    // Always in the same order, so that two builds cannot each hold a lock that the other waits for.
    const locks = [...new Set(publications.map(({ root }) => join(root, LOCK)))].sort();
    await withLocks(locks, first.pass.signal, () => replace(publications, scratch));
  } finally {
    removeScratch(scratch);
  }
}

async function withLocks(
  [lock, ...rest]: readonly string[],
  signal: AbortSignal,
  action: () => void,
): Promise<void> {
  return lock === undefined ? action() : withLock(lock, signal, () => withLocks(rest, signal, action));
}

/**
 * Every old manifest goes before any new file comes, so that a kill never leaves a folder that looks whole and is not.
 * Of several programs, the old files go first too. A kill may then leave a program missing, but never old beside new.
 */
function replace(publications: readonly Publication[], backupDir: string): void {
  const folders = publications.flatMap((publication) => publication.folders);
  const moved: OutputFolder[] = [];
  try {
    // Another build may have replaced a folder since it was found to be up to date.
    for (const folder of folders) if (!folder.changed) folder.stage();
    moved.push(...folders.filter(({ changed }) => changed).flatMap((folder) => folder.makeRoom(folders)));
    for (const folder of moved) folder.stage();
    const changed = [...folders, ...moved].filter((folder) => folder.changed);
    const replacements = changed.map((folder) => folder.planReplacement());
    Transaction.run(backupDir, (transaction) => {
      for (const replacement of replacements)
        replacement.retire(transaction, { whole: publications.length > 1 });
      for (const folder of folders) folder.removeFormerBuilds(changed, transaction);
      for (const replacement of replacements) replacement.putFiles(transaction);
      for (const { sideFiles } of publications) sideFiles.commit(transaction);
      for (const replacement of replacements) replacement.finish(transaction);
    });
    for (const each of [...replacements, ...folders]) each.tidy();
  } finally {
    for (const folder of moved) folder.discard();
  }
}

function planFolder(pass: Publisher, root: string, planned: Bundle, tools: ToolVersions): OutputFolder {
  const builds = Object.keys(planned.artifacts).map((target) => pass.buildOf(target));
  const emitted = builds.flatMap((build) => build.emitted).filter(({ path }) => !isAbsolute(path));
  const bundle = completeBundle(planned, emitted);
  const folder = posix.join(pass.options.subfolder ?? "", bundle.directory);
  const [packageRoot, host] = [builds[0]?.project.root, packageAround(root)];
  const inOwnPackage = host !== undefined && host === packageRoot;
  const inOtherPackage = host !== undefined && !inOwnPackage;
  const manifest = renderManifest(bundle, { folder, inOtherPackage }, builds, tools);
  return new OutputFolder(pass, root, folder, bundle, manifest, { packageRoot, inOwnPackage });
}

function outputsOf(pass: Publisher, bundle: Bundle, directory: string): Output[] {
  return Object.entries(bundle.artifacts).map(([target, path]) => ({
    target,
    directory,
    artifact: join(directory, path),
    buildId: pass.buildOf(target).library?.buildId,
    bundle,
  }));
}
