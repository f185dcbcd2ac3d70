/** The tables of ELF and Mach-O files, for a tool that edits a library. A view writes through to the file's bytes. */
export { contentsOf, sectionAt } from "./binary/binary.ts";
export {
  ELF_LAYOUTS,
  type ElfSection,
  findBuildIdNote,
  readElf,
  readElfSections,
  SHF_ALLOC,
  SHT,
} from "./binary/elf.ts";
export { LC, LoadCommands, NLIST, readMachO, readSection } from "./binary/macho.ts";
export { alignUp, asBuffer, corrupt as corruptBinary, View } from "./binary/view.ts";
export { BLOB_ALIGNMENT } from "./blobs.ts";
export { MAX_DATA_SIZE, PAYLOAD_SECTIONS, writePayload } from "./compression/payload.ts";
export { about as aboutFile } from "./load.ts";
export { damaged as damagedSnapshot } from "./snapshot.ts";
