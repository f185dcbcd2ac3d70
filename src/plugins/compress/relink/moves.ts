import {
  asBuffer,
  type Binary,
  type Blob,
  contentsOf,
  readSnapshotFile,
  type View,
} from "../../../snapshot/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { imageFields, type Loaded, type Plan } from "./plan.ts";
import { moveArmIndex, moveCompactUnwind, moveEhFrame, moveEhFrameIndex } from "./unwind.ts";

/** What the assembler and linker are given. */
export interface Recipe {
  /** By name. `snapshot.s` includes the blobs among them. */
  readonly files: Readonly<Record<string, string | Uint8Array>>;
  readonly linkerArgs: readonly string[];
  /** Makes the finished library from the linker's output, which it may edit. */
  finish(linked: Uint8Array): Uint8Array;
}

/** How far each carried section of the input has moved. */
export type Moves = ReadonlyMap<Loaded, number>;

/** The three names that resources/compress/loader.c expects. */
export const LOADER = {
  payload: "dart_build_payload",
  data: "dart_build_data",
  capacity: "dart_build_capacity",
};

/** The lines that define each exported blob as an offset from `base`, which stands for the address `from`. */
export function blobSymbols(plan: Plan, kind: Blob["kind"], base: string, from: number): string[] {
  return plan.snapshot.blobs
    .filter((blob) => blob.kind === kind)
    .flatMap(({ symbol, address }) => [`.globl ${symbol}`, `.set ${symbol}, ${base} + ${address - from}`]);
}

/** A section's bytes, or the zeros that it stands for. */
export function bytesOf({ snapshot }: Plan, section: Loaded): Uint8Array {
  return section.fileSize > 0 ? contentsOf(snapshot.binary, section).bytes : new Uint8Array(section.size);
}

/** The linker did something other than what it was asked. */
export function mislinked(what: string): BuildError {
  return new BuildError({
    code: "compress-mislinked",
    message: `The linker's output cannot be used: ${what}.`,
    hint: "The input is unchanged. Report this with the linker's version; `dart-build doctor` names the linker.",
  });
}

export function sectionNamed(binary: Binary, name: string): Loaded {
  const section = binary.sections.find((each) => each.name === name);
  if (section?.address === undefined) throw mislinked(`it has no section ${name}`);
  return section as Loaded;
}

/** How far the blobs of one kind are from where they were. */
export function moveOf(plan: Plan, linked: Binary, kind: Blob["kind"]): number {
  const blob = plan.snapshot.blobs.find((each) => each.kind === kind);
  const exported = linked.exports.find(({ name }) => name === blob?.symbol);
  if (!blob || !exported) throw mislinked(`it does not export the ${kind}`);
  return exported.address - blob.address;
}

/** Where the linker put everything that was carried over. Sections keep their names, except for `bssName`. */
export function findMoves(plan: Plan, linked: Binary, bssName: string): Moves {
  const named = [...plan.unwind, ...(plan.note ? [plan.note] : [])];
  return new Map([
    [plan.code, moveOf(plan, linked, "instructions")],
    [plan.data.section, moveOf(plan, linked, "data")],
    [plan.bss, sectionNamed(linked, bssName).address - plan.bss.address],
    ...named.map(
      (section) => [section, sectionNamed(linked, section.name).address - section.address] as const,
    ),
  ]);
}

/** Corrects, in `linked`, the distances that the code and the unwind tables hold. */
export function applyMoves(
  plan: Plan,
  linked: Binary,
  moves: Moves,
  buildIdAddress: number | undefined,
): void {
  const moved = (section: Loaded | undefined): number => (section && moves.get(section)) ?? 0;
  const codeMove = moved(plan.code);
  const code = sectionNamed(linked, linked.format === "elf" ? ".text" : "__TEXT,__text");
  for (const { kind, address, bytes, symbol } of plan.snapshot.blobs) {
    if (kind !== "instructions") continue;
    const image = contentsOf(linked, code).part(address + codeMove - code.address, bytes.length, symbol);
    if (!image.bytes.equals(bytes)) throw mislinked(`it changed ${symbol}`);
    const { bssOffset, ownAddress, buildIdOffset } = imageFields(image);
    image.setWord(bssOffset, image.signedWord(bssOffset) + moved(plan.bss) - codeMove);
    // These two are zero in a snapshot that was assembled, and the VM then asks the system.
    if (image.word(ownAddress) !== 0) image.setWord(ownAddress, address + codeMove);
    if (image.word(buildIdOffset) !== 0) {
      image.setWord(buildIdOffset, buildIdAddress === undefined ? 0 : buildIdAddress - address - codeMove);
    }
  }
  const frames = plan.unwind.find(({ name }) => name.endsWith("eh_frame"));
  for (const section of plan.unwind) {
    const table: View = contentsOf(linked, sectionNamed(linked, section.name));
    if (section === frames) moveEhFrame(table, codeMove - moved(frames));
    else if (linked.format === "macho") moveCompactUnwind(table, codeMove);
    else if (section.name === ".ARM.exidx") moveArmIndex(table, codeMove - moved(section));
    else moveEhFrameIndex(table, codeMove - moved(section), moved(frames) - moved(section));
  }
}

/** Reads the finished library back, as a last guard against a linker that this was never run with. */
export function checkRelinked(plan: Plan, library: Uint8Array): void {
  const [{ blobs, binary }] = readSnapshotFile(library).snapshots;
  for (const [index, { symbol, kind, bytes }] of plan.snapshot.blobs.entries()) {
    const copy = blobs[index];
    if (copy?.symbol !== symbol) throw mislinked(`it does not export ${symbol}`);
    if (kind === "data" && !asBuffer(copy.bytes).equals(bytes)) throw mislinked(`it changed ${symbol}`);
  }
  const first = Math.min(...blobs.filter((blob) => blob.kind === "data").map((blob) => blob.address));
  if (first % binary.pageSize !== 0) throw mislinked("its data does not start on a page");
}
