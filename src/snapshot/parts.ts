import type { Binary, SectionKind } from "./binary/binary.ts";
import { payloadSection } from "./compression/payload.ts";
import type { Snapshot, SnapshotFile } from "./snapshot.ts";

const PART_NAMES = [
  "instructions",
  "data",
  "runtime",
  "unwind",
  "symbols",
  "debug",
  "signature",
  "headers",
  "padding",
  "other",
] as const;

export interface FilePart {
  readonly name: (typeof PART_NAMES)[number];
  readonly bytes: number;
}

interface Claim {
  readonly name: FilePart["name"];
  readonly start: number;
  readonly end: number;
}

/**
 * Where a file's bytes are. The parts add up to its size, and empty ones are left out.
 * Bytes that nothing describes are `padding` if they are zero, and otherwise `other`.
 */
export function fileParts(file: SnapshotFile): FilePart[] {
  const claims = file.snapshots.flatMap((snapshot) => claimsOf(snapshot, file));
  if (file.universal) claims.push({ name: "headers", start: 0, end: 8 + 20 * file.snapshots.length });
  const edges = new Set([0, file.bytes.length, ...claims.flatMap(({ start, end }) => [start, end])]);
  const totals = new Map<FilePart["name"], number>();
  let start = 0;
  for (const end of [...edges].sort((a, b) => a - b).slice(1)) {
    const name =
      claims.find((claim) => claim.start <= start && end <= claim.end)?.name ??
      (file.bytes.subarray(start, end).some(Boolean) ? "other" : "padding");
    totals.set(name, (totals.get(name) ?? 0) + end - start);
    start = end;
  }
  return PART_NAMES.map((name) => ({ name, bytes: totals.get(name) ?? 0 })).filter(({ bytes }) => bytes > 0);
}

/** The most specific come first, and win where two overlap. */
function claimsOf({ binary, runtime, blobs }: Snapshot, file: SnapshotFile): Claim[] {
  const claim = (name: Claim["name"], within: Binary, offset: number, size: number): Claim => {
    const start = within.bytes.byteOffset - file.bytes.byteOffset + offset;
    return { name, start, end: start + size };
  };
  const sections = (within: Binary, nameOf: (kind: SectionKind) => Claim["name"] | undefined): Claim[] =>
    within.sections.flatMap(({ kind, offset, fileSize }) => {
      const name = nameOf(kind);
      return name ? [claim(name, within, offset, fileSize)] : [];
    });
  const payload = payloadSection(binary);
  return [
    ...blobs.flatMap(({ kind, offset, bytes }) =>
      offset === undefined ? [] : [claim(kind, binary, offset, bytes.length)],
    ),
    ...(payload ? [claim("data", binary, payload.offset, payload.fileSize)] : []),
    ...sections(binary, (kind) => (kind === "code" || kind === "data" ? undefined : kind)),
    ...(runtime ? sections(runtime, (kind) => (kind === "signature" ? kind : "runtime")) : []),
  ];
}
