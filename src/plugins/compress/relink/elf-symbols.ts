import {
  alignUp,
  type Binary,
  corruptBinary,
  ELF_LAYOUTS,
  type ElfSection,
  readElfSections,
  SHF_ALLOC,
  SHT,
  View,
} from "../../../snapshot/index.ts";
import type { Moves } from "./moves.ts";
import type { Plan } from "./plan.ts";

const SHN_LORESERVE = 0xff00;

interface Unloaded {
  readonly name: string;
  readonly header: View;
  readonly bytes: Uint8Array;
}

/**
 * Appends the input's symbol table and DWARF to the relinked library. The code has not moved, so the DWARF
 * is copied as it is, and Android's build can still split off the symbols that the Play Console wants.
 */
export function carryElfSymbols(plan: Plan, linked: Binary, moves: Moves): Uint8Array {
  const { wordSize } = linked;
  const layout = ELF_LAYOUTS[wordSize];
  const input = new View(plan.snapshot.binary.bytes, "the file", wordSize);
  const file = new View(linked.bytes, "the file", wordSize);
  const [before, after] = [readElfSections(input), readElfSections(file)];
  const copy = ({ name, header, contents }: ElfSection): Unloaded => ({
    name,
    header: new View(Buffer.from(header.bytes), name, wordSize),
    bytes: contents.bytes,
  });

  // Linkers list the loaded sections first, so dropping the others renumbers nothing.
  const loaded = after.filter(({ flags }, index) => index === 0 || flags & SHF_ALLOC);
  const unloaded = before.filter(({ name }) => /^\.(z?debug_|gnu_debug)/.test(name)).map(copy);
  const symbols = before.find(({ type }) => type === SHT.SYMTAB);
  const strings = symbols && before[symbols.link];
  if (symbols && strings) {
    const { bytes, locals } = moveSymbols(symbols.contents, destinations(before, loaded, plan, moves));
    const table = { ...copy(symbols), bytes };
    table.header.bytes.writeUInt32LE(loaded.length + unloaded.length + 1, layout.section.link);
    table.header.bytes.writeUInt32LE(locals, layout.section.info);
    unloaded.push(table, copy(strings));
  }
  if (unloaded.reduce((sum, { bytes }) => sum + bytes.length, 0) > input.size)
    throw corruptBinary("its sections overlap");

  const allNames = [...loaded, ...unloaded, { name: ".shstrtab" }].map(({ name }) => `${name}\0`);
  const names = copy(after[file.u16(layout.header.shstrndx)] as ElfSection);
  unloaded.push({ ...names, bytes: Buffer.from(allNames.join("")) });

  let end = Math.max(...loaded.map(({ offset, contents }) => offset + contents.size));
  const parts: Uint8Array[] = [file.bytes.subarray(0, end)];
  const append = (bytes: Uint8Array): number => {
    const offset = alignUp(end, wordSize);
    parts.push(new Uint8Array(offset - end), bytes);
    end = offset + bytes.length;
    return offset;
  };
  for (const { header, bytes } of unloaded) {
    header.setWord(layout.section.offset, append(bytes));
    header.setWord(layout.section.size, bytes.length);
  }
  const headers = [...loaded, ...unloaded].map(({ header }) => header.bytes);
  let nameAt = 0;
  for (const [index, header] of headers.entries()) {
    header.writeUInt32LE(nameAt, 0);
    nameAt += Buffer.byteLength(allNames[index] ?? "");
  }
  file.setWord(layout.header.shoff, append(Buffer.concat(headers)));
  file.bytes.writeUInt16LE(headers.length, layout.header.shnum);
  file.bytes.writeUInt16LE(headers.length - 1, layout.header.shstrndx);
  // On arm, these say which floating-point convention the library is for.
  file.bytes.writeUInt32LE(input.u32(layout.header.flags), layout.header.flags);
  return Buffer.concat(parts);
}

/** By the number of an input section: its number in the output, and how far it moved. */
type Destinations = ReadonlyMap<number, { index: number; move: number }>;

function destinations(before: ElfSection[], after: ElfSection[], plan: Plan, moves: Moves): Destinations {
  const indexAt = (sections: ElfSection[], at: number): number =>
    sections.findIndex(
      ({ flags, address, size }) => flags & SHF_ALLOC && at >= address && at < address + size,
    );
  return new Map(
    [...moves].map(([section, move]) => {
      const address = section === plan.data.section ? plan.data.address : section.address;
      return [indexAt(before, address), { index: indexAt(after, address + move), move }];
    }),
  );
}

/** Leaves out the symbols of sections that were not carried over. */
function moveSymbols(table: View, to: Destinations): { bytes: Uint8Array; locals: number } {
  const field = ELF_LAYOUTS[table.wordSize].symbol;
  const out = new View(Buffer.alloc(table.size), "the symbol table", table.wordSize);
  let [size, locals] = [0, 0];
  for (let at = 0; at + field.bytes <= table.size; at += field.bytes) {
    const section = table.u16(at + field.section);
    const destination = to.get(section);
    if (!destination && at > 0 && section < SHN_LORESERVE) continue;
    table.bytes.copy(out.bytes, size, at, at + field.bytes);
    if (destination) {
      out.bytes.writeUInt16LE(destination.index & 0xffff, size + field.section);
      if (destination.move) out.setWord(size + field.value, table.word(at + field.value) + destination.move);
    }
    if (table.u8(at + field.info) >> 4 === 0) locals++;
    size += field.bytes;
  }
  return { bytes: out.bytes.subarray(0, size), locals };
}
