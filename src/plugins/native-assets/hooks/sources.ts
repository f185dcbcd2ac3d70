import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import { type PackageHook, releaseOf } from "./find.ts";

/** Adds what a tool has read to the step's key. A file that was only looked for counts as absent. */
export function dependOn(paths: readonly string[], step: StepContext, build: Build): void {
  step.discovered(paths.filter(existsSync));
  for (const path of paths) build.track(path);
}

const NATIVE_SOURCE =
  /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|mm|s|asm|rs|go|zig|swift|cmake)$|^(CMakeLists\.txt|Makefile|Cargo\.(toml|lock))$/i;
const NOT_SOURCES = /^(\..*|build|target|node_modules|Pods|ephemeral)$/;
/** A package's tests, and the host projects of a Flutter app. */
const NOT_AT_THE_TOP = /^(test|android|ios|macos|linux|windows|web)$/;

/**
 * Adds the pubspec and the native sources of a package that can change to the step's key. Hooks often leave
 * headers out of their dependencies, and another checkout must not get a library that was built from other ones.
 */
export function trackOwnSources({ package: owner }: PackageHook, build: Build): string[] {
  if (releaseOf(owner) !== undefined) return [];
  const paths = [join(owner.root, "pubspec.yaml"), ...nativeSourcesIn(owner.root)];
  for (const path of paths) build.track(path);
  return paths;
}

/** A package's native sources, and the subfolders that hold them. */
export function nativeSourcesIn(root: string, folder = root): string[] {
  const entries = entriesOf(folder);
  const isTop = folder === root;
  if (!isTop && entries.some(({ name }) => name === "pubspec.yaml")) return [];
  const files = entries.filter((entry) => !entry.isDirectory() && NATIVE_SOURCE.test(entry.name));
  const folders = entries.filter(
    (entry) =>
      entry.isDirectory() && !NOT_SOURCES.test(entry.name) && !(isTop && NOT_AT_THE_TOP.test(entry.name)),
  );
  return [
    ...(files.length > 0 && !isTop ? [folder] : []),
    ...files.map(({ name }) => join(folder, name)),
    ...folders.flatMap(({ name }) => nativeSourcesIn(root, join(folder, name))),
  ];
}

/** The native sources in the folders that a hook declared, and beside the sources. They may lie outside its package. */
export function sourcesAround(declared: readonly string[]): string[] {
  const existing = declared.filter(existsSync);
  const folders = existing.filter((path) => statSync(path).isDirectory());
  const parents = new Set(existing.filter((path) => NATIVE_SOURCE.test(path)).map(dirname));
  return [
    ...folders.flatMap((folder) => nativeSourcesIn(folder)),
    ...[...parents].flatMap((folder) =>
      entriesOf(folder)
        .filter(({ name }) => NATIVE_SOURCE.test(name))
        .map(({ name }) => join(folder, name)),
    ),
  ];
}

/** What this user cannot list, such as a container's volume, the hook cannot have searched either. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
