import type { SnapshotFile } from "../snapshot.ts";
import { writePayload } from "./payload.ts";

export interface CompressionEstimate {
  /** The data blobs of every snapshot in the file. Once compressed, they are memory that cannot be evicted. */
  readonly inflatedSize: number;
  readonly deflatedSize: number;
}

/** What the data deflates to, or already has. Needs no linker, so it leaves out the loader and page padding. */
export async function estimateCompression(file: SnapshotFile): Promise<CompressionEstimate> {
  let [inflatedSize, deflatedSize] = [0, 0];
  for (const { blobs, compression } of file.snapshots) {
    const data = Buffer.concat(blobs.filter((blob) => blob.kind === "data").map((blob) => blob.bytes));
    inflatedSize += data.length;
    deflatedSize += compression?.deflatedSize ?? (await writePayload(data)).length;
  }
  return { inflatedSize, deflatedSize };
}
