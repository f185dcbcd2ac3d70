import { corrupt, View } from "./view.ts";

export type BinaryFormat = "elf" | "macho" | "pe";

/** CPUs, as Dart spells them. */
export type Cpu = "arm" | "arm64" | "ia32" | "x64" | "riscv32" | "riscv64";

/** What the bytes of a section are for. */
export type SectionKind = "code" | "data" | "unwind" | "symbols" | "debug" | "signature" | "headers";

/** A section, or a table that is not one in its format's terms, such as a Mach-O signature. */
export interface Section {
  /** As the format's tools print it: `.text`, `__TEXT,__text`. */
  readonly name: string;
  readonly kind: SectionKind;
  /** Absent if the section is not loaded. */
  readonly address?: number;
  /** In memory. */
  readonly size: number;
  readonly offset: number;
  /** Zero for a zero-fill section. */
  readonly fileSize: number;
}

export interface ExportedSymbol {
  readonly name: string;
  readonly address: number;
  /** ELF only. */
  readonly size?: number;
}

/** What a Mach-O file's load commands say of where it runs. */
export interface AppleDetails {
  /** As the linker spells it: `ios`, `ios-simulator`, `macos`. Absent if the file names none. */
  readonly platform?: string;
  readonly minOS?: string;
  readonly sdk?: string;
  readonly currentVersion?: string;
  readonly compatibilityVersion?: string;
  /** It has the encryption command that the App Store asks for. */
  readonly encryptable: boolean;
  readonly encrypted: boolean;
  readonly extensionSafe: boolean;
  readonly signed: boolean;
}

/** One ELF, Mach-O or PE file for one CPU. It need not hold Dart code. */
export interface Binary {
  readonly format: BinaryFormat;
  readonly type: "library" | "executable" | "other";
  readonly cpu: Cpu;
  readonly wordSize: 4 | 8;
  /** A view of the bytes that were read, not a copy. */
  readonly bytes: Uint8Array;
  readonly sections: readonly Section[];
  readonly exports: readonly ExportedSymbol[];
  /** Symbols that another library must supply. */
  readonly imports: readonly string[];
  /** The soname or install name. */
  readonly name?: string;
  /** The libraries that it is linked against. */
  readonly libraries: readonly string[];
  readonly rpaths: readonly string[];
  /** The GNU build id or the UUID in lower-case hex, as a Dart stack trace prints it. */
  readonly buildId?: string;
  /** The largest page size that its segments are aligned for. */
  readonly pageSize: number;
  readonly apple?: AppleDetails;
}

/** Far above any linked program's. They bound the work that a corrupt count can cause. */
const LIMITS = { sections: 1024, "load commands": 4096, "dynamic entries": 4096, slices: 16 };

export function limited(count: number, what: keyof typeof LIMITS): number {
  if (count > LIMITS[what]) throw corrupt(`it claims ${count} ${what}, and the limit is ${LIMITS[what]}`);
  return count;
}

/** Reads symbols' names. They may share text, but a table that points a million symbols at one long name is refused. */
export function nameReader(strings: View): (at: number) => string {
  let budget = 16 * strings.size;
  return (at) => {
    const name = strings.text(at);
    budget -= name.length;
    if (budget < 0) throw corrupt("its symbols' names overlap");
    return name;
  };
}

export function sectionAt(binary: Binary, address: number): Section | undefined {
  return binary.sections.find(
    (section) =>
      section.address !== undefined && address >= section.address && address < section.address + section.size,
  );
}

export function contentsOf(binary: Binary, section: Section): View {
  const file = new View(binary.bytes, "the file", binary.wordSize);
  return file.part(section.offset, section.fileSize, `section ${section.name}`);
}

/** A part of the file that is read from disk and never mapped as a section. */
export function table(name: string, kind: SectionKind, offset: number, size: number): Section {
  return { name, kind, size, offset, fileSize: size };
}
