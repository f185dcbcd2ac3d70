import { BuildError } from "../system/diagnostics/diagnostic.ts";
import type { Binary, BinaryFormat, Cpu } from "./binary/binary.ts";
import { readBinaries } from "./binary/read.ts";
import { isUniversal } from "./binary/universal.ts";
import { View } from "./binary/view.ts";
import { type Blob, declaredSize, findBlobs, type Layout } from "./blobs.ts";
import type { Compression } from "./compression/payload.ts";
import { embeddedLibrary } from "./executable.ts";
import { parseFeatures, readHeader, SNAPSHOT_MAGIC, type SnapshotHeader, type SnapshotOs } from "./header.ts";

/** A Dart program, compiled ahead of time for one CPU. */
export interface Snapshot {
  /** The library that holds it. */
  readonly binary: Binary;
  /** The runtime around that library, if the file is an executable. */
  readonly runtime?: Binary;
  readonly format: BinaryFormat;
  /** What the library's own header says. `header.features` has what the compiler said. */
  readonly cpu: Cpu;
  /** From the features. Dart 2 names none for some targets. */
  readonly os?: SnapshotOs;
  readonly layout: Layout;
  readonly blobs: readonly Blob[];
  /** Of the app's data blob. */
  readonly header: SnapshotHeader;
  readonly buildId?: string;
  readonly compression?: Compression;
}

/** A library or an executable. It has several snapshots only if it is universal. */
export interface SnapshotFile {
  readonly bytes: Uint8Array;
  readonly universal: boolean;
  readonly snapshots: readonly [Snapshot, ...Snapshot[]];
}

/** Reads a file's snapshots, and refuses one that is incomplete. `findBlobs` reads those too. */
export function readSnapshotFile(bytes: Uint8Array): SnapshotFile {
  const snapshots = readBinaries(bytes).map(readSnapshot) as [Snapshot, ...Snapshot[]];
  return { bytes, universal: isUniversal(bytes), snapshots };
}

function readSnapshot(outer: Binary): Snapshot {
  const embedded = embeddedLibrary(outer);
  const binary = embedded ?? outer;
  if (binary.apple?.encrypted) {
    throw new BuildError({
      code: "binary-encrypted",
      message: "The file was encrypted by the App Store, so its snapshot cannot be read.",
      hint: "Pass the library from your own build or archive.",
    });
  }
  const found = findBlobs(binary);
  if (!found) {
    throw new BuildError({
      code: "not-a-snapshot",
      message: "The file holds no Dart snapshot: it exports none of the _kDart...Snapshot symbols.",
      hint: "Pass the App.framework, libapp.so or AOT snapshot of a release or profile build. A debug build has none.",
    });
  }
  const { layout, blobs, missing, compression } = found;
  // A deferred unit has no VM isolate of its own.
  const isUnit = blobs.length === 2 && blobs.every((blob) => blob.isolate === "app");
  if (missing.length > 0 && !isUnit) throw damaged(`it does not export ${missing.join(" or ")}`);
  const headers = blobs.filter((blob) => blob.kind === "data").map(checkedHeader);
  for (const blob of blobs) checkSize(blob, binary);
  const header = headers.at(-1) as SnapshotHeader;
  const { format, cpu, buildId } = binary;
  const { os } = parseFeatures(header.features);
  return { binary, runtime: embedded && outer, format, cpu, os, layout, blobs, header, buildId, compression };
}

function checkedHeader({ symbol, bytes }: Blob): SnapshotHeader {
  if (bytes.length === 0) {
    throw damaged(
      `it has no bytes for ${symbol}`,
      "If this is a file of debug symbols, pass the library itself.",
    );
  }
  const { magic, length, kind, hash, features } = readHeader(bytes);
  if (magic !== SNAPSHOT_MAGIC) throw damaged(`${symbol} does not start with a snapshot's magic number`);
  if (length === undefined || kind === undefined || hash === undefined || features === undefined) {
    throw damaged(`the header of ${symbol} is cut short`);
  }
  return { magic, length, kind, hash, features };
}

function checkSize({ symbol, kind, bytes }: Blob, { wordSize }: Binary): void {
  const size = declaredSize(kind, new View(bytes, symbol, wordSize));
  if (size === undefined || size > bytes.length) {
    throw damaged(`${symbol} claims more than the ${bytes.length} bytes that it has`);
  }
}

export function damaged(what: string, hint = "Build or copy the file again."): BuildError {
  return new BuildError({ code: "snapshot-damaged", message: `The snapshot is damaged: ${what}.`, hint });
}
