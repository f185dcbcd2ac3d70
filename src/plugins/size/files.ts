import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { BinarySize } from "./binary.ts";
import { type Duplicates, mergeSections, type SectionSize, type TargetSize, total } from "./report.ts";
import { Tally } from "./tally.ts";

/** A file that ships beside the binary. `path` counts from the output folder, with forward slashes. */
export interface ShippedFile {
  readonly path: string;
  readonly bytes: number;
  /** Equal for files with equal contents. */
  readonly digest?: string;
}

const ASSET = /(?:^|\/)flutter_assets\/(?:packages\/([^/]+)\/)?(.+)$/s;

/** Puts a binary and the files around it together. A package's assets count as that package's. */
export function sumUp(
  { target, zippedBytes }: Pick<TargetSize, "target" | "zippedBytes">,
  binary: BinarySize | undefined,
  files: readonly ShippedFile[],
): TargetSize {
  const tally = new Tally();
  tally.addAll(binary?.parts ?? []);
  const beside = files.map(({ path, bytes }): SectionSize => {
    const [, owner, asset] = ASSET.exec(path) ?? [];
    const name = asset === undefined ? "other files" : "assets";
    const group = (owner ? tally.child("package", `package:${owner}`) : tally).child("group", name);
    // Flutter stores an asset under its name as a URI has it.
    const { dir, base } = posix.parse(asset === undefined ? path : percentDecode(asset));
    (dir ? group.child("folder", dir) : group).child("file", base).bytes += bytes;
    return { name, bytes };
  });
  const sections = mergeSections([...(binary?.sections ?? []), ...beside]);
  const { compression, profiled = false, unusedFlags } = binary ?? {};
  return {
    target,
    bytes: total(sections),
    zippedBytes,
    sections,
    compression,
    profiled,
    parts: tally.toParts(),
    unusedFlags,
    duplicates: findDuplicates(files),
  };
}

/** The sets that waste most come first. */
function findDuplicates(files: readonly ShippedFile[]): Duplicates[] | undefined {
  const sets = new Map<string, { bytes: number; paths: string[] }>();
  for (const { path, bytes, digest } of files) {
    if (digest === undefined || bytes === 0) continue;
    if (!sets.has(digest)) sets.set(digest, { bytes, paths: [] });
    const [, asset] = path.split(/(?:^|\/)flutter_assets\//);
    sets.get(digest)?.paths.push(asset === undefined ? path : percentDecode(asset));
  }
  const waste = ({ bytes, paths }: Duplicates): number => bytes * (paths.length - 1);
  const found = [...sets.values()]
    .filter((set) => waste(set) > 0)
    .map(({ bytes, paths }) => ({ bytes, paths: paths.sort() }));
  found.sort((a, b) => waste(b) - waste(a) || (`${a.paths}` < `${b.paths}` ? -1 : 1));
  return found.length > 0 ? found : undefined;
}
