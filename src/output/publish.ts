import { isAbsolute, join } from "node:path";
import type { Bundle, Output } from "../core/artifacts.ts";
import { withLock } from "../system/files/lock.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { Transaction } from "../system/files/transaction.ts";
import { completeBundle } from "./bundles.ts";
import { LOCK, OutputFolder, STAGING } from "./folder.ts";
import { renderManifest } from "./manifest.ts";
import type { Publisher } from "./publisher.ts";
import { SideFiles } from "./side-files.ts";

export type { Publisher };

type ToolVersions = Readonly<Record<string, string | undefined>>;

/** Writes the bundles beside the output, has them verified, and only then lets them replace it, all or none. */
export async function publish(
  pass: Publisher,
  bundles: readonly Bundle[],
  tools: ToolVersions,
): Promise<Output[]> {
  const { builds } = pass;
  const emissions = (): number => builds.reduce((count, build) => count + build.emitted.length, 0);
  let folders = bundles.map((bundle) => planFolder(pass, bundle, tools));
  if (pass.options.dryRun) return folders.flatMap((folder) => outputsOf(folder.bundle, folder.dir));
  try {
    const before = emissions();
    for (const output of folders.flatMap((folder) => outputsOf(folder.bundle, folder.stage()))) {
      await pass.call("verify", output, pass.buildOf(output.target));
    }
    if (emissions() > before) {
      for (const folder of folders) folder.discard();
      folders = bundles.map((bundle) => planFolder(pass, bundle, tools));
      for (const folder of folders) folder.stage();
    }
    const outputs = folders.flatMap((folder) => outputsOf(folder.bundle, folder.dir));
    const homes = folders.filter((folder) => folder.changed).flatMap((folder) => folder.makeRoom());
    folders.push(...homes);
    for (const home of homes) home.stage();
    const changed = folders.filter((folder) => folder.changed);
    const sideFiles = new SideFiles(pass, outputs);
    if (changed.length > 0 || sideFiles.changed) await commit(pass, changed, sideFiles);
    return outputs;
  } finally {
    for (const folder of folders) folder.discard();
  }
}

async function commit(
  pass: Publisher,
  folders: readonly OutputFolder[],
  sideFiles: SideFiles,
): Promise<void> {
  const scratch = createScratch(pass.out, STAGING);
  try {
    await sideFiles.stage(scratch);
    await withLock(join(pass.out, LOCK), pass.signal, () => {
      const replacements = folders.map((folder) => folder.planReplacement());
      Transaction.run(scratch, (transaction) => {
        for (const replacement of replacements) replacement.begin(transaction);
        sideFiles.commit(transaction);
        for (const replacement of replacements) replacement.finish(transaction);
      });
      for (const replacement of replacements) replacement.tidy();
    });
  } finally {
    removeScratch(scratch);
  }
}

function planFolder(pass: Publisher, planned: Bundle, tools: ToolVersions): OutputFolder {
  const builds = Object.keys(planned.artifacts).map((target) => pass.buildOf(target));
  const emitted = builds.flatMap((build) => build.emitted).filter(({ path }) => !isAbsolute(path));
  const bundle = completeBundle(planned, emitted);
  return new OutputFolder(pass, bundle, renderManifest(bundle, builds, tools));
}

function outputsOf(bundle: Bundle, directory: string): Output[] {
  return Object.entries(bundle.artifacts).map(([target, path]) => ({
    target,
    directory,
    artifact: join(directory, path),
    bundle,
  }));
}
