import type { Bundle, BundleEntry } from "../core/artifacts.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import { isSafeRelative } from "../system/files/paths.ts";
import { MANIFEST, OWNED } from "./manifest.ts";

/** The bundle of a build that stops early, with `--until`. */
export function singleFileBundle(target: string, path: string, file: HashedFile): Bundle {
  return { directory: target, artifacts: { [target]: path }, entries: [{ path, file }] };
}

/** Adds emitted files to a bundle, and checks that each path is safe and means one thing. */
export function completeBundle(bundle: Bundle, emitted: readonly BundleEntry[]): Bundle {
  const entries = new Map<string, BundleEntry>();
  for (const entry of [...bundle.entries, ...emitted]) {
    const twin = entries.get(entry.path);
    if (!isSafeRelative(entry.path)) throw invalid(`"${entry.path}" is not a path inside the output folder.`);
    if (entry.path === MANIFEST || entry.path === OWNED || (twin && contentOf(twin) !== contentOf(entry))) {
      throw invalid(`Two different files are both meant to be ${bundle.directory}/${entry.path}.`);
    }
    entries.set(entry.path, twin ?? entry);
  }
  const folder = [...entries.keys()]
    .flatMap(parentsOf)
    .find((path) => entries.has(path) || path === MANIFEST);
  if (folder) throw invalid(`${bundle.directory}/${folder} is meant to be both a file and a folder.`);
  if (!isSafeRelative(bundle.directory))
    throw invalid(`"${bundle.directory}" is not a folder inside the output.`);
  for (const artifact of Object.values(bundle.artifacts)) {
    if (entries.has(artifact) || [...entries.keys()].some((path) => path.startsWith(`${artifact}/`)))
      continue;
    throw invalid(`The bundle's main output, ${artifact}, is not among its files.`);
  }
  return { ...bundle, entries: [...entries.values()] };
}

/** `a` and `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

function contentOf(entry: BundleEntry): string {
  return "symlink" in entry ? `link to ${entry.symlink}` : entry.file.digest;
}

function invalid(message: string): BuildError {
  return new BuildError({
    code: "bundle-invalid",
    message,
    hint: `Check the plugins that emit files or tap "package" or "combine". Paths are relative, with no "..", and ${MANIFEST} is taken.`,
  });
}
