import {
  type Binary,
  type Cpu,
  type ExportedSymbol,
  limited,
  nameReader,
  type Section,
  table,
} from "./binary.ts";
import { alignUp, corrupt, unsupported, View } from "./view.ts";

export const SHT = {
  SYMTAB: 2,
  STRTAB: 3,
  DYNAMIC: 6,
  NOTE: 7,
  NOBITS: 8,
  DYNSYM: 11,
  ARM_EXIDX: 0x70000001,
} as const;
export const SHF_ALLOC = 2;
const SHF_EXECINSTR = 4;
const SHT_PROGBITS = 1;
const PT_LOAD = 1;
const PT_INTERP = 3;
const DT = { NEEDED: 1, SONAME: 14, RPATH: 15, RUNPATH: 29 } as const;
const STB_GLOBAL = 1;
const NT_GNU_BUILD_ID = 3;

const CPUS: Record<string, Cpu> = {
  "3/4": "ia32",
  "40/4": "arm",
  "62/8": "x64",
  "183/8": "arm64",
  "243/4": "riscv32",
  "243/8": "riscv64",
};

/** Where the two ELF classes keep each field. */
export const ELF_LAYOUTS = {
  4: {
    header: { bytes: 52, phoff: 28, shoff: 32, flags: 36, phnum: 44, shnum: 48, shstrndx: 50 },
    segment: { bytes: 32, align: 28 },
    section: { bytes: 40, flags: 8, address: 12, offset: 16, size: 20, link: 24, info: 28 },
    symbol: { bytes: 16, value: 4, size: 8, info: 12, section: 14 },
  },
  8: {
    header: { bytes: 64, phoff: 32, shoff: 40, flags: 48, phnum: 56, shnum: 60, shstrndx: 62 },
    segment: { bytes: 56, align: 48 },
    section: { bytes: 64, flags: 8, address: 16, offset: 24, size: 32, link: 40, info: 44 },
    symbol: { bytes: 24, value: 8, size: 16, info: 4, section: 6 },
  },
} as const;

export interface ElfSection {
  readonly name: string;
  readonly type: number;
  readonly flags: number;
  readonly address: number;
  readonly offset: number;
  readonly size: number;
  readonly link: number;
  readonly header: View;
  readonly contents: View;
}

export function isElf(bytes: Uint8Array): boolean {
  return bytes[0] === 0x7f && bytes[1] === 0x45 && bytes[2] === 0x4c && bytes[3] === 0x46;
}

export function readElf(bytes: Uint8Array): Binary {
  const identity = new View(bytes, "the file").part(0, 16, "the ELF header");
  if (identity.u8(4) !== 1 && identity.u8(4) !== 2) throw corrupt("its ELF class is neither 32 nor 64 bit");
  if (identity.u8(5) !== 1) throw unsupported("a big-endian ELF file");
  const file = new View(bytes, "the file", identity.u8(4) === 1 ? 4 : 8);
  const layout = ELF_LAYOUTS[file.wordSize];
  const header = file.part(0, layout.header.bytes, "the ELF header");
  const cpu = CPUS[`${header.u16(18)}/${file.wordSize}`];
  if (!cpu) throw unsupported(`an ELF file for machine type ${header.u16(18)}`);

  const segmentsAt = header.word(layout.header.phoff);
  const segmentsSize = limited(header.u16(layout.header.phnum), "load commands") * layout.segment.bytes;
  const segments = [
    ...file.part(segmentsAt, segmentsSize, "the segment table").entries(layout.segment.bytes),
  ];
  const loads = segments.filter((segment) => segment.u32(0) === PT_LOAD);
  const sections = readElfSections(file);
  const strings = dynamicStrings(sections);
  const isProgram = header.u16(16) === 2 || segments.some((segment) => segment.u32(0) === PT_INTERP);
  return {
    format: "elf",
    type: isProgram ? "executable" : header.u16(16) === 3 ? "library" : "other",
    cpu,
    wordSize: file.wordSize,
    bytes,
    sections: [
      table("ELF header", "headers", 0, header.size),
      table("segment table", "headers", segmentsAt, segmentsSize),
      ...sections.slice(1).map(describe),
      table(
        "section table",
        "headers",
        header.word(layout.header.shoff),
        sections.length * layout.section.bytes,
      ),
    ],
    ...dynamicSymbols(sections),
    name: strings(DT.SONAME)[0],
    libraries: strings(DT.NEEDED),
    rpaths: [...strings(DT.RPATH), ...strings(DT.RUNPATH)],
    buildId: findBuildIdNote(sections)?.id.bytes.toString("hex"),
    pageSize: Math.max(1, ...loads.map((segment) => segment.word(layout.segment.align))),
  };
}

