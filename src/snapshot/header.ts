import type { Cpu } from "./binary/binary.ts";
import { asBuffer } from "./binary/view.ts";

export const SNAPSHOT_MAGIC = 0xdcdcf5f5;

/** Operating systems, as a snapshot's features spell them. */
export type SnapshotOs = "android" | "fuchsia" | "ios" | "linux" | "macos" | "windows";

/** The start of a data blob, as the VM reads it. */
export interface SnapshotHeader {
  readonly magic: number;
  /** Of the header and the clustered objects, with the magic number. */
  readonly length: number;
  /** AOT is 3 with four symbols (to Dart 3.12), and 2 with two. */
  readonly kind: number;
  /** The same for every target of one Dart revision. */
  readonly hash: string;
  /** Words that the VM must agree with, such as `product ... arm64 ios no-compressed-pointers`. */
  readonly features: string;
}

const HASH_AT = 20;
const FEATURES_AT = 52;
const OSES: readonly SnapshotOs[] = ["android", "fuchsia", "ios", "linux", "macos", "windows"];
const CPUS: readonly Cpu[] = ["arm", "arm64", "ia32", "x64", "riscv32", "riscv64"];

/** Never throws or judges: a field is absent if the blob ends first, or, for `features`, has no NUL. */
export function readHeader(blob: Uint8Array): Partial<SnapshotHeader> {
  const bytes = asBuffer(blob);
  const featuresEnd = bytes.indexOf(0, FEATURES_AT);
  return {
    magic: bytes.length >= 4 ? bytes.readUInt32LE(0) : undefined,
    length: bytes.length >= 12 ? Number(bytes.readBigInt64LE(4)) + 4 : undefined,
    kind: bytes.length >= HASH_AT ? Number(bytes.readBigInt64LE(12)) : undefined,
    hash: bytes.length >= FEATURES_AT ? bytes.toString("latin1", HASH_AT, FEATURES_AT) : undefined,
    features: featuresEnd < 0 ? undefined : bytes.toString("latin1", FEATURES_AT, featuresEnd),
  };
}

/** What a features string says that the code was compiled for. */
export function parseFeatures(features: string): {
  mode?: "release" | "profile" | "debug";
  cpu?: Cpu;
  os?: SnapshotOs;
} {
  const words = features.split(" ");
  // The VM's "release" is what Flutter calls profile.
  const modes = new Map([
    ["product", "release"],
    ["release", "profile"],
    ["debug", "debug"],
  ] as const);
  return {
    mode: [...modes].find(([word]) => word === words[0])?.[1],
    // Dart 2 adds the ABI: `x64-sysv`, `arm-eabi`.
    cpu: CPUS.find((cpu) => words.some((word) => word === cpu || word.startsWith(`${cpu}-`))),
    os: OSES.find((os) => words.includes(os)),
  };
}
