/**
 * No one can tell all that a hook reads, and hooks declare too little. So the result of a hook that you can edit serves only its
 * checkout, as under `dart`, and only while the files of its package stay the same.
 */
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import { readTree, type Tree } from "../../../dart/project/tree.ts";
import { writeAtomically } from "../../../system/files/atomic.ts";
import { isInside, posixRelative } from "../../../system/files/paths.ts";
import type { HookContext } from "./context.ts";
import { isEditable, type PackageHook } from "./find.ts";
import { rewrittenSources, stateOf, watchRewrites } from "./rewritten.ts";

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
export function packageFiles(hook: PackageHook, context: HookContext): Record<string, unknown> {
  if (!isEditable(hook)) return {};
  const { build } = context;
  const { root } = hook.package;
  const { folders, files } = readPackage(hook, context);
  const written = readWritten(hook, context);
  const isWritten = (path: string): boolean => written.get(path)?.state === stateOf(path);
  const inputs = files.filter((path) => !isWritten(path));
  // A running app may write its log or its database in its own folder, which must not wake the watcher.
  for (const path of root === build.project.root ? folders : [...folders, ...inputs]) build.track(path);
  const rewritten = rewrittenSources(hook, context);
  const keyOf = (path: string): unknown => {
    if (isWritten(path)) return written.get(path)?.replaced;
    if (!isNativeSource(path)) return build.digestOf(path);
    // A file among a step's inputs may not be touched while the step runs, but a digest may.
    if (!rewritten.has(path)) return build.file(path);
    build.track(path);
    return build.digestOf(path);
  };
  return Object.fromEntries(
    files.map((path) => [posixRelative(root, path), keyOf(path)]).filter(([, key]) => key !== undefined),
  );
}

/** A file that changed while the hook ran. */
interface Written {
  readonly state: string;
  /** Its state when it was last an input. The user may be the one who saved it, so results from before then must not serve. */
  readonly replaced?: string | undefined;
}

/**
 * Runs a hook, and notes which files of its package it writes. Those are no inputs for as long as they stay as it left them.
 * A native source always is one, since the user may have saved it meanwhile.
 */
export async function notingWrites<T>(
  hook: PackageHook,
  step: StepContext,
  context: HookContext,
  run: () => Promise<T>,
): Promise<T> {
  if (step.dryRun || !isEditable(hook)) return run();
  const states = (): [path: string, state: string][] =>
    readPackage(hook, context)
      .files.filter((path) => !isNativeSource(path))
      .map((path) => [path, stateOf(path)]);
  const before = new Map(states());
  const noteRewrites = watchRewrites(hook, step, context, () =>
    readPackage(hook, context).files.filter(isNativeSource),
  );
  try {
    return await run();
  } finally {
    noteRewrites();
    const earlier = readWritten(hook, context);
    const written = states().flatMap(([path, state]): [string, Written][] => {
      const [old, noted] = [before.get(path), earlier.get(path)];
      if (state === noted?.state) return [[path, noted]];
      if (state === old) return [];
      const wasInput = old !== undefined && old !== noted?.state;
      if (wasInput) step.doNotStore("a file of its package changed while it ran");
      return [[path, { state, replaced: wasInput ? old : noted?.replaced }]];
    });
    writeAtomically(writtenFile(hook, context), JSON.stringify(written));
  }
}

/** The compiler names the Dart code that a hook imports. Of the rest, a hook runs only what is in `tool`. */
export function readPackage(hook: PackageHook, context: HookContext): Pick<Tree, "folders" | "files"> {
  const { root } = hook.package;
  const avoid = [...unrelatedFolders(hook, context), ...context.build.packages.all.map((each) => each.root)];
  const { folders, files } = readTree(root, { avoid });
  return {
    folders,
    files: files.filter((path) => !path.endsWith(".dart") || isInside(join(root, "tool"), path)),
  };
}

/** One for all targets and both kinds of hook, or each would take the other's files for edits. */
function writtenFile(hook: PackageHook, { root }: HookContext): string {
  return join(dirname(root), `${hook.package.name}.written.json`);
}

function readWritten(hook: PackageHook, context: HookContext): Map<string, Written> {
  try {
    return new Map(JSON.parse(readFileSync(writtenFile(hook, context), "utf8")));
  } catch {
    // Without the note, every file counts.
    return new Map();
  }
}
