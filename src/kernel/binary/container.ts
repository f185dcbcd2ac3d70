/** The headers and indexes of a kernel file. Builds that transform nothing read them too, so this loads no schema. */

import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { BackwardReader, checkAscending } from "./bytes.ts";
import { corrupt } from "./corrupt.ts";

const MAGIC = 0x90abcdef;
export const HEADER_SIZE = 18;

/** What every version of the format starts a component with. */
export interface ComponentHeader {
  readonly formatVersion: number;
  /** Ten characters; all zeros if any SDK may load it. */
  readonly sdkHash: string;
  /** Where the component starts in the file. */
  readonly start: number;
  /** A view of the file, not a copy. */
  readonly bytes: Buffer;
}

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Whether the bytes start like a kernel file. */
export function isKernel(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && asBuffer(bytes).readUInt32BE(0) === MAGIC;
}

/** The components of a kernel file of any format version, in order. Reads nothing but their headers. */
export function splitComponents(file: Uint8Array): ComponentHeader[] {
  if (!isKernel(file)) {
    throw new BuildError({
      code: "not-kernel",
      message: "This is not a Dart kernel file: it does not start with the bytes 90 AB CD EF.",
      hint: "Pass a .dill file, such as the output of `dart-build debug`.",
    });
  }
  const whole = asBuffer(file);
  const components: ComponentHeader[] = [];
  // A component ends with its size, so the file is split from the back.
  for (let end = whole.length; end > 0; ) {
    const size = end >= 4 ? whole.readUInt32BE(end - 4) : 0;
    const start = end - size;
    if (size < HEADER_SIZE + 4 || start < 0 || whole.readUInt32BE(start) !== MAGIC) {
      throw corrupt(`no component ends at byte ${end}, so the file is cut short or has bytes added`);
    }
    const bytes = whole.subarray(start, end);
    const sdkHash = bytes.toString("latin1", 8, HEADER_SIZE);
    components.push({ formatVersion: bytes.readUInt32BE(4), sdkHash, start, bytes });
    end = start;
  }
  return components.reverse();
}

/** The format of a file's first component, or 0 if it is no kernel. A VM loads no file whose components differ in it. */
export function formatOf(file: Uint8Array): number {
  return isKernel(file) && file.length >= 8 ? asBuffer(file).readUInt32BE(4) : 0;
}

/** Where each table of a component starts. */
export type Sections = [
  sources: number,
  constants: number,
  constantIndex: number,
  names: number,
  payloads: number,
  maps: number,
  strings: number,
  end: number,
];

/** The positions that a component ends with. */
export interface ComponentIndex {
  readonly sections: Sections;
  /** The index of `main` among the names, plus one. Zero if there is none. */
  readonly main: number;
  /** Where each library starts, and then where the last one ends. */
  readonly libraryBounds: readonly number[];
}

/** Older formats have one more word in the index, after `main`. */
const FIRST_SHORT_INDEX = 127;

/** Each hot reload opens the whole program's components again. */
const indexes = new WeakMap<ComponentHeader, ComponentIndex>();

/** Works for any format whose index is laid out as in the known ones. Other indexes are refused as damaged. */
export function readIndex(header: ComponentHeader): ComponentIndex {
  const index = indexes.get(header) ?? decodeIndex(header);
  indexes.set(header, index);
  return index;
}

function decodeIndex({ bytes, formatVersion }: ComponentHeader): ComponentIndex {
  const reader = new BackwardReader(bytes, bytes.length - 4, HEADER_SIZE);
  const libraryBounds = reader.boundaries();
  if (formatVersion < FIRST_SHORT_INDEX) reader.word();
  const main = reader.word();
  const sections = reader.words(8) as Sections;
  if (sections[0] !== libraryBounds.at(-1)) throw corrupt("its tables do not start where its libraries end");
  checkAscending(sections, HEADER_SIZE, reader.at);
  return { sections, main, libraryBounds };
}
