import prettyBytes from "pretty-bytes";
import { printable } from "../../dart/load-checks/check.ts";
import { jitParts } from "../../dart/load-checks/file-kind.ts";
import { describeRuntime } from "../../dart/load-checks/runtime.ts";
import {
  fileParts,
  parseFeatures,
  readHeader,
  readSnapshotFile,
  SNAPSHOT_MAGIC,
  type Snapshot,
} from "../../snapshot/index.ts";
import { damaged } from "../../snapshot/snapshot.ts";

export interface Description {
  readonly text: string;
  readonly json: Record<string, unknown>;
}

type Row = readonly [label: string, value: string | undefined];

const FORMAT_NAMES = { elf: "ELF", macho: "Mach-O", pe: "PE" };

function table(rows: readonly Row[]): string {
  return rows.map(([label, value]) => (value ? `${label.padEnd(12)}${printable(value)}\n` : "")).join("");
}

/** Only the first of the rows has the label. */
function sizes(label: string, items: readonly { name: string; bytes: number }[]): Row[] {
  return items.map(({ name, bytes }, index) => [
    index === 0 ? label : "",
    `${prettyBytes(bytes).padStart(9)}  ${name}`,
  ]);
}

/** A library or an executable, with a part for each of its CPUs. */
export function inspectAot(bytes: Buffer): Description {
  const file = readSnapshotFile(bytes);
  const kind = file.snapshots[0].runtime ? "executable" : "aot";
  const parts = fileParts(file);
  const snapshots = file.snapshots.map(factsOf);
  const head = table([
    ["kind", `${kind === "aot" ? "AOT snapshot" : "executable"}${file.universal ? ", universal" : ""}`],
    ["size", prettyBytes(bytes.length)],
    ...sizes("", parts),
  ]);
  return {
    text: [head, ...snapshots.map((facts) => table(rowsOf(facts)))].join("\n"),
    json: { kind, bytes: bytes.length, universal: file.universal, parts, snapshots },
  };
}

function factsOf({
  binary,
  runtime,
  format,
  cpu,
  os,
  layout,
  header,
  buildId,
  compression,
  blobs,
}: Snapshot) {
  return {
    format,
    cpu,
    os,
    mode: parseFeatures(header.features).mode,
    layout,
    hash: header.hash,
    features: header.features,
    buildId: buildId ?? null,
    compression: compression ?? null,
    runtime: runtime && describeRuntime(runtime, "dartaotruntime").name,
    apple: binary.apple,
    libraries: binary.libraries,
    symbols: blobs.map(({ symbol, address, bytes }) => ({ name: symbol, address, bytes: bytes.length })),
    sections: binary.sections.map(({ name, kind, address, size, fileSize }) => ({
      name,
      kind,
      address,
      size,
      fileSize,
    })),
  };
}

function rowsOf(facts: ReturnType<typeof factsOf>): Row[] {
  const { compression, apple } = facts;
  const system = apple && [
    apple.platform,
    apple.minOS && `${apple.minOS} or later`,
    apple.signed ? "signed" : "unsigned",
  ];
  return [
    ["target", [facts.os, facts.cpu, facts.mode].filter(Boolean).join(", ")],
    ["format", FORMAT_NAMES[facts.format]],
    ["platform", system?.filter(Boolean).join(", ")],
    ["runtime", facts.runtime],
    [
      "layout",
      `${facts.layout} (Dart ${facts.layout === "two-symbol" ? "3.13 or later" : "3.12 or earlier"})`,
    ],
    ["hash", facts.hash],
    ["features", facts.features],
    ["build id", facts.buildId ?? "none"],
    [
      "compression",
      compression
        ? `data deflated from ${prettyBytes(compression.inflatedSize)} to ${prettyBytes(compression.deflatedSize)}`
        : "none",
    ],
    ["links to", facts.libraries.join(", ")],
    ...sizes("symbols", facts.symbols),
    ...sizes(
      "sections",
      facts.sections.map(({ name, size, fileSize }) => ({
        name: fileSize === 0 && size > 0 ? `${name} (zero-fill)` : name,
        bytes: size,
      })),
    ),
  ];
}

export function inspectJit(bytes: Buffer): Description {
  const blobs = jitParts(bytes);
  const { magic, hash, features } = blobs ? readHeader(blobs.data) : {};
  if (!blobs || magic !== SNAPSHOT_MAGIC || features === undefined)
    throw damaged("it is cut short, or its header is wrong");
  const { os, cpu } = parseFeatures(features);
  const parts = Object.entries(blobs).map(([name, blob]) => ({ name, bytes: blob.length }));
  const rows: Row[] = [
    ["kind", "JIT snapshot"],
    ["size", prettyBytes(bytes.length)],
    ...sizes("", parts),
    ["target", [os, cpu].filter(Boolean).join(", ")],
    ["hash", hash],
    ["features", features],
  ];
  return { text: table(rows), json: { kind: "jit", bytes: bytes.length, parts, os, cpu, hash, features } };
}

/** After its magic number and version, a module lists the item count and the offset of each section. */
const BYTECODE_SECTIONS = [
  "strings",
  "objects",
  "entry point",
  "library index",
  "libraries",
  "classes",
  "members",
  "code",
  "source positions",
  "source files",
  "line starts",
  "local variables",
  "annotations",
];

export function inspectBytecode(bytes: Buffer): Description {
  const headerSize = 8 + 8 * BYTECODE_SECTIONS.length;
  if (bytes.length < headerSize) throw damaged("the bytecode module is cut short");
  const formatVersion = bytes.readUInt32LE(4);
  const start = (index: number): number =>
    index < BYTECODE_SECTIONS.length ? bytes.readUInt32LE(12 + 8 * index) : bytes.length;
  // Another version may list other sections.
  const known = formatVersion === 1 && start(0) === headerSize ? BYTECODE_SECTIONS : [];
  const sections = known.map((name, index) => ({ name, bytes: start(index + 1) - start(index) }));
  if (sections.some((section) => section.bytes < 0)) throw damaged("the bytecode module is cut short");
  const rows: Row[] = [
    ["kind", "bytecode module, for a VM with dynamic modules"],
    ["size", prettyBytes(bytes.length)],
    ["format", String(formatVersion)],
    ...sizes(
      "sections",
      sections.filter((section) => section.bytes > 0),
    ),
  ];
  return { text: table(rows), json: { kind: "bytecode", bytes: bytes.length, formatVersion, sections } };
}
