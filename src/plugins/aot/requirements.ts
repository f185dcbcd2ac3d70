import { readFileSync } from "node:fs";
import {
  type Binary,
  parseFeatures,
  readHeader,
  readSnapshotFile,
  SNAPSHOT_MAGIC,
  type Snapshot,
} from "../../snapshot/index.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";
import type { Cpu, Os } from "../../system/host.ts";
import type { Mode } from "../../targets/target.ts";

/** What a target's runtime demands of a snapshot. */
export interface Expectation {
  readonly target: string;
  readonly os: Os;
  readonly cpu: Cpu;
  readonly mode: Mode;
  /** Undefined for an executable, whose format is the SDK's choice. */
  readonly container: "elf" | "macho" | undefined;
  readonly compressedPointers: boolean;
  readonly loader: "system" | "dart";
  readonly installName: string | undefined;
  /** What the options ask of a snapshot that was made elsewhere. */
  readonly obfuscated?: boolean;
  readonly split?: boolean;
}

const FORMAT_NAMES = { elf: "ELF", macho: "Mach-O", pe: "PE" };

/** `source` names the file in messages. */
export function checkLibrary(
  path: string,
  source: string,
  expected: Expectation,
): { buildId: string | undefined; warnings: Problem[] } {
  const [snapshot] = readSnapshotFile(readFileSync(path)).snapshots;
  const { binary, runtime, header, buildId, compression } = snapshot;
  const { container, cpu, os } = expected;
  const platform = binary.apple?.platform;
  const differences = [
    ...featureDifferences(header.features, expected),
    binary.cpu !== cpu && `it is for ${binary.cpu}, not ${cpu}`,
    container && runtime && "it is an executable, not a library",
    container &&
      binary.format !== container &&
      `it is ${FORMAT_NAMES[binary.format]}, not ${FORMAT_NAMES[container]}`,
    container === "macho" && platform && platform !== os && `it is for ${platform}, not ${os}`,
  ];
  refuse(differences, source, expected);
  if (compression && expected.loader === "dart") {
    throw new BuildError({
      code: "compress-no-initializers",
      message: `${source} is compressed, and Dart's own loader runs no initializers, so its data would never be inflated.`,
      hint: "Pass the uncompressed snapshot or, for plain Dart on Linux, use --format aot.",
    });
  }
  checkOptionsApplied(snapshot, source, expected);
  return { buildId, warnings: frameworkWarnings(binary, expected) };
}

/** Private classes of `dart:async` that every program has, and that obfuscation renames. */
const PLAIN_NAMES = ["_RootZone", "_AsyncCallbackEntry"];

function checkOptionsApplied(
  { blobs, header }: Snapshot,
  source: string,
  { obfuscated, split }: Expectation,
): void {
  const holds = (name: string): boolean =>
    blobs.some(({ kind, bytes }) => kind === "data" && Buffer.from(bytes).includes(name));
  const missing = [
    obfuscated && PLAIN_NAMES.every(holds) && "--obfuscate",
    split && header.features.split(" ").includes("no-dwarf_stack_traces_mode") && "--split-debug-info",
  ].filter(Boolean);
  if (missing.length === 0) return;
  throw new BuildError({
    code: "snapshot-options-unused",
    message: `${source} was made without ${missing.join(" and ")}, which only gen_snapshot can apply.`,
    hint: "Ask for the same in the build that makes the snapshot, and keep that build's symbols.",
  });
}

export function checkAssembly(path: string, source: string, expected: Expectation): undefined {
  const { magic, features } = readHeader(startOfData(readFileSync(path)));
  if (magic !== SNAPSHOT_MAGIC || features === undefined) {
    throw new BuildError({
      code: "not-a-snapshot",
      message: `${source} is neither a library nor the assembly that gen_snapshot writes.`,
      hint: "Pass what --until snapshot made, or the App.framework or libapp.so of a release or profile build.",
    });
  }
  refuse(featureDifferences(features, expected), source, expected);
}

function featureDifferences(features: string, expected: Expectation): (string | false)[] {
  const { os = "an unknown system", cpu = "an unknown CPU", mode = "unknown" } = parseFeatures(features);
  const compressed = features.split(" ").includes("compressed-pointers");
  return [
    os !== expected.os && `it is for ${os}, not ${expected.os}`,
    cpu !== expected.cpu && `it is for ${cpu}, not ${expected.cpu}`,
    mode !== expected.mode && `its mode is ${mode}, not ${expected.mode}`,
    compressed !== expected.compressedPointers &&
      `it ${compressed ? "has" : "lacks"} compressed pointers, unlike the runtime`,
  ];
}

function refuse(
  differences: readonly (string | false | undefined)[],
  source: string,
  { target }: Expectation,
): void {
  const found = [...new Set(differences)].filter(Boolean);
  if (found.length === 0) return;
  throw new BuildError({
    code: "snapshot-wrong-target",
    message: `${source} is not a snapshot for ${target}: ${found.join("; ")}.`,
    hint: "Each gen_snapshot compiles for one system, CPU and mode. Use the one for this target, or name the target that the snapshot is for.",
  });
}

/** Such a library loads, so it is packaged. These are what Xcode or the App Store would say much later. */
function frameworkWarnings({ apple, name }: Binary, { installName, os }: Expectation): Problem[] {
  const hint = "Make the snapshot with --until snapshot, which passes Flutter's flags.";
  const warnings: Problem[] = [];
  if (installName !== undefined && name !== installName) {
    const message = `The library's install name is ${name}, not ${installName}, so an app that links it will not find it.`;
    warnings.push({ code: "framework-install-name", message, hint });
  }
  if (os === "ios" && !apple?.encryptable) {
    const message = "The library has no LC_ENCRYPTION_INFO_64 command, so the App Store will reject it.";
    warnings.push({ code: "framework-not-encryptable", message, hint });
  }
  return warnings;
}

const DATA_LABELS = ["_kDartSnapshotData:", "_kDartVmSnapshotData:"];
/** Enough lines for a snapshot's header, at four bytes a line. */
const HEADER_TEXT_SIZE = 16 * 1024;

/** The first bytes of the data, which gen_snapshot spells as one hexadecimal word a line. */
function startOfData(assembly: Buffer): Uint8Array {
  const at = DATA_LABELS.map((label) => assembly.indexOf(label)).find((index) => index >= 0);
  if (at === undefined) return new Uint8Array();
  const words = assembly
    .toString("latin1", at, at + HEADER_TEXT_SIZE)
    .matchAll(/^\s*\.(\w+)\s+0x([0-9a-f]+)\s*$/gim);
  return Buffer.concat(
    [...words].map(([, directive = "", digits = ""]) =>
      Buffer.from(digits.padStart(/quad|8byte/.test(directive) ? 16 : 8, "0"), "hex").reverse(),
    ),
  );
}
