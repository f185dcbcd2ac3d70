import type { Bundle, BundleEntry } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { DSYM_FILE } from "./framework.ts";
import { universal } from "./universal.ts";

/** Makes one bundle of those that share a folder: one `jniLibs` tree, and one universal framework. */
export function combineBundles(bundles: readonly Bundle[], builds: readonly Build[]): Promise<Bundle[]> {
  const directories = [...new Set(bundles.map(({ directory }) => directory))];
  return Promise.all(
    directories.map((name) =>
      merge(
        bundles.filter(({ directory }) => directory === name),
        builds,
      ),
    ),
  );
}

export function buildOf(bundle: Bundle, builds: readonly Build[]): Build | undefined {
  return builds.find(({ target }) => target.name in bundle.artifacts);
}

async function merge(parts: readonly Bundle[], builds: readonly Build[]): Promise<Bundle> {
  const [first] = parts as [Bundle];
  if (parts.length === 1) return first;
  // Sorted, so that the order of the flags changes no byte. lipo too puts x86_64 before arm64.
  const name = (bundle: Bundle): string => Object.keys(bundle.artifacts).join();
  const sorted = parts.toSorted((a, b) => (name(a) > name(b) ? -1 : 1));
  const identity = (entry: BundleEntry): string =>
    `${entry.path}\0${"file" in entry ? entry.file.digest : entry.symlink}`;
  // Entries that differ at one path all stay, for the core to refuse.
  let entries = [
    ...new Map(sorted.flatMap((part) => part.entries).map((entry) => [identity(entry), entry])).values(),
  ];

  const build = buildOf(first, builds);
  for (const path of build?.target.container === "macho" ? [build.target.layout?.library, DSYM_FILE] : []) {
    const slices = entries.flatMap((entry) => (entry.path === path && "file" in entry ? [entry] : []));
    if (!build || !slices[0] || slices.length < 2) continue;
    const file = await universal(
      slices.map((slice) => slice.file),
      path === DSYM_FILE ? "universal dSYM" : "universal framework",
      build,
    );
    entries = [...entries.filter((entry) => entry.path !== path), { ...slices[0], file }];
  }
  return {
    directory: first.directory,
    artifacts: Object.assign({}, ...parts.map((part) => part.artifacts)),
    entries,
  };
}
