import { readFileSync, writeFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { embeddedSources } from "../../dart/compiler/source-table.ts";
import type { HashedFile } from "../../system/digest.ts";
import { isFile, posixRelative } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";

/** Gives the URI by which each of a kernel's source files was imported. */
export function importUrisIn(kernel: HashedFile): (uri: string) => string | undefined {
  const known = new Map(embeddedSources(readFileSync(kernel.path)).map((source) => [source.uri, source]));
  return (uri) => known.get(uri)?.importUri;
}

/**
 * Names each source by its `package:` URI, or by its path from the project, whatever the compiler saw. A browser can
 * fetch neither, so a map that is for one holds the text too.
 */
export function rewriteSourceMaps(
  paths: readonly string[],
  importUriOf: (uri: string) => string | undefined,
  embedsSources: boolean,
  build: Build,
): void {
  const { project, packages } = build;
  const maps = paths.map((path) => {
    const map: { sources: string[] } = JSON.parse(readFileSync(path, "utf8"));
    return { path, map, uris: map.sources.map((source) => new URL(source, pathToFileURL(path)).href) };
  });
  const base = projectInRoot(new Set(maps.flatMap(({ uris }) => uris.map(inRoot))), build);
  const nameOf = (uri: string): string => {
    const importUri = importUriOf(uri);
    if (importUri?.startsWith("package:")) return importUri;
    if (uri.startsWith("file:")) return posixRelative(project.root, fileURLToPath(uri));
    if (!uri.startsWith("app:")) return uri;
    return uri.startsWith("app:///project/") ? posix.relative(base, inRoot(uri)) : inRoot(uri).slice(1);
  };
  const textOf = (name: string): string | null => {
    const path = name.includes(":") ? packages.toPath(name) : join(project.root, name);
    return path !== undefined && isFile(path) ? readText(build.file(path).path) : null;
  };

  for (const { path, map, uris } of maps) {
    const sources = uris.map(nameOf);
    const sourcesContent = embedsSources ? sources.map(textOf) : undefined;
    writeFileSync(path, JSON.stringify({ ...map, sources, sourcesContent }));
  }
}

/** A URI of the virtual root as an absolute path in it. */
function inRoot(uri: string): string {
  return uri.startsWith("app:") ? decodeURIComponent(uri.slice("app://".length)) : uri;
}

/** Where the project lay in the virtual root. It is deeper if a relative import leaves it, which the entry point's place shows. */
function projectInRoot(sources: ReadonlySet<string>, { project }: Build): string {
  const [names, entry] = [project.root.split(sep), posixRelative(project.root, project.entry)];
  const places = names.map((_, depth) => posix.join("/project", ...names.slice(names.length - depth)));
  return places.find((place) => sources.has(posix.join(place, entry))) ?? "/project";
}
