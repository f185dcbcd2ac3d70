import { readFileSync } from "node:fs";
import type { Symbols } from "../../core/artifacts.ts";
import { estimateCompression, fileParts, type Snapshot, type SnapshotFile } from "../../snapshot/index.ts";
import type { HashedFile } from "../../system/digest.ts";
import { attribute, longStrings, profiledBytes, removableBytes } from "./profile/attribute.ts";
import { readObjectGraph, unreadable } from "./profile/graph.ts";
import { Names } from "./profile/names.ts";
import {
  type CompressionSize,
  type Part,
  type SectionSize,
  type TargetSize,
  total,
  type UnusedFlag,
} from "./report.ts";
import { Tally } from "./tally.ts";

/** gen_snapshot's account of the snapshot for one CPU. */
export interface Profile extends Required<Pick<Symbols, "sizeProfile">>, Pick<Symbols, "obfuscationMap"> {
  readonly cpu: string;
  readonly project: string;
  /** From before tree shaking. */
  readonly kernel?: HashedFile;
  /** Whether splitting off the debug information also strips the library. */
  readonly strips?: boolean;
}

export type BinarySize = Pick<TargetSize, "sections" | "compression" | "profiled" | "parts" | "unusedFlags">;

const isSnapshotSection = ({ name }: SectionSize): boolean => name === "instructions" || name === "data";

/** Divides a library or an executable by section and, given a profile, by package. */
export async function measureBinary(file: SnapshotFile, profile?: Profile): Promise<BinarySize> {
  const sections = fileParts(file);
  const tally = new Tally();
  for (const { name, bytes } of sections)
    if (!profile || !isSnapshotSection({ name, bytes })) tally.child("section", name).bytes = bytes;
  const divided = profile && (await divideSnapshot(file, total(sections.filter(isSnapshotSection)), profile));
  tally.addAll(divided?.parts ?? []);
  const stripped = profile?.strips
    ? total(sections.filter(({ name }) => name === "debug" || name === "symbols"))
    : 0;
  const unusedFlags: UnusedFlag[] = [];
  if (/\bno-dwarf_stack_traces/.test(file.snapshots[0].header.features))
    unusedFlags.push({ flag: "--split-debug-info", bytes: divided && divided.positions + stripped });
  if (divided && !profile.obfuscationMap)
    unusedFlags.push({ flag: "--obfuscate", bytes: divided.names + stripped });
  const compression = await compressionOf(file);
  return { sections, compression, profiled: profile !== undefined, parts: tally.toParts(), unusedFlags };
}

interface Division {
  /** They add up to the instructions and data of every slice. */
  readonly parts: readonly Part[];
  /** What source positions, and the length of names, take in the file. */
  readonly positions: number;
  readonly names: number;
}

async function divideSnapshot(file: SnapshotFile, bytes: number, profile: Profile): Promise<Division> {
  const snapshot = file.snapshots.find(({ cpu }) => cpu === profile.cpu) ?? file.snapshots[0];
  const stored = storedBytes(snapshot, file);
  const graph = readObjectGraph(profile.sizeProfile);
  const { instructions, data } = profiledBytes(graph);
  const inflated = snapshot.compression?.inflatedSize ?? stored.data;
  if (instructions > stored.instructions || data > inflated)
    throw unreadable("it describes more bytes than the library has, so it is of another build");

  const map = profile.obfuscationMap && JSON.parse(readFileSync(profile.obfuscationMap.path, "utf8"));
  const texts = longStrings(graph);
  const origins =
    profile.kernel && texts.size > 0
      ? (await import("./profile/literals.ts")).findOrigins(texts, profile.kernel)
      : new Map();
  const dataRatio = stored.data / inflated;
  const tally = new Tally();
  attribute(graph, tally, {
    origins,
    names: new Names(map),
    project: profile.project,
    dataRatio,
  });
  const parts = tally.toParts();
  const own = stored.instructions + stored.data;
  const { positions, names } = removableBytes(graph);
  return {
    parts: [
      ...parts,
      { kind: "section", name: "(unattributed)", bytes: own - total(parts) },
      { kind: "section", name: "(other CPUs)", bytes: bytes - own },
    ],
    positions: Math.round(positions * dataRatio),
    names: Math.round(names * dataRatio),
  };
}

function storedBytes(snapshot: Snapshot, { bytes }: SnapshotFile): { instructions: number; data: number } {
  const parts = fileParts({ bytes, universal: false, snapshots: [snapshot] });
  const of = (name: string): number => parts.find((part) => part.name === name)?.bytes ?? 0;
  return { instructions: of("instructions"), data: of("data") };
}

async function compressionOf(file: SnapshotFile): Promise<CompressionSize> {
  const { inflatedSize, deflatedSize, zippedSize, choices } = await estimateCompression(file);
  const dataOf = ({ blobs }: Snapshot): number =>
    blobs.reduce((sum, { kind, bytes }) => sum + (kind === "data" ? bytes.length : 0), 0);
  return {
    applied: file.snapshots.every(({ compression }) => compression),
    inflatedBytes: inflatedSize,
    deflatedBytes: deflatedSize,
    unevictableBytes: Math.max(...file.snapshots.map(dataOf)),
    kind: file.snapshots[0].compression?.kind,
    zippedBytes: zippedSize,
    choices: choices.map(({ kind, size, startupMs }) => ({ kind, bytes: size, startupMs })),
    refused: file.snapshots[0].os === "windows" || undefined,
  };
}
