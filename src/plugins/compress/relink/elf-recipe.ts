import {
  findBuildIdNote,
  PAYLOAD_SECTIONS,
  readElf,
  readElfSections,
  SHT,
  View,
} from "../../../snapshot/index.ts";
import { carryElfSymbols } from "./elf-symbols.ts";
import { applyMoves, blobSymbols, bytesOf, findMoves, LOADER, mislinked, type Recipe } from "./moves.ts";
import { LARGEST_PAGE, type Plan } from "./plan.ts";
import { BUILD_ID_SYMBOL } from "./refusals.ts";

/** More than the ELF header, the dynamic tables and the loader's constants need. */
const TABLES_SIZE = 4096;

/** Our sections go to the linker with this before their names, so that it copies them without interpreting them. */
const PREFIX = ".dart";

/** The segments through which an unwinder finds these sections: PT_GNU_EH_FRAME and PT_ARM_EXIDX. */
const INDEX_SEGMENTS: Readonly<Record<string, string>> = {
  ".eh_frame_hdr": "0x6474e550",
  ".ARM.exidx": "0x70000001",
};

export function elfRecipe(plan: Plan, payload: Uint8Array): Recipe {
  const { code, bss, note, unwind } = plan;
  return {
    files: {
      "snapshot.s": assembly(plan),
      "layout.ld": linkerScript(plan, payload.length),
      "payload.bin": payload,
      "code.bin": bytesOf(plan, code),
      "bss.bin": bytesOf(plan, bss),
      ...(note && { "note.bin": bytesOf(plan, note) }),
      ...Object.fromEntries(unwind.map((section) => [`unwind${section.name}`, bytesOf(plan, section)])),
    },
    linkerArgs: [
      "-T",
      "layout.ld",
      "--build-id=none",
      "--hash-style=sysv",
      "-z",
      "now",
      "-z",
      "norelro",
      "-s",
    ],
    finish(bytes) {
      const sections = readElfSections(new View(bytes, "the file", plan.snapshot.binary.wordSize));
      for (const { name, header } of sections) {
        if (name.startsWith(`${PREFIX}.`)) header.bytes.writeUInt32LE(header.u32(0) + PREFIX.length, 0);
        if (name === `${PREFIX}.ARM.exidx`) header.bytes.writeUInt32LE(SHT.ARM_EXIDX, 4);
      }
      const linked = readElf(bytes);
      const moves = findMoves(plan, linked, ".bss");
      if (moves.get(code) !== 0) throw mislinked("it moved the code");
      applyMoves(plan, linked, moves, findBuildIdNote(sections)?.address);
      return carryElfSymbols(plan, linked, moves);
    },
  };
}

function assembly(plan: Plan): string {
  const { snapshot, code, data, note, unwind, capacity } = plan;
  const section = (name: string, flags: string, alignment: number, type = "progbits"): string =>
    `.section ${PREFIX}${name}, "${flags}", %${type}\n.balign ${alignment}`;
  const hidden = (name: string): string => `.globl ${name}\n.hidden ${name}\n${name}:`;
  const object = (symbol: string, size: number): string =>
    `.type ${symbol}, %object\n.size ${symbol}, ${size}`;
  const lines = [
    ...[section(".text", "ax", 1), ".Lcode:", '.incbin "code.bin"'],
    ...blobSymbols(plan, "instructions", ".Lcode", code.address),
    ...[section(".bss", "aw", 8), '.incbin "bss.bin"'],
    ...[section(".payload", "a", 4), hidden(LOADER.payload), '.incbin "payload.bin"'],
    ...[".section .rodata", ".balign 4", hidden(LOADER.capacity), `.long ${capacity}`],
    ...[section(".data", "aw", 64, "nobits"), hidden(LOADER.data), ".Ldata:", `.space ${capacity}`],
    ...blobSymbols(plan, "data", ".Ldata", data.address),
    ...snapshot.blobs.map(({ symbol, bytes }) => object(symbol, bytes.length)),
    ...unwind.flatMap(({ name }) => [section(name, "a", 8), `.incbin "unwind${name}"`]),
  ];
  if (note) {
    lines.push(section(".note", "a", 4, "note"));
    if (snapshot.binary.exports.some(({ name }) => name === BUILD_ID_SYMBOL)) {
      lines.push(`.globl ${BUILD_ID_SYMBOL}`, object(BUILD_ID_SYMBOL, note.size), `${BUILD_ID_SYMBOL}:`);
    }
    lines.push('.incbin "note.bin"');
  }
  return `${lines.join("\n")}\n`;
}

