import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { parentsOf } from "../../output/bundles.ts";
import { MANIFEST, type Manifest, type ManifestFile, OWNED, readManifest } from "../../output/manifest.ts";
import { sideManifest } from "../../output/neighbours.ts";
import { digestOf } from "../../system/digest.ts";
import { linkStatus } from "../../system/files/status.ts";
import { targetsFor } from "../../targets/index.ts";

/** The files in an output folder that are still as dart-build wrote them, with their manifests last, and the others that it wrote. */
export function ownedIn(dir: string): { ours: string[]; edited: string[] } {
  const lists = readdirSync(dir).flatMap((name) => {
    const list = name === OWNED || /^manifest\..*json$/.test(name) ? readManifest(dir, name) : undefined;
    return list && [MANIFEST, OWNED, sideManifest(list)].includes(name) ? [{ name, ...list }] : [];
  });
  if (!lists.every((list) => isAtHome(list, dir))) return { ours: [], edited: [] };
  const present = lists.flatMap(({ files }) => files).filter(({ path }) => isReallyIn(dir, path));
  const ours = new Set(present.filter((file) => isUnchanged(dir, file)).map(({ path }) => path));
  const edited = new Set(present.map(({ path }) => path).filter((path) => !ours.has(path)));
  return {
    ours: [...ours, ...lists.map(({ name }) => name)].map((path) => join(dir, path)),
    edited: [...edited].map((path) => join(dir, path)),
  };
}

/** A folder that has another name than its targets give it is somebody's copy. */
function isAtHome({ targets }: Manifest, dir: string): boolean {
  const names = targets.flatMap(({ target }) => [
    target,
    targetsFor(true).find(({ name }) => name === target)?.layout?.directory,
  ]);
  return targets.length === 0 || names.includes(basename(dir));
}

/** A link among its folders would lead elsewhere. */
function isReallyIn(dir: string, path: string): boolean {
  const isPlain = parentsOf(path).every((folder) => linkStatus(join(dir, folder))?.isDirectory());
  return isPlain && linkStatus(join(dir, path)) !== undefined;
}

function isUnchanged(dir: string, file: ManifestFile): boolean {
  const path = join(dir, file.path);
  const stats = linkStatus(path);
  if ("symlink" in file) return stats?.isSymbolicLink() === true && readlinkSync(path) === file.symlink;
  return (
    stats?.isFile() === true && stats.size === file.bytes && digestOf(readFileSync(path)) === file.sha256
  );
}
