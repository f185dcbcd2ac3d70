import type { CompressionChoice, CompressionSize, TargetSize } from "./report.ts";
import { showShare, showSize } from "./wording.ts";

/** A target's size with one kind of compression, or with none. */
export interface Variant {
  readonly kind: CompressionChoice["kind"] | "none";
  readonly bytes: number;
  readonly zippedBytes: number;
  readonly dataBytes: number;
  readonly startupMs?: number;
  /** The others are estimates. */
  readonly isBuilt: boolean;
}

/** The uncompressed variant comes first. Empty if the target cannot be compressed. */
export function variantsOf({ bytes, zippedBytes, compression }: TargetSize): Variant[] {
  if (!compression || compression.refused) return [];
  const { applied, inflatedBytes, deflatedBytes, kind: used = "fast" } = compression;
  const { choices = [{ kind: "fast", bytes: deflatedBytes }], zippedBytes: zippedData = deflatedBytes } =
    compression;
  // Compressed data takes as much in a zip as outside it.
  const rest = bytes - (applied ? deflatedBytes : inflatedBytes);
  const zippedRest = zippedBytes - (applied ? deflatedBytes : zippedData);
  return [
    {
      kind: "none",
      bytes: rest + inflatedBytes,
      zippedBytes: zippedRest + zippedData,
      dataBytes: inflatedBytes,
      isBuilt: !applied,
    },
    ...choices.map(({ kind, bytes: dataBytes, startupMs }) => ({
      kind,
      bytes: rest + dataBytes,
      zippedBytes: zippedRest + dataBytes,
      dataBytes,
      startupMs,
      isBuilt: applied && kind === used,
    })),
  ];
}

export function memoryCost({ applied, unevictableBytes }: CompressionSize): string {
  return `${showSize(unevictableBytes)} of data ${applied ? "stays" : "would stay"} in memory, which the system cannot evict.`;
}

export function compressionCost(compression: CompressionSize, { startupMs }: Variant): string {
  const startup =
    startupMs === undefined
      ? ""
      : `Decoding takes about ${startupMs} ms at start-up on a server, and longer on a phone. `;
  return startup + memoryCost(compression);
}

/** What the compression that was applied gains and costs. */
export function appliedCompression(size: TargetSize): string | undefined {
  const [plain, ...others] = variantsOf(size);
  const built = others.find(({ isBuilt }) => isBuilt);
  if (!plain || !built || !size.compression) return undefined;
  const [saved, zipped] = [plain.bytes - built.bytes, Math.max(0, plain.zippedBytes - built.zippedBytes)];
  return (
    `Compression saves about ${showSize(saved)} (${showShare(saved, plain.bytes)}) on disk, and ${showSize(zipped)} zipped. ` +
    compressionCost(size.compression, built)
  );
}
