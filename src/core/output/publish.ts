import { isAbsolute, join } from "node:path";
import type { Bundle, Output } from "../artifacts.ts";
import { copyAtomically } from "../atomic.ts";
import { withLock } from "../lock.ts";
import type { Session } from "../session.ts";
import type { TargetBuild } from "../target-build.ts";
import { completeBundle } from "./bundles.ts";
import { OutputFolder } from "./folder.ts";
import { renderManifest } from "./manifest.ts";

type ToolVersions = Readonly<Record<string, string | undefined>>;

/** Writes the bundles beside the output, has them verified, and only then lets them replace it. */
export async function publish(
  session: Session,
  bundles: readonly Bundle[],
  tools: ToolVersions,
): Promise<Output[]> {
  const { builds, out } = session;
  const emissions = (): number => builds.reduce((count, build) => count + build.emitted.length, 0);
  let folders = bundles.map((bundle) => planFolder(session, bundle, tools));
  if (session.options.dryRun) return folders.flatMap((folder) => outputsOf(folder.bundle, folder.dir));
  try {
    const before = emissions();
    for (const output of folders.flatMap((folder) => outputsOf(folder.bundle, folder.stage()))) {
      await session.call("verify", output, session.buildOf(output.target));
    }
    if (emissions() > before) {
      for (const folder of folders) folder.discard();
      folders = bundles.map((bundle) => planFolder(session, bundle, tools));
      for (const folder of folders) folder.stage();
    }
    for (const { path, file } of builds.flatMap((build) => build.emitted)) {
      if (isAbsolute(path) && session.digests.ofPath(path) !== file.digest)
        await copyAtomically(file.path, path);
    }
    const changed = folders.filter((folder) => folder.changed);
    if (changed.length > 0) {
      await withLock(join(out, ".dart-build.lock"), session.signal, () => {
        for (const folder of changed) folder.checkOwnership();
        for (const folder of changed) folder.commit();
      });
    }
    return folders.flatMap((folder) => outputsOf(folder.bundle, folder.dir));
  } finally {
    for (const folder of folders) folder.discard();
  }
}

function planFolder(session: Session, planned: Bundle, tools: ToolVersions): OutputFolder {
  const builds: TargetBuild[] = Object.keys(planned.artifacts).map((target) => session.buildOf(target));
  const emitted = builds.flatMap((build) => build.emitted).filter(({ path }) => !isAbsolute(path));
  const bundle = completeBundle(planned, emitted);
  return new OutputFolder(session.out, bundle, renderManifest(bundle, builds, tools), session.digests);
}

function outputsOf(bundle: Bundle, directory: string): Output[] {
  return Object.entries(bundle.artifacts).map(([target, path]) => ({
    target,
    directory,
    artifact: join(directory, path),
    bundle,
  }));
}
