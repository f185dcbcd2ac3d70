/**
 * What a hook may have read. Hooks often leave headers out of their dependencies, and none can declare a file that
 * does not exist yet. A cached result outlives `.dart_tool` and reaches other checkouts, so the key must cover more.
 */
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import { entriesOf, readTree } from "../../../dart/project/tree.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { ancestors, isFile, isInside, posixRelative } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import type { PackageHook } from "./find.ts";

/** Adds what a tool has read to the step's key. A file that was only looked for counts as absent. */
export function dependOn(paths: readonly string[], step: StepContext, build: Build): void {
  step.discovered(paths.filter(existsSync));
  for (const path of paths) build.track(path);
}

const NATIVE_SOURCE = new RegExp(
  [
    /\.(c|cc|cpp|cxx|c\+\+|cu|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|def|m|mm|s|asm|f|f90|rs|go|zig|swift|cmake|mk)$/,
    /^(CMakeLists\.txt|(GNU)?Makefile|meson\.build|Cargo\.(toml|lock)|go\.(mod|sum)|build\.zig\.zon)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

const isNativeSource = (path: string): boolean => NATIVE_SOURCE.test(basename(path));

/**
 * The pubspec and the native sources of a hook's package, by their paths in it. The set is read anew for each build,
 * so a new file changes the key. A package in the pub cache never changes, and has none.
 */
export function ownSources({ package: owner }: PackageHook, build: Build): Record<string, HashedFile> {
  if (releaseOf(owner) !== undefined) return {};
  const { folders, files } = readTree(owner.root, { avoid: [build.options.out] });
  // These are for the watcher. In the key, a listing would make any new file run the hook.
  for (const folder of folders) build.track(folder);
  const paths = [join(owner.root, "pubspec.yaml"), ...files.filter(isNativeSource)].filter(isFile);
  return Object.fromEntries(paths.map((path) => [posixRelative(owner.root, path), build.file(path)]));
}

/** What is known once a hook has run. */
export interface Evidence {
  /** The package's folder, unless it is in the pub cache. */
  readonly root: string | undefined;
  /** The hook's own Dart files in that folder. */
  readonly scripts: readonly string[];
  /** The files and folders that the hook named, except those that can never change. */
  readonly declared: readonly string[];
  readonly out?: string | undefined;
  /** The folder that holds all of the user's code. */
  readonly checkout?: string;
  /** A larger project whose native code the hook may build, so that it counts as the package's own. */
  readonly around?: string | undefined;
  /** Where a header that the package lacks may be, since no hook says which folders its compiler searched. */
  otherFiles?(): readonly string[];
}

/** A file name with an extension, or a path that leads upwards. */
const FILE_NAME = /(?<!\.\.\/)(?:\.\.\/)+[\w+@-][\w./+@-]*|(?<![\w.+@-])[\w+@-]+(?:\.[\w+-]+)+/g;
/** A part of a path in a script's string, such as `VERSION` or `include`. */
const BARE_NAME = /(?<=['"/])[\w.+@-]+(?=['"/])/g;
/** A folder inside one that tools write to, such as `build/gen`. */
const SKIPPED_FOLDER = /(?<![\w.-])(?:build|target|node_modules)(?:\/[\w@+-]+)+(?![\w@+.-])/g;
/** A hidden folder that is no tool's own, such as `.deps/include`. It looks like a file's extension, so it must exist. */
const HIDDEN_FOLDER = /(?<=['"/}]|-I)\.(?!dart_tool|git\b)\w[\w./@+-]*/g;
const INCLUDE = /^[ \t]*[#.%][ \t]*(?:include|import|embed|incbin)\w*[ \t]*["<]([^">\r\n]+)/gm;
/** Built code, which `-l` and a computed path name without its file name. */
const PREBUILT = /\.(a|lib|o|obj|dll|dylib|so(\.\d+)*)$/;
const MAX_SCANNED_BYTES = 64 * 2 ** 20;

/** A string with `..` in it, on a line that is no directive. */
const UPWARDS = /^(?!\s*(?:import|export|part|\/\/)).*?['"/]\.\.['"/]/m;

/** Whether a hook seems to build code from around its package, as one in `bindings/dart` does. */
export function looksOutside({ root, scripts, declared, checkout }: Evidence): boolean {
  if (root === undefined) return false;
  const isAround = (path: string): boolean =>
    !isInside(root, path) && isInside(checkout ?? root, path) && (isNative(path) || !isFile(path));
  return declared.some(isAround) || scripts.some((script) => UPWARDS.test(textOf(script)));
}

/** The ways in which a script or a build file finds what is installed on the machine. */
const SEARCH = /Platform\.environment|pkg-config|\b(find_package|find_library|pkg_check_modules)\b/;
const ABSOLUTE_PATH = /(?:['"\s=]|-[IL])((?:\/|[A-Za-z]:[\\/])[\w.+@-][^\s'"$;:]*)/g;

/** Whether one of a hook's scripts or build files seems to use a folder of this machine, such as a vendor's SDK. */
export function usesMachine(files: readonly string[]): boolean {
  const namesFolder = (text: string): boolean =>
    [...text.matchAll(ABSOLUTE_PATH)].some(([, path = ""]) => status(path)?.isDirectory());
  return files
    .filter((path) => /(\.(dart|sh|cmake|mk)|CMakeLists\.txt|Makefile)$/i.test(path))
    .map(textOf)
    .some((text) => SEARCH.test(text) || namesFolder(text));
}

const isNative = (path: string): boolean => isNativeSource(path) || PREBUILT.test(path);

/**
 * The files and folders that a hook is likely to have read: native sources in its package and around those that it
 * declared, all that is in a declared folder, and each file that any of these or the hook's script mentions.
 */
export function likelyInputs({
  root,
  scripts,
  declared,
  out,
  checkout,
  around,
  otherFiles,
}: Evidence): string[] {
  const found = new Set(scripts);
  const folders = new Set<string>();
  const trees = [root ?? [], around ?? []].flat().map((folder) => readTree(folder, { avoid: [out] }));
  const isOwn = (path: string): boolean => trees[0]?.folders.includes(path) === true && root !== undefined;
  const addFolder = (folder: string, wanted: (path: string) => boolean): void => {
    if (folders.has(folder)) return;
    const tree = readTree(folder, { avoid: [out] });
    for (const path of tree.folders) folders.add(path);
    for (const path of tree.files.filter(wanted)) found.add(path);
  };

  for (const path of trees.flatMap(({ files }) => files).filter(isNative)) found.add(path);
  for (const path of declared) {
    if (isFile(path)) found.add(path);
    else addFolder(path, (file) => !file.endsWith(".dart"));
  }
  const beside = [...new Set(declared.filter(isNativeSource).map(dirname))].filter((path) => !isOwn(path));
  for (const folder of beside) {
    const top = root && checkout && isInside(checkout, folder) ? branchApart(folder, root) : undefined;
    if (top) addFolder(top, isNative);
    for (const { name } of entriesOf(folder)) if (isNativeSource(name)) found.add(join(folder, name));
  }

  const named = byName(trees.flatMap(({ files }) => files).filter((path) => !path.endsWith(".dart")));
  const generated = byName(trees.flatMap((tree) => tree.generated).flatMap(generatedFilesIn));
  let others: Map<string, string[]> | undefined;
  const elsewhere = (name: string): string[] => {
    others ??= byName(otherFiles?.() ?? []);
    return others.get(basename(name))?.filter((path) => path.endsWith(join("/", name))) ?? [];
  };
  // The loop also visits the files that it adds.
  for (const file of found) {
    const text = textOf(file);
    const follow = (name: string, candidates: readonly string[] = []): void => {
      for (const path of candidates) found.add(path);
      for (const path of [dirname(file), root ?? []].flat().map((base) => resolve(base, name))) {
        if (isFile(path) && !path.endsWith(".dart")) found.add(path);
        else if (root && !isInside(path, root) && !isInside(root, path)) addFolder(path, isNative);
      }
    };
    for (const [, name = ""] of text.matchAll(INCLUDE)) {
      const own = [named, generated].flatMap((files) => files.get(basename(name)) ?? []);
      follow(name, isFile(resolve(dirname(file), name)) ? own : [...own, ...elsewhere(name)]);
    }
    const bare = scripts.includes(file) ? text.match(BARE_NAME) : undefined;
    for (const name of bare ?? []) if (root && isNeighbour(name, root)) follow(`../${name}`);
    for (const name of (bare ?? []).map((word) => word.replace(/^-l/, "")))
      for (const path of [`lib${name}.a`, `${name}.lib`].flatMap((each) => generated.get(each) ?? []))
        found.add(path);
    for (const name of bare ? (text.match(SKIPPED_FOLDER) ?? []) : []) {
      // It may not exist yet.
      const folder = resolve(root ?? dirname(file), name);
      addFolder(folder, isNativeSource);
      folders.add(folder);
    }
    for (const name of bare ? (text.match(HIDDEN_FOLDER) ?? []) : [])
      addFolder(resolve(root ?? dirname(file), name), isNativeSource);
    for (const name of new Set([...(text.match(FILE_NAME) ?? []), ...(bare ?? [])])) {
      if (name.startsWith("../")) follow(name, named.get(basename(name)));
      else for (const path of named.get(name) ?? []) found.add(path);
      if (file.endsWith(".dart") && isNativeSource(name))
        for (const path of generated.get(name) ?? []) found.add(path);
    }
  }
  // A new source shows in the listing of a folder that holds others, or of one above that.
  const listed = (trees[1]?.files ?? [])
    .filter((path) => isNativeSource(path) && !isInside(root as string, path))
    .flatMap((path) => [...ancestors(dirname(path))].filter((folder) => isInside(around as string, folder)));
  return [...new Set([...found, ...folders, ...beside, ...listed])];
}

/** Whether `name` is a folder beside the package that is no package, nor also in this one. At the top of the disk, those are the system's. */
function isNeighbour(name: string, root: string): boolean {
  const parent = dirname(root);
  if (parent === dirname(parent) || !status(join(parent, name))?.isDirectory()) return false;
  return !existsSync(join(root, name)) && !existsSync(join(parent, name, "pubspec.yaml"));
}

/** The highest folder around `folder` that does not hold the package: `native`, for `native/core` beside `app`. */
function branchApart(folder: string, root: string): string | undefined {
  return [...ancestors(folder)].findLast((each) => !isInside(each, root));
}

/** Whether the hook made this file rather than read it. An edit of a source made meanwhile looks the same, so sources never count. */
export function wasWritten(path: string, startedAt: number, root: string): boolean {
  const stats = status(path);
  if (!stats?.isFile() || stats.ctimeMs < startedAt) return false;
  return !isNativeSource(path) || isInside(join(root, "build"), path);
}

/** Links are not followed here: those in Flutter's own folders lead to every plugin, and back. */
function generatedFilesIn(folder: string): string[] {
  if (/^\.(git|hg|svn|jj|dart_tool)$/.test(basename(folder))) return [];
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? generatedFilesIn(path) : entry.isFile() ? path : [];
  });
}

function byName(paths: readonly string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const path of paths) {
    const group = groups.get(basename(path));
    if (group) group.push(path);
    else groups.set(basename(path), [path]);
  }
  return groups;
}

/** Empty for a binary file, and for one that cannot be read. */
function textOf(path: string): string {
  try {
    if ((status(path)?.size ?? 0) > MAX_SCANNED_BYTES) return "";
    const bytes = readFileSync(path);
    return bytes.includes(0) ? "" : bytes.toString("utf8");
  } catch {
    return "";
  }
}
