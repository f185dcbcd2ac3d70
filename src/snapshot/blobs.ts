import { type Binary, contentsOf, type ExportedSymbol, sectionAt } from "./binary/binary.ts";
import { alignUp, View } from "./binary/view.ts";
import { type Compression, readPayload } from "./compression/payload.ts";
import { readHeader } from "./header.ts";

/** Dart 3.13 removed the VM isolate, and two of the four symbols with it. */
export type Layout = "four-symbol" | "two-symbol";

/** The bytes behind one of the symbols that the VM looks up. */
export interface Blob {
  readonly symbol: string;
  readonly isolate: "vm" | "app";
  readonly kind: "data" | "instructions";
  readonly address: number;
  /** Where it is in `Binary.bytes`. Absent if it is compressed, or the file has no bytes at its address. */
  readonly offset?: number;
  /** What the VM sees: inflated if the library is compressed, and otherwise a view of the file. */
  readonly bytes: Uint8Array;
}

export interface Blobs {
  readonly layout: Layout;
  readonly blobs: readonly Blob[];
  /** The symbols of this layout that the library does not export. */
  readonly missing: readonly string[];
  readonly compression?: Compression;
}

type Role = Pick<Blob, "symbol" | "isolate" | "kind">;

const ROLES: Record<Layout, readonly Role[]> = {
  "four-symbol": [
    { symbol: "_kDartVmSnapshotData", isolate: "vm", kind: "data" },
    { symbol: "_kDartVmSnapshotInstructions", isolate: "vm", kind: "instructions" },
    { symbol: "_kDartIsolateSnapshotData", isolate: "app", kind: "data" },
    { symbol: "_kDartIsolateSnapshotInstructions", isolate: "app", kind: "instructions" },
  ],
  "two-symbol": [
    { symbol: "_kDartSnapshotData", isolate: "app", kind: "data" },
    { symbol: "_kDartSnapshotText", isolate: "app", kind: "instructions" },
  ],
};

/** The VM wants every blob, and the read-only image inside a data blob, on such a boundary. */
export const BLOB_ALIGNMENT = 64;

/** The blobs that a binary exports, whatever state they are in. `undefined` if it exports none. */
export function findBlobs(binary: Binary): Blobs | undefined {
  for (const layout of ["four-symbol", "two-symbol"] as const) {
    const missing: string[] = [];
    const found = ROLES[layout].flatMap((role) => {
      const exported = binary.exports.find(({ name }) => name === role.symbol);
      if (!exported) missing.push(role.symbol);
      return exported ? [{ role, exported }] : [];
    });
    if (found.length === 0) continue;

    const payload = readPayload(binary);
    const data = found.filter(({ role }) => role.kind === "data");
    const inflatedAt = Math.min(...data.map(({ exported }) => exported.address));
    const blobs = found.map(({ role, exported }): Blob => {
      const { address } = exported;
      const { offset, bytes } =
        payload && role.kind === "data"
          ? { offset: undefined, bytes: payload.data.subarray(address - inflatedAt) }
          : restOfSection(binary, address);
      const next = Math.min(...found.map((other) => other.exported.address).filter((at) => at > address));
      const room = new View(bytes.subarray(0, next - address), role.symbol, binary.wordSize);
      return { ...role, address, offset, bytes: room.bytes.subarray(0, sizeOf(role, exported, room)) };
    });
    return { layout, blobs, missing, compression: payload?.compression };
  }
  return undefined;
}

/** The size that a blob gives itself. `undefined` if the field that holds it lies outside the blob. */
export function declaredSize(kind: Blob["kind"], blob: View): number | undefined {
  const imageAt = kind === "data" ? alignUp(readHeader(blob.bytes).length ?? -1, BLOB_ALIGNMENT) : 0;
  if (kind === "data" && imageAt <= 0) return undefined;
  return imageAt + blob.wordSize <= blob.size ? imageAt + blob.word(imageAt) : undefined;
}

/** Mach-O symbols have no size. Where a damaged blob has none either, it runs up to whatever follows it. */
function sizeOf({ kind }: Role, exported: ExportedSymbol, room: View): number {
  if (exported.size) return exported.size;
  const declared = declaredSize(kind, room);
  // Less than a page may be cut off as padding. More means that the size is false.
  return declared !== undefined && room.size - declared < 0x10000 && declared > 0 ? declared : room.size;
}

function restOfSection(binary: Binary, address: number): { offset?: number; bytes: Uint8Array } {
  const section = sectionAt(binary, address);
  if (section?.address === undefined || section.fileSize === 0) return { bytes: new Uint8Array() };
  const start = address - section.address;
  return { offset: section.offset + start, bytes: contentsOf(binary, section).bytes.subarray(start) };
}
