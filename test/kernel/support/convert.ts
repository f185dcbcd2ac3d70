import { codecFor } from "../../../src/kernel/binary/codec.ts";
import { writeComponent } from "../../../src/kernel/binary/write-component.ts";
import { type Library, type Program, readProgram } from "../../../src/kernel/index.ts";
import { fileUri } from "../../../src/kernel/schema/fields.ts";
import { formats, newestFormat } from "../../../src/kernel/schema/formats.ts";
import { derived } from "../../../src/kernel/schema/layout.ts";

/** A format that no SDK writes yet. */
export const NEWER = newestFormat.version + 9;

const partFiles = new WeakMap<object, string>();

/** The file of each part, as far as it follows from the part's URI. */
function findPartFiles({ parts, fileUri: own, slot }: Library) {
  const files = slot.storedFileUris();
  for (const part of parts) partFiles.set(part, files.find((file) => file.endsWith(`/${part.uri}`)) ?? own);
}

/** As the library has them, but a part gets a file even though none was read. */
const writers = new Map(
  [...formats].map(([version, format]) => {
    const LibraryPart = { last: { fileUri: derived(fileUri, (part) => partFiles.get(part)) } };
    return [version, version < 141 ? format : { ...format, layouts: { ...format.layouts, LibraryPart } }];
  }),
);

/**
 * The same program in another format. No compiler of format 138 or later can be had, so this makes their files.
 * An unknown format gets the newest layout. `edit` may change any node, even of the platform.
 */
export function convert(bytes: Uint8Array, version: number, edit?: (program: Program) => void) {
  const program = readProgram(bytes, { tryNewerFormat: true });
  // All is decoded before the codec changes. Constants have one layout in every format, and are copied.
  for (const library of program.components.flatMap(({ libraries }) => libraries)) {
    library.visit({});
    findPartFiles(library);
  }
  edit?.(program);
  const parts = program.contents.parts.map(({ component, libraries }) => {
    const slots = libraries.map(({ slot }) => slot);
    Object.assign(component, { codec: codecFor(writers.get(version) ?? writers.get(newestFormat.version)) });
    const written = writeComponent(component, slots, new Set(slots), false);
    written.writeUInt32BE(version, 4);
    return written;
  });
  return Buffer.concat(parts);
}
