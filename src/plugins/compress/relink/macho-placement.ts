import {
  BLOB_ALIGNMENT,
  contentsOf,
  type LoadCommands,
  NLIST,
  readMachO,
  readSection,
  type View,
} from "../../../snapshot/index.ts";
import { mislinked, moveOf } from "./moves.ts";
import type { Plan } from "./plan.ts";

// A dSYM fits only while the code keeps its address, and a Mach-O linker cannot be told one: lld starts
// the code after the load commands, and Apple's slides it up until the segment ends on a page.
// So the code is linked at or above its old address, and then brought down to it.

const SMALLEST_PAGE = 0x1000;
const SIGNATURE_COMMAND_SIZE = 16;

/** The assembly that starts the code no lower than it was. */
export function codePadding({ code, snapshot }: Plan): string[] {
  const { pageSize } = snapshot.binary;
  const alignment = pageSize <= code.address ? pageSize : SMALLEST_PAGE;
  return [
    `.balign ${alignment}`,
    `.space ${Math.max(code.address - alignment, code.address % BLOB_ALIGNMENT)}`,
  ];
}

/** Moves the code to its old address, unless the load commands, which have grown, now reach it. */
export function restoreCodeAddress(plan: Plan, commands: LoadCommands): void {
  const { file } = commands;
  const linked = readMachO(file.bytes);
  const { address, size } = plan.code;
  const excess = moveOf(plan, linked, "instructions");
  if (excess <= 0 || address < commands.end + SIGNATURE_COMMAND_SIZE) return;

  const [header] = commands.sectionHeaders();
  const text = header && readSection(header);
  if (!header || text?.name !== "__TEXT,__text" || text.offset !== text.address)
    throw mislinked("its code does not come first");
  const start = address + excess;
  file.bytes.copyWithin(address, start, start + size).fill(0, address + size, start + size);
  header.setWord(32, address);
  header.setWord(40, text.offset + text.size - address);
  header.bytes.writeUInt32LE(address, 48);
  header.bytes.writeUInt32LE(address % BLOB_ALIGNMENT === 0 ? Math.log2(BLOB_ALIGNMENT) : 0, 52);

  // The loader follows the code, and stays where it is.
  const restored = (at: number): number =>
    at >= text.offset && at < start + size ? Math.max(address, at - excess) : at;
  for (const symbol of commands.symbolTable()?.symbols.entries(NLIST.bytes) ?? [])
    if (symbol.u8(5) === 1) symbol.setWord(8, restored(symbol.u64(8)));
  const exports = linked.sections.find(({ name }) => name === "exports");
  if (!exports) throw mislinked("it has no export trie");
  lowerExports(contentsOf(linked, exports), 0, restored);
}

/** Rewrites the addresses under a node of the trie that `dlsym` searches. A lower one fits the same bytes. */
function lowerExports(trie: View, node: number, restored: (address: number) => number): void {
  const terminal = trie.uleb(node);
  if (terminal.value > 0) {
    const start = trie.uleb(terminal.end).end;
    const { value, end } = trie.uleb(start);
    for (let at = start, rest = restored(value); at < end; at++, rest >>>= 7)
      trie.bytes.writeUInt8((rest & 0x7f) | (at < end - 1 ? 0x80 : 0), at);
  }
  let at = terminal.end + terminal.value;
  for (let children = trie.u8(at++); children > 0; children--) {
    const child = trie.uleb(trie.bytes.indexOf(0, at) + 1);
    lowerExports(trie, child.value, restored);
    at = child.end;
  }
}
