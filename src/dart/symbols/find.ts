import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type Binary, isBinary } from "../../snapshot/index.ts";
import { headOf } from "../../system/files/destination.ts";
import { status } from "../../system/files/status.ts";
import { type DebugInfo, EARLIER, readDebugInfo } from "./earlier.ts";

/** What is needed of one build's debug information. The file's bytes are not kept. */
export interface Found extends Pick<Binary, "cpu" | "exports">, Pick<DebugInfo, "buildId"> {
  readonly path: string;
  /** Whether a linker made the library from assembly, so that its addresses are not those of this file. */
  readonly isRelinked: boolean;
}

/** All debug information at or under `place`, newest first. Of the earlier builds, only the wanted ones are read. */
export function findDebugInfo(place: string, wanted: readonly string[]): Found[] {
  return filesAt(place, wanted)
    .filter((path) => isBinary(Buffer.from(headOf(path), "latin1")))
    .map((path) => ({ path, time: statSync(path).mtimeMs }))
    .sort((a, b) => b.time - a.time)
    .flatMap(({ path }) =>
      readDebugInfo(path).map(({ binary, buildId }) => {
        const { cpu, exports } = binary;
        return { path, cpu, exports, buildId, isRelinked: buildId !== binary.buildId };
      }),
    );
}

function filesAt(place: string, wanted: readonly string[]): string[] {
  if (status(place)?.isFile()) return [place];
  if (!status(place)?.isDirectory()) return [];
  return readdirSync(place, { withFileTypes: true })
    .filter(({ name }) => basename(place) !== EARLIER || wanted.some((id) => name.startsWith(id)))
    .filter((entry) => !entry.isSymbolicLink() || status(join(place, entry.name))?.isFile())
    .flatMap(({ name }) => filesAt(join(place, name), wanted));
}
