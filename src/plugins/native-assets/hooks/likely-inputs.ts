/**
 * What a hook may have read. Hooks often leave headers out of their dependencies, and none can declare a file that
 * does not exist yet. A cached result reaches other checkouts, so the key must cover more.
 */
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, readTree } from "../../../dart/project/tree.ts";
import { ancestors, isFile, isInside } from "../../../system/files/paths.ts";
import { status } from "../../../system/files/status.ts";
import { isNative, isNativeSource, textOf } from "./native-files.ts";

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
    const isScript = scripts.includes(file);
    const bare = (isScript && text.match(BARE_NAME)) || [];
    for (const name of bare) {
      if (root && isNeighbour(name, root)) follow(`../${name}`);
      for (const path of archivesOf(name).flatMap((archive) => generated.get(archive) ?? [])) found.add(path);
    }
    for (const folder of isScript && root ? skippedFoldersIn(text, root) : []) {
      addFolder(folder, isNativeSource);
      folders.add(folder);
    }
    for (const name of new Set([...(text.match(FILE_NAME) ?? []), ...bare])) {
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
  // A hook that declares each file of a folder, such as its patches, would declare a new one too.
  const declaredIn = declared
    .filter((path) => !path.endsWith(".dart"))
    .map(dirname)
    .filter((folder) => folder !== root && isOwn(folder));
  return [...new Set([...found, ...folders, ...beside, ...listed, ...declaredIn])];
}

/** The static libraries that a word such as `z` or `-lz` may stand for. */
function archivesOf(word: string): string[] {
  const name = word.replace(/^-l/, "");
  return [`lib${name}.a`, `${name}.lib`];
}

/** The folders that a script names, although a search of its package skips them. Only a hidden one must exist already. */
function skippedFoldersIn(script: string, root: string): string[] {
  const named = (pattern: RegExp): string[] =>
    (script.match(pattern) ?? []).map((name) => resolve(root, name));
  return [...named(SKIPPED_FOLDER), ...named(HIDDEN_FOLDER).filter((path) => status(path)?.isDirectory())];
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
