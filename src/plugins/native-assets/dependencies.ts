/** Finds the libraries that a native library loads from this machine, which must ship with it. */
import { constants, copyFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import { findCheckout } from "../../dart/project/checkout.ts";
import { entriesOf, readTree } from "../../dart/project/tree.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import type { Binary } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { machineOf } from "../../system/executable.ts";
import { isFile, isInside } from "../../system/files/paths.ts";
import { readLibrary } from "./binary.ts";
import type { LibraryFiles } from "./libraries.ts";

/** Where systems and their package managers install libraries. A user's machine is expected to have its own. */
const SYSTEM_FOLDER =
  /^\/(usr(?!\/src\/)|lib\w*|opt|snap|nix|gnu|system|vendor|apex|System|Library|Applications|home\/linuxbrew)\//;
/** The process has these already, and a second copy would break it. */
const ALREADY_LOADED =
  /^(lib(c|m|dl|rt|pthread|log|android)\.so(\.\d+)?|ld-(linux|musl).*|libflutter.*|Flutter(MacOS)?|libSystem\..*)$/;
/** How each loader spells "the folder of this library". */
const OWN_FOLDER = /^(\$ORIGIN|\$\{ORIGIN\}|@loader_path)(?=\/|$)/;
const ORIGIN = "$ORIGIN";

export interface Collection {
  readonly step: StepContext;
  readonly build: Build;
  /** The folder of the step that the copies go to. */
  readonly folder: string;
  /** The folder that the linker ran in, which a relative path starts from. */
  readonly cwd: string;
  /** Is told of each path before it is looked at. */
  track(path: string): void;
}

/**
 * Copies a library into the step, with each library that it loads from outside the system's folders. The copies of ELF
 * libraries are changed to look for one another in their own folder. Mach-O libraries are renamed when they are shipped.
 */
export function collectLibrary(path: string, binary: Binary, collection: Collection): LibraryFiles {
  const { step, build, folder } = collection;
  const libraries = new Map([[basename(path), { path, binary }]]);
  const aliases: [installName: string, fileName: string][] = [];
  const copies: HashedFile[] = [];
  // The loop also visits the libraries that it adds.
  for (const [name, library] of libraries) {
    const found = findDependencies(library.path, library.binary, collection);
    for (const { loadedAs, file } of found) {
      if (!libraries.has(basename(file)))
        libraries.set(basename(file), { path: file, binary: readLibrary(file, build.target, file, REBUILD) });
      if (binary.format === "macho") aliases.push([loadedAs, basename(file)]);
    }
    const relinked = binary.format === "elf" && relink(library.path, library.binary, found, build);
    const copy = step.path(`${folder}/${name}`);
    if (relinked) writeFileSync(copy, relinked);
    else copyFileSync(library.path, copy, constants.COPYFILE_FICLONE);
    copies.push(step.output(copy));
  }
  const [file, ...dependencies] = copies as [HashedFile, ...HashedFile[]];
  return { file, dependencies, aliases };
}

const REBUILD = "Another library loads this one, so both must be built for the same target.";

/** Whether only this machine can be expected to have the file at `path`. */
export function isLocal(path: string, { project, packages }: Build): boolean {
  const roots = [
    findCheckout(project.root) ?? project.workspaceRoot,
    ...packages.all.map(({ root }) => root),
  ];
  return !SYSTEM_FOLDER.test(`${path}/`) || roots.some((root) => isInside(root, path));
}

/** A local library that another one loads. */
interface Dependency {
  readonly loadedAs: string;
  readonly file: string;
  /** The entry of the search path that leads to it, as it is written there. */
  readonly through: string | undefined;
}

/** Searches as the system's loader would, and then beside the library. */
function findDependencies(path: string, binary: Binary, { build, cwd, track }: Collection): Dependency[] {
  const expand = (text: string): string =>
    resolve(
      cwd,
      text.replace(OWN_FOLDER, () => dirname(path)),
    );
  const folders = searchPathOf(binary).filter((folder) => !folder.startsWith("@executable_path"));
  return binary.libraries.flatMap((loadedAs) => {
    if (ALREADY_LOADED.test(basename(loadedAs))) return [];
    const name = loadedAs.replace(/^@rpath\//, "");
    const candidates =
      name === loadedAs && name.includes("/")
        ? [{ file: expand(name), through: undefined }]
        : [...folders, undefined].map((through) => ({
            file: resolve(expand(through ?? ORIGIN), name),
            through,
          }));
    const found = candidates.find(({ file }) => {
      if (isLocal(file, build)) track(file);
      return isFile(file);
    });
    if (found) return isLocal(found.file, build) ? { loadedAs, ...found } : [];
    const vendored =
      binary.format === "elf" ? findVendored(name, binary, [cwd, dirname(path)], build) : undefined;
    if (vendored) track(vendored);
    return vendored ? { loadedAs, file: vendored, through: undefined } : [];
  });
}

/** A library that the linker found through `-L`, which leaves no trace in the file. One that the system has is left to the system. */
function findVendored(
  name: string,
  { cpu }: Binary,
  roots: readonly string[],
  build: Build,
): string | undefined {
  if (systemFolders().some((folder) => isFile(join(folder, name)))) return undefined;
  const fits = (file: string): boolean => basename(file) === name && machineOf(file)?.cpu === cpu;
  return roots.flatMap((root) => readTree(root).files).find(fits) ?? editableFiles(build).find(fits);
}

/** Every file that the user can edit: those of the checkout, and of path dependencies outside it. */
function editableFiles({ project, packages, options }: Build): string[] {
  const top = findCheckout(project.root) ?? project.workspaceRoot;
  const outside = packages.all.filter((each) => !pinnedVersion(packages, each) && !isInside(top, each.root));
  return [top, ...outside.map(({ root }) => root)].flatMap(
    (root) => readTree(root, { avoid: [options.out] }).files,
  );
}

function systemFolders(): string[] {
  const perCpu = entriesOf("/usr/lib").filter(({ name }) => name.includes("-linux-"));
  return ["/usr/lib", "/usr/lib64", "/usr/local/lib", ...perCpu.map(({ name }) => join("/usr/lib", name))];
}

function searchPathOf({ format, rpaths }: Binary): string[] {
  return format === "elf" ? rpaths.flatMap((list) => list.split(":")).filter(Boolean) : [...rpaths];
}

/** The ELF library with `$ORIGIN` in place of the paths that lead to its dependencies. Undefined if it needs no change. */
function relink(
  path: string,
  binary: Binary,
  found: readonly Dependency[],
  build: Build,
): Buffer | undefined {
  const isMoved = (folder: string): boolean =>
    !isOwnFolder(folder) && found.some(({ through }) => through === folder);
  const changes = new Map<string, string>();
  for (const list of binary.rpaths) {
    const folders = list.split(":");
    if (folders.some(isMoved))
      changes.set(list, [...new Set(folders.map((each) => (isMoved(each) ? ORIGIN : each)))].join(":"));
  }
  const prefix = changes.size > 0 || looksBeside(binary, build) ? "" : `${ORIGIN}/`;
  for (const { loadedAs } of found) {
    const name = prefix + basename(loadedAs);
    if (loadedAs.includes("/") && loadedAs !== name) changes.set(loadedAs, name);
  }
  if (changes.size === 0) return undefined;

  const bytes = Buffer.from(binary.bytes);
  const { offset = 0, fileSize = 0 } = binary.sections.find(({ name }) => name === ".dynstr") ?? {};
  const strings = bytes.subarray(offset, offset + fileSize);
  const symbols = [...binary.exports.map(({ name }) => name), ...binary.imports];
  for (const [before, after] of changes) {
    // The text is replaced in place. A linker may have stored a symbol's name as the end of it, which must stay.
    const shared = Math.max(
      -1,
      ...symbols.filter((name) => before.endsWith(name)).map(({ length }) => length),
    );
    const at = strings.indexOf(`${before}\0`);
    if (at < 0 || Buffer.byteLength(after) >= Buffer.byteLength(before) - shared)
      throw cannotRelink(path, before);
    strings.write(`${after}\0`, at);
  }
  return bytes;
}

function isOwnFolder(folder: string): boolean {
  return /^\$(ORIGIN|\{ORIGIN\})(\/\.?)?$/.test(folder);
}

/** Android's loader always looks among the app's own libraries. */
function looksBeside(binary: Binary, { target }: Build): boolean {
  return target.os === "android" || searchPathOf(binary).some(isOwnFolder);
}

function cannotRelink(path: string, wanted: string): BuildError {
  return new BuildError({
    code: "native-library-dependency",
    message: `${path} loads another library from "${wanted}", which the shipped program will not have.`,
    hint: `Give the other library a name with -Wl,-soname, and link this one with -Wl,-rpath,'${ORIGIN}'.`,
  });
}

/**
 * Refuses an ELF library that cannot find a dependency, even beside it. A dependency that is an asset itself is left
 * alone, since the program may load it first. So is one that each library which loads this one has loaded already.
 */
export function requireSearchPath(
  name: string,
  binary: Binary,
  dependencies: readonly string[],
  shipped: readonly Binary[],
  build: Build,
): void {
  if (binary.format !== "elf" || looksBeside(binary, build)) return;
  const loaders = dependencies.includes(name)
    ? shipped.filter(({ libraries }) => libraries.includes(name))
    : [];
  const isLoaded = (other: string): boolean =>
    loaders.length > 0 && loaders.every(({ libraries }) => libraries.includes(other));
  const lost = binary.libraries.find((each) => dependencies.includes(each) && !isLoaded(each));
  if (lost === undefined) return;
  throw new BuildError({
    code: "native-library-dependency",
    message: `${name} loads ${lost}, which the system does not have, and it does not look for libraries in its own folder.`,
    hint: `Link it with -Wl,-rpath,'${ORIGIN}'.`,
  });
}