/** The section table as it is in the file, with its null first entry. */
export function readElfSections(file: View): ElfSection[] {
  const { header, section: field } = ELF_LAYOUTS[file.wordSize];
  const size = limited(file.u16(header.shnum), "sections") * field.bytes;
  if (size === 0) throw unsupported("an ELF file without a section table");
  const headers = [...file.part(file.word(header.shoff), size, "the section table").entries(field.bytes)];
  const namesHeader = headers[file.u16(header.shstrndx)];
  if (!namesHeader) throw corrupt("its table of section names is missing");
  const names = file.part(namesHeader.word(field.offset), namesHeader.word(field.size), "the section names");
  return headers.map((entry) => {
    const [name, type, size] = [names.text(entry.u32(0)), entry.u32(4), entry.word(field.size)];
    const offset = type === SHT.NOBITS ? 0 : entry.word(field.offset);
    return {
      name,
      type,
      flags: entry.u32(field.flags),
      address: entry.word(field.address),
      offset,
      size,
      link: entry.u32(field.link),
      header: entry,
      contents: file.part(offset, type === SHT.NOBITS ? 0 : size, `section ${name}`),
    };
  });
}

/** The note that holds the build id: where it is loaded, and the id inside it. */
export function findBuildIdNote(sections: readonly ElfSection[]): { address: number; id: View } | undefined {
  for (const { type, contents, address } of sections) {
    if (type !== SHT.NOTE) continue;
    for (let at = 0; at + 12 <= contents.size; ) {
      const [start, size] = [at + 12 + alignUp(contents.u32(at), 4), contents.u32(at + 4)];
      if (contents.u32(at + 8) === NT_GNU_BUILD_ID && contents.text(at + 12, 4) === "GNU") {
        return { address: address + at, id: contents.part(start, size, "the build id") };
      }
      at = start + alignUp(size, 4);
    }
  }
  return undefined;
}

function describe(section: ElfSection): Section {
  const { name, size, offset, contents } = section;
  const address = section.flags & SHF_ALLOC ? section.address : undefined;
  return { name, kind: kindOf(section), address, size, offset, fileSize: contents.size };
}

function kindOf({ name, type, flags }: ElfSection): Section["kind"] {
  if (/^\.(z?debug_|gnu_debug)/.test(name)) return "debug";
  if (/^\.(eh_frame|ARM\.ex)/.test(name)) return "unwind";
  if (/^\.(symtab|strtab|dynsym|dynstr|(gnu\.)?hash)$/.test(name)) return "symbols";
  if (flags & SHF_EXECINSTR) return "code";
  return flags & SHF_ALLOC && (type === SHT_PROGBITS || type === SHT.NOBITS) ? "data" : "headers";
}

function stringsOf(section: ElfSection, sections: readonly ElfSection[]): View {
  const strings = sections[section.link];
  if (strings?.type !== SHT.STRTAB) throw corrupt(`section ${section.name} has no string table`);
  return strings.contents;
}

function dynamicSymbols(sections: readonly ElfSection[]): Pick<Binary, "exports" | "imports"> {
  const exports: ExportedSymbol[] = [];
  const imports: string[] = [];
  const symbols = sections.find((section) => section.type === SHT.DYNSYM);
  if (!symbols) return { exports, imports };
  const nameAt = nameReader(stringsOf(symbols, sections));
  const field = ELF_LAYOUTS[symbols.contents.wordSize].symbol;
  for (const symbol of symbols.contents.entries(field.bytes)) {
    const binding = symbol.u8(field.info) >> 4;
    if (binding === 0) continue;
    const name = nameAt(symbol.u32(0));
    if (symbol.u16(field.section) !== 0) {
      exports.push({ name, address: symbol.word(field.value), size: symbol.word(field.size) });
    } else if (binding === STB_GLOBAL) imports.push(name);
  }
  return { exports, imports };
}

/** Looks up the strings that the dynamic section holds under a tag. */
function dynamicStrings(sections: readonly ElfSection[]): (tag: number) => string[] {
  const dynamic = sections.find((section) => section.type === SHT.DYNAMIC);
  if (!dynamic) return () => [];
  const { contents } = dynamic;
  limited(Math.floor(contents.size / (2 * contents.wordSize)), "dynamic entries");
  const entries = [...contents.entries(2 * contents.wordSize)];
  return (tag) =>
    entries
      .filter((entry) => entry.word(0) === tag)
      .map((entry) => stringsOf(dynamic, sections).text(entry.word(contents.wordSize)));
}
