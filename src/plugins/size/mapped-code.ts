import { readFileSync } from "node:fs";
import { decode } from "@jridgewell/sourcemap-codec";
import type { HashedFile } from "../../system/digest.ts";
import type { BinarySize } from "./binary.ts";
import { placeLibrary } from "./profile/names.ts";
import { mergeSections } from "./report.ts";
import { Tally } from "./tally.ts";

/** A file of JavaScript or WebAssembly. */
export interface MappedCode {
  readonly path: string;
  readonly file: HashedFile;
  readonly sourceMap: HashedFile;
}

const SDK_SOURCE = /^org-dartlang-sdk:\/\/\/(?:.*?\/)?lib\/([^/]+)\/(.+)$/;

/** Divides code for the web by package and source file. What no source is mapped to, such as constants, stays apart. */
export function measureMappedCode(code: readonly MappedCode[], project: string): BinarySize {
  const tally = new Tally();
  const unmapped = tally.child("section", "(unattributed)");
  const placeOf = (source: string): Tally => {
    const [, folder, file] = SDK_SOURCE.exec(source) ?? [];
    const place = folder
      ? { package: `dart:${folder}`, library: `dart:${folder}/${file}` }
      : placeLibrary(source, project);
    return tally.child("package", place.package).child("library", place.library);
  };

  for (const { path, file, sourceMap } of code) {
    const map: { sources: string[]; mappings: string } = JSON.parse(readFileSync(sourceMap.path, "utf8"));
    const places = map.sources.map(placeOf);
    // The columns of a module count its bytes. Those of dart2js do too, since it writes only ASCII.
    const lengths = isWasm(path)
      ? [file.size]
      : readFileSync(file.path, "latin1")
          .split("\n")
          .map(({ length }) => length);
    unmapped.bytes += file.size;
    for (const [line, segments] of decode(map.mappings).entries()) {
      const length = lengths[line] ?? 0;
      for (const [index, [column, source]] of segments.entries()) {
        const bytes = Math.min(segments[index + 1]?.[0] ?? length, length) - Math.min(column, length);
        (places[source ?? -1] ?? unmapped).bytes += bytes;
        unmapped.bytes -= bytes;
      }
    }
  }
  const sections = code.map(({ path, file }) => ({
    name: isWasm(path) ? "WebAssembly" : "JavaScript",
    bytes: file.size,
  }));
  return { sections: mergeSections(sections), profiled: true, parts: tally.toParts() };
}

const isWasm = (path: string): boolean => path.endsWith(".wasm");
