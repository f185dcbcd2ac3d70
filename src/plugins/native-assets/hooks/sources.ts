/**
 * No one can tell all that a hook reads, and hooks declare too little. So the result of a hook that you can edit serves only its
 * checkout, as under `dart`, and only while the files of its package stay the same.
 */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import { readTree, type Tree } from "../../../dart/project/tree.ts";
import { isInside, posixRelative } from "../../../system/files/paths.ts";
import type { HookContext } from "./context.ts";
import { isEditable, type PackageHook } from "./find.ts";
import { writtenBy } from "./writes.ts";

const NATIVE_SOURCE =
  /\.(c|cc|cpp|cxx|c\+\+|cu|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|def|m|mm|s|asm|f|f90|rs|go|zig|swift|cmake|mk)$|^(CMakeLists\.txt|(GNU)?Makefile|meson\.build|Cargo\.(toml|lock)|go\.(mod|sum)|build\.zig\.zon)$/i;

export const isNativeSource = (path: string): boolean => NATIVE_SOURCE.test(basename(path));

/** Adds what a tool has read to the step's key. A file that was only looked for counts as absent. */
export function dependOn(paths: readonly string[], step: StepContext, build: Build): void {
  step.discovered(paths.filter(existsSync));
  for (const path of paths) build.track(path);
}

/** The folders that this tool writes to, and the packages that the hook's package neither uses nor lies in. */
export function unrelatedFolders({ package: owner }: PackageHook, { build, graph }: HookContext): string[] {
  const { options, project, packages } = build;
  const used = graph.closureOf(owner.name);
  const others = packages.all.filter(({ name, root }) => !used.has(name) && !isInside(root, owner.root));
  const outputs = ["debug", "profile", "release"].map((mode) => join(project.root, "build", mode));
  return [options.out ?? [], options.cacheDir, outputs, others.map(({ root }) => root)].flat();
}

/**
 * A digest of each file of a hook's package, by its path there. The set is read anew for each build, so a new file changes the key.
 * A package in the pub cache never changes, and has none.
 */
export function packageFiles(hook: PackageHook, context: HookContext): Record<string, string> {
  if (!isEditable(hook)) return {};
  const { build } = context;
  const { root } = hook.package;
  const { folders, files } = readPackage(hook, context);
  const isWritten = writtenBy(hook, context);
  const inputs = files.filter((path) => isNativeSource(path) || !isWritten(path));
  // A running app may write its log or its database in its own folder, which must not wake the watcher.
  const watched = root === build.project.root ? inputs.filter(isNativeSource) : inputs;
  for (const path of [...folders, ...watched]) build.track(path);
  return Object.fromEntries(inputs.map((path) => [posixRelative(root, path), build.digestOf(path)]));
}

/** The compiler names the Dart code that a hook imports. Of the rest, a hook runs only what is in `tool`. */
export function readPackage(
  hook: PackageHook,
  context: HookContext,
): Pick<Tree, "folders" | "files"> & { dartFiles: string[] } {
  const { root } = hook.package;
  const avoid = [...unrelatedFolders(hook, context), ...context.build.packages.all.map((each) => each.root)];
  const { folders, files } = readTree(root, { avoid });
  const isLibrary = (path: string): boolean => path.endsWith(".dart") && !isInside(join(root, "tool"), path);
  return { folders, files: files.filter((path) => !isLibrary(path)), dartFiles: files.filter(isLibrary) };
}
