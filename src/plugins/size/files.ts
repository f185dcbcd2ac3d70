import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { BinarySize } from "./binary.ts";
import { mergeSections, type SectionSize, type TargetSize, total } from "./report.ts";
import { Tally } from "./tally.ts";

/** A file that ships beside the binary. `path` counts from the output folder, with forward slashes. */
export interface ShippedFile {
  readonly path: string;
  readonly bytes: number;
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
  const { compression, profiled = false } = binary ?? {};
  return {
    target,
    bytes: total(sections),
    zippedBytes,
    sections,
    compression,
    profiled,
    parts: tally.toParts(),
  };
}
