/** What a hook may have read apart from its package's files. The search is too wide for every build, so it follows a run. */
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findCheckout } from "../../../dart/project/checkout.ts";
import { entriesOf, readTree, TOOL_FOLDER } from "../../../dart/project/tree.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import { ancestors, isFile, isInside } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import type { HookContext } from "./context.ts";
import { isEditable, type PackageHook } from "./find.ts";
import { isNativeSource, readPackage, unrelatedFolders } from "./sources.ts";

const isNative = (path: string): boolean => isNativeSource(path) || /\.(a|lib)$/.test(path);

/**
 * The files in the folders that a hook has named, and the native code around the sources that it has named. For a hook that you
 * can edit, also the native code of its checkout and its path dependencies. With them come the folders that would show a new file.
 */
export function nearbyInputs(
  hook: PackageHook,
  named: readonly string[],
  startedAt: number,
  context: HookContext,
): string[] {
  const { project } = context.build;
  const avoid = unrelatedFolders(hook, context);
  // The hook may have made a new file. A new source must still count, as the user may have saved it meanwhile.
  const isInput = (path: string): boolean =>
    isNativeSource(path) || (status(path)?.ctimeMs ?? startedAt) < startedAt;
  const files: string[] = [];
  const folders = new Set<string>();
  const addTree = (top: string, counts: (path: string) => boolean): void => {
    const tree = readTree(top, { avoid });
    for (const file of tree.files) if (counts(file) && isInput(file)) files.push(file);
    for (const folder of tree.folders) folders.add(folder);
  };

  for (const path of named) if (!isFile(path)) addTree(path, (file) => !file.endsWith(".dart"));
  for (const folder of new Set(named.filter(isNativeSource).map(dirname))) {
    // Beside the project, a source brings its branch: `native`, for `native/core/a.c`.
    const branch = [...ancestors(folder)].findLast((each) => !isInside(each, project.root));
    const isApart = !isInside(hook.package.root, folder) && !isInside(project.root, folder);
    if (branch && isApart && isInside(dirname(project.workspaceRoot), branch)) addTree(branch, isNative);
    folders.add(folder);
    for (const { name } of entriesOf(folder)) if (isNativeSource(name)) files.push(join(folder, name));
  }

  // The key has the package's own files already.
  const own = new Set(isEditable(hook) ? readPackage(hook, context).folders : []);
  const searched = new Set<string>();
  const search = (top: string): string[] => {
    if (searched.has(realpathSync(top))) return [];
    searched.add(realpathSync(top));
    const tree = readTree(top, { avoid });
    // Build output and hidden folders may hold headers too.
    const outputs = tree.generated.filter((path) => !TOOL_FOLDER.test(basename(path)));
    const found = tree.files.filter((path) => isNative(path) && !own.has(dirname(path)) && isInput(path));
    return [...found, ...outputs.flatMap(search)];
  };
  for (const top of editableRoots(hook, context)) {
    for (const file of search(top)) {
      files.push(file);
      for (const folder of ancestors(dirname(file))) if (isInside(top, folder)) folders.add(folder);
    }
  }

  // A build adds to the project's `build`, and to the folders above it.
  const isListed = (path: string): boolean => !own.has(path) && !isInside(path, join(project.root, "build"));
  return [...new Set([...files, ...[...folders].filter(isListed)])];
}

/** The checkout of a hook that you can edit, which without Git is the workspace, and the path packages that its own uses. */
function editableRoots(hook: PackageHook, { build, graph }: HookContext): string[] {
  if (!isEditable(hook)) return [];
  const used = graph.closureOf(hook.package.name);
  const packages = build.packages.all.filter((each) => used.has(each.name) && !releaseOf(each));
  return [
    findCheckout(hook.package.root) ?? build.project.workspaceRoot,
    ...packages.map(({ root }) => root),
  ];
}
