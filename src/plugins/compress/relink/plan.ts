import {
  alignUp,
  type Binary,
  BLOB_ALIGNMENT,
  type Blob,
  contentsOf,
  damagedSnapshot,
  MAX_DATA_SIZE,
  type Section,
  type Snapshot,
  sectionAt,
  View,
} from "../../../snapshot/index.ts";
import { cannotRelink, checkOnlySnapshot } from "./refusals.ts";

/** A section of the input, with its address known. */
export interface Loaded extends Section {
  readonly address: number;
}

/**
 * What a relink carries from one library to the next. The code keeps its address, and the library its
 * build id, so that every symbol file made from the input also fits the output.
 */
export interface Plan {
  readonly snapshot: Snapshot;
  readonly code: Loaded;
  /** The few words that the VM writes for each instructions blob. */
  readonly bss: Loaded;
  /** From the first data blob to the end of the last. */
  readonly data: { readonly address: number; readonly bytes: Uint8Array; readonly section: Loaded };
  /** The memory set aside for the data. It owns whole pages, because the loader maps over it. */
  readonly capacity: number;
  readonly unwind: readonly Loaded[];
  /** ELF only. */
  readonly note?: Loaded;
}

/** The largest page of any system that loads each format. */
export const LARGEST_PAGE = { elf: 0x10000, macho: 0x4000 };

const MAX_BSS_SIZE = 4096;
const MOVABLE_UNWIND = [
  ".eh_frame",
  ".eh_frame_hdr",
  ".ARM.exidx",
  "__TEXT,__eh_frame",
  "__TEXT,__unwind_info",
];

/** The words at the start of an instructions blob that depend on where things are. */
export function imageFields(image: View): Record<"bssOffset" | "ownAddress" | "buildIdOffset", number> {
  const word = image.wordSize;
  const object = image.word(word);
  return { bssOffset: object + 2 * word, ownAddress: object + 3 * word, buildIdOffset: object + 4 * word };
}

export function planRelink(snapshot: Snapshot): Plan {
  checkOnlySnapshot(snapshot);
  const { binary, blobs } = snapshot;
  const misaligned = blobs.find((blob) => blob.address % BLOB_ALIGNMENT !== 0);
  if (misaligned) throw damagedSnapshot(`${misaligned.symbol} is not aligned to ${BLOB_ALIGNMENT} bytes`);
  const images = blobs.filter((blob) => blob.kind === "instructions");
  const code = soleSection(
    binary,
    "instructions",
    images.map((blob) => blob.address),
  );
  const bss = soleSection(
    binary,
    "writable words",
    images.map((blob) => bssAddress(blob, binary)),
  );
  const data = dataSpan(snapshot);
  if (code.kind !== "code" || bss.size > MAX_BSS_SIZE || new Set([code, bss, data.section]).size < 3) {
    throw cannotRelink("its sections are not laid out as a snapshot's are");
  }
  // The output is padded up to the code's address, which a corrupt header could make enormous.
  if (code.address > binary.bytes.length + 4 * LARGEST_PAGE.elf) {
    throw cannotRelink("it is not linked at address zero");
  }
  const format = binary.format === "elf" ? "elf" : "macho";
  if (binary.pageSize > LARGEST_PAGE[format] || !Number.isInteger(Math.log2(binary.pageSize))) {
    throw cannotRelink(`its segments are aligned to ${binary.pageSize} bytes`);
  }
  const loaded = binary.sections.filter((section): section is Loaded => section.address !== undefined);
  const unwind = loaded.filter(({ kind, fileSize }) => kind === "unwind" && fileSize > 0);
  const names = unwind.map(({ name }) => name);
  const stuck = names.find((name, index) => !MOVABLE_UNWIND.includes(name) || names.indexOf(name) < index);
  if (stuck) throw cannotRelink(`its unwind information (${stuck}) cannot be moved`);
  const note = loaded.find(({ name }) => name === ".note.gnu.build-id");
  return {
    snapshot,
    code,
    bss,
    data,
    capacity: alignUp(data.bytes.length, LARGEST_PAGE[format]),
    unwind,
    note,
  };
}

function bssAddress({ address, bytes, symbol }: Blob, { wordSize }: Binary): number {
  const image = new View(bytes, symbol, wordSize);
  return address + image.signedWord(imageFields(image).bssOffset);
}

function dataSpan({ binary, blobs }: Snapshot): Plan["data"] {
  const data = blobs.filter((blob) => blob.kind === "data");
  const section = soleSection(
    binary,
    "data blobs",
    data.map((blob) => blob.address),
  );
  const address = Math.min(...data.map((blob) => blob.address));
  const size = Math.max(...data.map((blob) => blob.address + blob.bytes.length)) - address;
  if (size > MAX_DATA_SIZE) throw cannotRelink("it has more than 1 GB of data");
  const { bytes } = contentsOf(binary, section).part(address - section.address, size, "the data");
  return { address, bytes, section };
}

function soleSection(binary: Binary, what: string, addresses: readonly number[]): Loaded {
  const [section, ...others] = new Set(addresses.map((address) => sectionAt(binary, address)));
  if (!section || others.length > 0) throw cannotRelink(`its ${what} are not in one section`);
  return section as Loaded;
}
