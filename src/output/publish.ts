import { isAbsolute, join } from "node:path";
import type { FileDigests } from "../cache/file-digests.ts";
import type { Bundle, HashedFile, Output } from "../contract/artifacts.ts";
import type { Build } from "../contract/build.ts";
import type { ResolvedOptions } from "../contract/options.ts";
import { copyAtomically } from "../files/atomic.ts";
import { withLock } from "../files/lock.ts";
import { completeBundle } from "./bundles.ts";
import { OutputFolder } from "./folder.ts";
import { renderManifest } from "./manifest.ts";

type ToolVersions = Readonly<Record<string, string | undefined>>;

interface EmittingBuild extends Build {
  readonly emitted: readonly { readonly path: string; readonly file: HashedFile }[];
}

/** What publishing needs of a pass. */
export interface Publisher {
  readonly options: ResolvedOptions;
  readonly out: string;
  readonly builds: readonly EmittingBuild[];
  readonly digests: FileDigests;
  readonly signal: AbortSignal;
  /** Every file and folder that the pass has read. */
  readonly inputs: ReadonlySet<string>;
  buildOf(target: string): EmittingBuild;
  call(hook: "verify", output: Output, build: Build): Promise<unknown>;
}

/** Writes the bundles beside the output, has them verified, and only then lets them replace it. */
export async function publish(
  pass: Publisher,
  bundles: readonly Bundle[],
  tools: ToolVersions,
): Promise<Output[]> {
  const { builds, out } = pass;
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
    for (const { path, file } of builds.flatMap((build) => build.emitted)) {
      if (isAbsolute(path) && pass.digests.ofPath(path) !== file.digest)
        await copyAtomically(file.path, path);
    }
    const changed = folders.filter((folder) => folder.changed);
    if (changed.length > 0) {
      await withLock(join(out, ".dart-build.lock"), pass.signal, () => {
        for (const folder of changed) folder.checkOwnership();
        for (const folder of changed) folder.commit();
      });
    }
    return folders.flatMap((folder) => outputsOf(folder.bundle, folder.dir));
  } finally {
    for (const folder of folders) folder.discard();
  }
}

function planFolder(pass: Publisher, planned: Bundle, tools: ToolVersions): OutputFolder {
  const builds = Object.keys(planned.artifacts).map((target) => pass.buildOf(target));
  const emitted = builds.flatMap((build) => build.emitted).filter(({ path }) => !isAbsolute(path));
  const bundle = completeBundle(planned, emitted);
  return new OutputFolder(pass.out, bundle, renderManifest(bundle, builds, tools), pass.digests);
}

function outputsOf(bundle: Bundle, directory: string): Output[] {
  return Object.entries(bundle.artifacts).map(([target, path]) => ({
    target,
    directory,
    artifact: join(directory, path),
    bundle,
  }));
}
