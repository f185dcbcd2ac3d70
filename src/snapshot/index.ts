/** `dart-build/snapshot`: reads the libraries and executables that Dart's AOT compiler makes. */
export type {
  AppleDetails,
  Binary,
  BinaryFormat,
  Cpu,
  ExportedSymbol,
  Section,
  SectionKind,
} from "./binary/binary.ts";
export { isBinary, readBinaries } from "./binary/read.ts";
export { joinUniversal } from "./binary/universal.ts";
export { type Blob, type Blobs, findBlobs, type Layout } from "./blobs.ts";
export { type CompressionEstimate, estimateCompression, estimateStartupMs } from "./compression/estimate.ts";
export type { Compression, CompressionKind } from "./compression/payload.ts";
export * from "./editing.ts";
export { embeddedLibrary } from "./executable.ts";
export { parseFeatures, readHeader, SNAPSHOT_MAGIC, type SnapshotHeader, type SnapshotOs } from "./header.ts";
export { binaryPath, loadSnapshotFile } from "./load.ts";
export { type FilePart, fileParts } from "./parts.ts";
export { readSnapshotFile, type Snapshot, type SnapshotFile } from "./snapshot.ts";
