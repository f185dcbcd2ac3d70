import { realpathSync } from "node:fs";
import { CodeCache } from "../../cache/code-cache.ts";
import { digestPath } from "../../cache/file-digests.ts";
import { digestData } from "../../system/digest.ts";
import { isFile } from "../../system/files/paths.ts";
import { codeDigest } from "../../system/installation.ts";

/** A module with all that it imports, as the body of one async function. */
export interface Bundle {
  readonly entry: string;
  readonly code: string;
  /** Its sources count from the folder that the entry was resolved in. */
  readonly sourceMap: string;
  /** The digest of each module, by its path. */
  readonly modules: Readonly<Record<string, string>>;
  /** The state of each path that decided where an import led. */
  readonly resolutionInputs: Readonly<Record<string, string>>;
  /** The files that it would have imported, if they existed. */
  readonly missing: readonly string[];
  /** The modules that dart-build must lend it. */
  readonly lent: readonly string[];
  /** A module that reaches Node's own loader, which tells nobody what it loads. */
  readonly hiddenImporter: string | undefined;
  /** False if an import is a pattern, which a new file could match. */
  readonly reusable: boolean;
}

const cache = new CodeCache("modules");

/** A package manager may update a package by pointing a link elsewhere, so the real path counts too. */
export function resolutionState(path: string): string {
  return isFile(path) ? `${realpathSync.native(path)} ${digestPath(path)}` : "";
}

/**
 * The bundle of the module that `specifier` means in `dir`, if there is such a module. esbuild starts only if an input
 * has changed. Adds the inputs to `files` even if it fails, so that a watcher knows what to wait for.
 */
export async function getBundle(
  specifier: string,
  dir: string,
  files: Set<string>,
): Promise<Bundle | undefined> {
  const name = digestData([codeDigest, process.version, specifier, dir]);
  const stored = cache.read(name);
  const kept: Bundle | undefined = stored && JSON.parse(stored.toString());
  if (kept && isCurrent(kept)) {
    for (const file of [...Object.keys(kept.modules), ...kept.missing, ...linksOf(kept)]) files.add(file);
    return kept;
  }
  const bundle = await (await import("./bundler.ts")).bundleModule(specifier, dir, files);
  for (const link of bundle ? linksOf(bundle) : []) files.add(link);
  if (bundle?.reusable) cache.write(name, Buffer.from(JSON.stringify(bundle)));
  return bundle;
}

/** The paths by which imports reached a module through a link. `modules` has only the real ones. */
function linksOf({ modules, resolutionInputs }: Bundle): string[] {
  return Object.keys(resolutionInputs).filter((path) => {
    const real = isFile(path) ? realpathSync.native(path) : path;
    return real !== path && real in modules;
  });
}

function isCurrent({ modules, resolutionInputs }: Bundle): boolean {
  return (
    Object.entries(modules).every(([path, digest]) => digestPath(path) === digest) &&
    Object.entries(resolutionInputs).every(([path, state]) => resolutionState(path) === state)
  );
}
