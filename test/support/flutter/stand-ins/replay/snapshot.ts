import { readFileSync } from "node:fs";
import { type Layout, readSnapshotFile } from "../../../../../src/snapshot/index.ts";

export interface Replay {
  /** A Sass snapshot for the same CPU, whose name for its OS is no shorter than `os`. */
  source: string;
  os: "android" | "ios" | "linux" | "macos" | "windows";
  cpu: "arm" | "arm64" | "x64";
  mode: "profile" | "release";
  layout: Layout;
}

export interface ReplayedBlob {
  symbol: string;
  kind: "data" | "instructions";
  bytes: Buffer;
}

const KIND_AT = 12;
const FEATURES_AT = 52;

/** Sass's library and its blobs, with the features that Flutter's gen_snapshot for this target would write. */
export function replayed({ source, os, cpu, mode, layout }: Replay, dwarfStackTraces: boolean) {
  const file = readFileSync(source);
  const [{ blobs, header, format, os: sassOs }] = readSnapshotFile(file).snapshots;
  const [data, text] = blobs.map(({ offset = 0, bytes }) => file.subarray(offset, offset + bytes.length));

  const replacements: Record<string, string | false> = {
    [sassOs as string]: os,
    product: mode === "profile" && "release",
    "no-compressed-pointers": os === "android" && cpu !== "arm" && "compressed-pointers",
    "no-dwarf_stack_traces": dwarfStackTraces && "dwarf_stack_traces",
  };
  const features = header.features.replace(/\S+/g, (word) => replacements[word] || word);
  data.write(features.padEnd(header.features.length, "\0"), FEATURES_AT, header.features.length, "latin1");

  const pair = (prefix: string, suffix: string, first: Buffer, second: Buffer): ReplayedBlob[] => [
    { symbol: `_kDart${prefix}SnapshotData`, kind: "data", bytes: first },
    { symbol: `_kDart${prefix}Snapshot${suffix}`, kind: "instructions", bytes: second },
  ];
  if (layout === "two-symbol") return { file, format, blobs: pair("", "Text", data, text) };

  data.writeUInt32LE(3, KIND_AT);
  const vm = emptyIsolate(data, text, FEATURES_AT + features.length + 1);
  return {
    file,
    format,
    blobs: [...pair("Vm", "Instructions", ...vm), ...pair("Isolate", "Instructions", data, text)],
  };
}

/** Sass's Dart has no VM isolate, so the older layout gets one with the same headers and no objects. */
function emptyIsolate(data: Buffer, text: Buffer, headerSize: number): [Buffer, Buffer] {
  const imageAt = Math.ceil(headerSize / 64) * 64;
  const vmData = Buffer.concat([data.subarray(0, headerSize)], imageAt + 64);
  vmData.writeBigUInt64LE(BigInt(headerSize - 4), 4);
  vmData.writeUInt32LE(64, imageAt);
  const vmText = Buffer.from(text.subarray(0, 128));
  vmText.writeUInt32LE(vmText.length, 0);
  return [vmData, vmText];
}
