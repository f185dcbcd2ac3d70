import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { type EmbeddedSource, embeddedSources } from "../../dart/compiler/source-table.ts";
import type { HashedFile } from "../../system/digest.ts";
import { posixRelative } from "../../system/files/paths.ts";

/**
 * Names each source by its `package:` URI, or by its path from the project, whatever the compiler saw. A browser can
 * fetch neither, so a map that is for one holds the text too.
 */
export function rewriteSourceMaps(
  paths: readonly string[],
  kernel: HashedFile,
  embedsSources: boolean,
  { project }: Build,
): void {
  const known = new Map(embeddedSources(readFileSync(kernel.path)).map((source) => [source.uri, source]));
  const nameOf = (uri: string): string => {
    const importUri = known.get(uri)?.importUri;
    if (importUri?.startsWith("package:")) return importUri;
    if (uri.startsWith("file:")) return posixRelative(project.root, fileURLToPath(uri));
    return uri.startsWith("app:") ? decodeURIComponent(uri.replace(/^app:\/\/\/(project\/)?/, "")) : uri;
  };
  const textOf = (source: EmbeddedSource | undefined): string | null => source?.bytes.toString() || null;

  for (const path of paths) {
    const map: { sources: string[] } = JSON.parse(readFileSync(path, "utf8"));
    const uris = map.sources.map((source) => new URL(source, pathToFileURL(path)).href);
    const sourcesContent = embedsSources ? uris.map((uri) => textOf(known.get(uri))) : undefined;
    writeFileSync(path, JSON.stringify({ ...map, sources: uris.map(nameOf), sourcesContent }));
  }
}
