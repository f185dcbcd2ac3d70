import {
  type AppleDetails,
  type Binary,
  type Cpu,
  type ExportedSymbol,
  limited,
  nameReader,
  type Section,
  type SectionKind,
  table,
} from "./binary.ts";
import { corrupt, unsupported, View } from "./view.ts";

export const LC = {
  SYMTAB: 0x2,
  DYSYMTAB: 0xb,
  LOAD_DYLIB: 0xc,
  ID_DYLIB: 0xd,
  SEGMENT_64: 0x19,
  UUID: 0x1b,
  CODE_SIGNATURE: 0x1d,
  VERSION_MIN_MACOSX: 0x24,
  VERSION_MIN_IPHONEOS: 0x25,
  FUNCTION_STARTS: 0x26,
  DATA_IN_CODE: 0x29,
  ENCRYPTION_INFO_64: 0x2c,
  NOTE: 0x31,
  BUILD_VERSION: 0x32,
  RPATH: 0x8000001c,
  DYLD_INFO_ONLY: 0x80000022,
  DYLD_EXPORTS_TRIE: 0x80000033,
  DYLD_CHAINED_FIXUPS: 0x80000034,
} as const;

export const NLIST = { bytes: 16, STAB: 0xe0, TYPE: 0x0e, EXTERNAL: 0x01, IN_SECTION: 0x0e } as const;

const HEADER_SIZE = 32;
const MH_APP_EXTENSION_SAFE = 0x02000000;
const S_ATTR_INSTRUCTIONS = 0x80000400;
const ZERO_FILL_TYPES = [0x1, 0xc, 0x12];
const CPUS: Record<number, Cpu> = { 16777223: "x64", 16777228: "arm64" };
const TYPES: Record<number, Binary["type"]> = { 2: "executable", 6: "library" };
const PLATFORMS = [undefined, "macos", "ios", "tvos", "watchos", "bridgeos", "mac-catalyst", "ios-simulator"];

/** The tables in `__LINKEDIT`: the command, where it keeps their offset and count, and the size of an entry. */
const TABLES: readonly [command: number, field: number, entry: number, name: string, kind: SectionKind][] = [
  [LC.SYMTAB, 8, NLIST.bytes, "symbol table", "symbols"],
  [LC.SYMTAB, 16, 1, "string table", "symbols"],
  [LC.DYSYMTAB, 56, 4, "indirect symbols", "symbols"],
  [LC.FUNCTION_STARTS, 8, 1, "function starts", "symbols"],
  [LC.DYLD_EXPORTS_TRIE, 8, 1, "exports", "symbols"],
  [LC.DYLD_INFO_ONLY, 40, 1, "exports", "symbols"],
  [LC.DYLD_INFO_ONLY, 8, 1, "rebases", "headers"],
  [LC.DYLD_INFO_ONLY, 16, 1, "bindings", "headers"],
  [LC.DYLD_INFO_ONLY, 24, 1, "weak bindings", "headers"],
  [LC.DYLD_INFO_ONLY, 32, 1, "lazy bindings", "headers"],
  [LC.DYLD_CHAINED_FIXUPS, 8, 1, "fixups", "headers"],
  [LC.CODE_SIGNATURE, 8, 1, "code signature", "signature"],
];

/** A Mach-O file's load commands. The views share the file's memory, so writing to one edits the file. */
export class LoadCommands {
  readonly file: View;
  readonly #commands: View[] = [];

  constructor(bytes: Uint8Array) {
    this.file = new View(bytes, "the file");
    const header = this.file.part(0, HEADER_SIZE, "the Mach-O header");
    const area = this.file.part(HEADER_SIZE, header.u32(20), "the load commands");
    for (let left = limited(header.u32(16), "load commands"), at = 0; left > 0; left--) {
      const size = area.u32(at + 4);
      if (size < 8) throw corrupt(`a load command claims a size of ${size}`);
      this.#commands.push(area.part(at, size, "a load command"));
      at += size;
    }
  }

  /** The offset of the first byte after them. */
  get end(): number {
    return HEADER_SIZE + this.file.u32(20);
  }

  all(type: number): View[] {
    return this.#commands.filter((command) => command.u32(0) === type);
  }

  first(type: number): View | undefined {
    return this.#commands.find((command) => command.u32(0) === type);
  }

  /** The section headers, in the order by which symbols number them from 1. */
  sectionHeaders(): View[] {
    const segments = this.all(LC.SEGMENT_64);
    limited(
      segments.reduce((sum, segment) => sum + segment.u32(64), 0),
      "sections",
    );
    return segments.flatMap((segment) => [
      ...segment.part(72, segment.u32(64) * 80, "a segment's sections").entries(80),
    ]);
  }

  symbolTable(): { symbols: View; names: View } | undefined {
    const command = this.first(LC.SYMTAB);
    return (
      command && {
        symbols: this.file.part(command.u32(8), command.u32(12) * NLIST.bytes, "the symbol table"),
        names: this.file.part(command.u32(16), command.u32(20), "the string table"),
      }
    );
  }
}

