/** Relates the URIs in a kernel to the files of the project. */
import { join, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import type { Library, Program, Source } from "../../kernel/index.ts";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";

/** Lets the program's libraries be named by their paths, and its locations be shown as files. */
export function locateSources(program: Program, build: Build): void {
  program.projectUri = projectUriIn(program, build);
  // Only real paths lead there. The virtual root shows those packages outside the project.
  program.foreignUris = build.packages
    .foreignIn(build.project.root)
    .map(({ root }) => pathToFileURL(join(root, "/")).href);
  program.fileOf = ({ fileUri, importUri }) => {
    const path = program.pathOf(fileUri);
    return path === undefined ? build.packages.toPath(importUri) : join(build.project.root, path);
  };
  const texts = new Map<Source, string>();
  program.textOf = (source) => {
    const file = source.bytes.length === 0 ? program.fileOf?.(source) : undefined;
    if (file === undefined || !isFile(file)) return source.text;
    if (!texts.has(source)) texts.set(source, readText(build.file(file).path));
    return texts.get(source) as string;
  };
}

/** The libraries that plugins added with `build.addSource`. */
export function addedSources(program: Program, build: Build): Library[] {
  const usual = usualProjectUri(build);
  return build.sources.flatMap(
    (uri) => program.findLibrary(uri.replace(usual, () => program.projectUri ?? usual)) ?? [],
  );
}

const usualProjectUri = (build: Build): string => build.sourceUri(join(build.project.root, "_")).slice(0, -1);

/** If relative imports lead above the project, the compiler's virtual root starts higher. The entry's URI shows where. */
function projectUriIn(program: Program, build: Build): string {
  const { root, entry } = build.project;
  const usual = usualProjectUri(build);
  const inUri = (path: string): string => build.sourceUri(join(root, "_", path)).slice(usual.length + 2);
  const entryPath = inUri(relative(root, entry));
  if (program.source(usual + entryPath)) return usual;
  const folders = root.split(sep).map((name) => `${inUri(name)}/`);
  const widened = folders.map((_, index) => usual + folders.slice(-1 - index).join(""));
  return widened.find((uri) => program.source(uri + entryPath)) ?? usual;
}
