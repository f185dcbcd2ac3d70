import { alignUp, LC, LoadCommands, NLIST, readMachO, readSection, View } from "../../../snapshot/index.ts";
import { type Moves, mislinked } from "./moves.ts";
import { LARGEST_PAGE, type Plan } from "./plan.ts";

const INDIRECT_SYMBOL_SPECIAL = 0xc0000000;
const N_ENSYM = 0x4e;
const REWRITTEN = ["function starts", "symbol table", "indirect symbols", "string table"];

/**
 * Puts the input's local symbols, its debug map and its list of functions into the relinked library,
 * so that dsymutil, strip and debuggers treat it as they would the input.
 * The tables end the file, in the one order that Apple's strip and codesign accept.
 */
export function carryMachOSymbols(plan: Plan, linked: LoadCommands, moves: Moves): Uint8Array {
  const input = new LoadCommands(plan.snapshot.binary.bytes);
  const { file } = linked;
  const command = (type: number): View => {
    const found = linked.first(type);
    if (!found) throw mislinked(`it has no load command 0x${type.toString(16)}`);
    return found;
  };
  const [symtab, dysymtab, starts] = [command(LC.SYMTAB), command(LC.DYSYMTAB), command(LC.FUNCTION_STARTS)];
  const dataInCode = linked.first(LC.DATA_IN_CODE);
  const own = linked.symbolTable();
  const old = input.symbolTable();
  if (!own || !old) throw mislinked("it has no symbol table");
  const stray = readMachO(file.bytes).sections.find(
    ({ name, offset, fileSize }) => offset + fileSize > starts.u32(8) && !REWRITTEN.includes(name),
  );
  if (stray || dataInCode?.u32(12)) throw mislinked(`its ${stray?.name ?? "data in code"} cannot be moved`);

  const locals = moveLocals(old.symbols, destinations(input, linked, plan, moves));
  const added = locals.length / NLIST.bytes;
  const add = (view: View, at: number, amount: number): void => {
    view.bytes.writeUInt32LE(view.u32(at) + amount, at);
  };
  // The input's names come first, so only the few new symbols need theirs corrected.
  const oldNames = added > 0 ? old.names.bytes : new Uint8Array();
  for (const symbol of own.symbols.entries(NLIST.bytes))
    if (symbol.u32(0) !== 0) add(symbol, 0, oldNames.length);
  const indirect = file.part(dysymtab.u32(56), dysymtab.u32(60) * 4, "the indirect symbols");
  for (const entry of indirect.entries(4))
    if (!(entry.u32(0) & INDIRECT_SYMBOL_SPECIAL)) add(entry, 0, added);
  // The counts of symbols and of local ones, and where the defined and the undefined ones start.
  add(symtab, 12, added);
  for (const field of [12, 16, 24]) add(dysymtab, field, added);

  let end = starts.u32(8);
  const parts: Uint8Array[] = [file.bytes.subarray(0, end)];
  const place = (table: View, field: number, ...pieces: Uint8Array[]): number => {
    const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
    table.bytes.writeUInt32LE(end, field);
    parts.push(...pieces, new Uint8Array(alignUp(size, 8) - size));
    end += alignUp(size, 8);
    return alignUp(size, 8);
  };
  const functions = functionStarts(input, moves.get(plan.code) ?? 0);
  starts.bytes.writeUInt32LE(place(starts, 8, ...functions), 12);
  if (dataInCode) place(dataInCode, 8);
  place(symtab, 8, locals, own.symbols.bytes);
  place(dysymtab, 56, indirect.bytes);
  symtab.bytes.writeUInt32LE(place(symtab, 16, oldNames, own.names.bytes), 20);

  const linkedit = linked.all(LC.SEGMENT_64).at(-1) as View;
  linkedit.setWord(48, end - linkedit.u64(40));
  linkedit.setWord(32, alignUp(linkedit.u64(48), LARGEST_PAGE.macho));
  return Buffer.concat(parts);
}

/** By the number of an input section: its number in the output, and how far it moved. */
type Destinations = ReadonlyMap<number, { index: number; move: number }>;

function destinations(input: LoadCommands, linked: LoadCommands, plan: Plan, moves: Moves): Destinations {
  const numberAt = (commands: LoadCommands, at: number): number =>
    commands
      .sectionHeaders()
      .map(readSection)
      .findIndex(({ address = 0, size }) => at >= address && at < address + size) + 1;
  return new Map(
    [...moves].map(([section, move]) => {
      const address = section === plan.data.section ? plan.data.address : section.address;
      return [numberAt(input, address), { index: numberAt(linked, address + move), move }];
    }),
  );
}

function moveLocals(table: View, to: Destinations): Uint8Array {
  const out = new View(Buffer.alloc(table.size), "the symbol table");
  let size = 0;
  for (let at = 0; at < table.size; at += NLIST.bytes) {
    const [type, section, value] = [table.u8(at + 4), table.u8(at + 5), table.u64(at + 8)];
    const destination = to.get(section);
    const isLocal = !(type & NLIST.EXTERNAL) && (section === 0 || destination);
    if (!(type & NLIST.STAB) && !isLocal) continue;
    table.bytes.copy(out.bytes, size, at, at + NLIST.bytes);
    if (destination) {
      out.bytes.writeUInt8(destination.index & 0xff, size + 5);
      // The debug map also has sizes, and zeros that stand for nothing.
      if (destination.move && value !== 0 && type !== N_ENSYM)
        out.setWord(size + 8, value + destination.move);
    }
    size += NLIST.bytes;
  }
  return out.bytes.subarray(0, size);
}

/** Each start is a ULEB128 distance from the one before, so a move changes only the first. */
function functionStarts(input: LoadCommands, move: number): Uint8Array[] {
  const command = input.first(LC.FUNCTION_STARTS);
  if (!command?.u32(12)) return [];
  const starts = input.file.part(command.u32(8), command.u32(12), "the function starts");
  const { value, end } = starts.uleb(0);
  // A table that lists nothing is all zeros.
  let first = value && value + move;
  const encoded: number[] = [];
  for (; first >= 0x80; first >>>= 7) encoded.push(0x80 | (first & 0x7f));
  return [Uint8Array.of(...encoded, first), starts.bytes.subarray(end)];
}