export function isMachO(bytes: Uint8Array): boolean {
  return (
    (bytes[0] === 0xcf || bytes[0] === 0xce) && bytes[1] === 0xfa && bytes[2] === 0xed && bytes[3] === 0xfe
  );
}

export function readMachO(bytes: Uint8Array): Binary {
  if (bytes[0] === 0xce) throw unsupported("a 32-bit Mach-O file");
  const commands = new LoadCommands(bytes);
  const { file } = commands;
  const cpu = CPUS[file.u32(4)];
  if (!cpu) throw unsupported(`a Mach-O file for CPU type 0x${file.u32(4).toString(16)}`);
  const type = TYPES[file.u32(12)] ?? "other";
  const sections = [
    table("load commands", "headers", 0, commands.end),
    ...commands.sectionHeaders().map(readSection),
    ...TABLES.flatMap(([id, field, entry, name, kind]) => {
      const command = commands.first(id);
      const size = command ? command.u32(field + 4) * entry : 0;
      return command && size > 0 ? [table(name, kind, command.u32(field), size)] : [];
    }),
  ];
  for (const { offset, fileSize, name } of sections) file.part(offset, fileSize, name);
  const paths = (id: number): string[] => commands.all(id).map((command) => command.text(command.u32(8)));
  return {
    format: "macho",
    type,
    cpu,
    wordSize: 8,
    bytes,
    sections,
    ...externalSymbols(commands),
    name: paths(LC.ID_DYLIB)[0],
    libraries: paths(LC.LOAD_DYLIB),
    rpaths: paths(LC.RPATH),
    buildId: commands.first(LC.UUID)?.part(8, 16, "the UUID").bytes.toString("hex"),
    pageSize: cpu === "arm64" ? 0x4000 : 0x1000,
    apple: appleDetails(commands),
  };
}

export function readSection(header: View): Section {
  const name = `${header.text(16, 16)},${header.text(0, 16)}`;
  const [size, offset, flags] = [header.u64(40), header.u32(48), header.u32(64)];
  // A dSYM lists the program's sections with an offset of zero, and holds none of their bytes.
  const fileSize = offset === 0 || ZERO_FILL_TYPES.includes(flags & 0xff) ? 0 : size;
  let kind: SectionKind = flags & S_ATTR_INSTRUCTIONS ? "code" : "data";
  if (name.startsWith("__DWARF,")) kind = "debug";
  else if (/,__(unwind_info|eh_frame)$/.test(name)) kind = "unwind";
  return { name, kind, address: header.u64(32), size, offset: fileSize && offset, fileSize };
}

function externalSymbols(commands: LoadCommands): Pick<Binary, "exports" | "imports"> {
  const exports: ExportedSymbol[] = [];
  const imports: string[] = [];
  const { symbols, names } = commands.symbolTable() ?? {};
  if (!symbols || !names) return { exports, imports };
  const nameAt = nameReader(names);
  for (let at = 0; at < symbols.size; at += NLIST.bytes) {
    const type = symbols.u8(at + 4);
    if (type & NLIST.STAB || !(type & NLIST.EXTERNAL)) continue;
    const name = nameAt(symbols.u32(at));
    if ((type & NLIST.TYPE) === NLIST.IN_SECTION) exports.push({ name, address: symbols.u64(at + 8) });
    else if ((type & NLIST.TYPE) === 0) imports.push(name);
  }
  return { exports, imports };
}

function appleDetails(commands: LoadCommands): AppleDetails {
  const id = commands.first(LC.ID_DYLIB);
  const encryption = commands.first(LC.ENCRYPTION_INFO_64);
  return {
    ...deployment(commands),
    currentVersion: id && version(id.u32(16)),
    compatibilityVersion: id && version(id.u32(20)),
    encryptable: encryption !== undefined,
    encrypted: encryption !== undefined && encryption.u32(16) !== 0,
    extensionSafe: (commands.file.u32(24) & MH_APP_EXTENSION_SAFE) !== 0,
    signed: commands.first(LC.CODE_SIGNATURE) !== undefined,
  };
}

function deployment(commands: LoadCommands): Pick<AppleDetails, "platform" | "minOS" | "sdk"> {
  const build = commands.first(LC.BUILD_VERSION);
  if (build) {
    return { platform: PLATFORMS[build.u32(8)], minOS: version(build.u32(12)), sdk: version(build.u32(16)) };
  }
  const mac = commands.first(LC.VERSION_MIN_MACOSX);
  const legacy = mac ?? commands.first(LC.VERSION_MIN_IPHONEOS);
  if (!legacy) return {};
  return { platform: mac ? "macos" : "ios", minOS: version(legacy.u32(8)), sdk: version(legacy.u32(12)) };
}

function version(packed: number): string {
  const patch = packed & 0xff;
  return `${packed >>> 16}.${(packed >>> 8) & 0xff}${patch ? `.${patch}` : ""}`;
}