/**
 * Pins the code to its old address. gen_snapshot and lld put the data first, so the payload takes its place,
 * and the gap that remains is in memory only. GNU ld puts the code first, so there the payload follows it.
 */
function linkerScript({ snapshot, code, note, unwind }: Plan, payloadSize: number): string {
  const { pageSize } = snapshot.binary;
  const readOnlySize = unwind.reduce((sum, { size }) => sum + size, TABLES_SIZE + payloadSize);
  const fitsFirst = readOnlySize <= code.address - (code.address % pageSize);
  const indexes = unwind.map(({ name }) => name).filter((name) => name in INDEX_SEGMENTS);
  const readOnly = [
    ...[".dynsym", ".dynstr", ".hash"].map((name) => `${name} : { *(${name}) } :first`),
    ".rodata : { *(.rodata*) } :first",
    `${PAYLOAD_SECTIONS.elf} : { *(${PREFIX}.payload) } :first`,
    ...unwind.map(
      ({ name }) =>
        `${PREFIX}${name} : { *(${PREFIX}${name}) } :first${indexes.includes(name) ? ` :index${name}` : ""}`,
    ),
    ...[".rela.dyn", ".rel.dyn", ".rela.plt", ".rel.plt"].map((name) => {
      const inputs = name.endsWith(".dyn") ? `${name} ${name.replace(".dyn", ".init_array")}` : name;
      return `${name} : { *(${inputs}) } :first`;
    }),
  ];
  const codeSegment = fitsFirst ? ":code" : ":first";
  const executable = [
    `.text ${code.address} : { *(${PREFIX}.text) *(.text*) } ${codeSegment}`,
    `.plt : { *(.plt*) } ${codeSegment}`,
  ];
  return `PHDRS {
  headers PT_PHDR PHDRS FLAGS(4);
  first PT_LOAD FILEHDR PHDRS FLAGS(${fitsFirst ? 4 : 5});
  ${fitsFirst ? "code PT_LOAD FLAGS(5);" : ""}
  writable PT_LOAD FLAGS(6);
  dynamic PT_DYNAMIC FLAGS(6);
  ${note ? "note PT_NOTE FLAGS(4);" : ""}
  ${indexes.map((name) => `index${name} ${INDEX_SEGMENTS[name]} FLAGS(4);`).join(" ")}
  stack PT_GNU_STACK FLAGS(6);
}
SECTIONS {
  . = SIZEOF_HEADERS;
  ${note ? `.note.gnu.build-id : { *(${PREFIX}.note) } :first :note` : ""}
  ${(fitsFirst ? [...readOnly, ...executable] : [...executable, ...readOnly]).join("\n  ")}
  /* The same place in the next page, which costs no padding in the file. */
  . = ALIGN(${pageSize}) + (. & ${pageSize - 1});
  .dynamic : { *(.dynamic) } :writable :dynamic
  .init_array : { KEEP(*(.init_array*)) } :writable
  .got : { *(.got) } :writable
  .got.plt : { *(.got.plt) } :writable
  .bss : { *(${PREFIX}.bss) *(.data*) *(.bss*) } :writable
  .dart_inflated ALIGN(${LARGEST_PAGE.elf}) : { *(${PREFIX}.data) } :writable
  /DISCARD/ : { *(.comment) *(.note.*) *(.eh_frame) *(.ARM.exidx*) }
}
`;
}
