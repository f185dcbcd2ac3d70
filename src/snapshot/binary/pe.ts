import { type Binary, type Cpu, limited, type Section, table } from "./binary.ts";
import { unsupported, View } from "./view.ts";

const CPUS: Record<number, Cpu> = { 332: "ia32", 34404: "x64", 43620: "arm64" };
const PE_SIGNATURE = 0x4550;
const IMAGE_FILE_DLL = 0x2000;
const IMAGE_SCN_CNT_CODE = 0x20;

export function isPe(bytes: Uint8Array): boolean {
  return bytes[0] === 0x4d && bytes[1] === 0x5a;
}

/** Reads the sections only: Dart keeps an ELF snapshot in one, and exports nothing from the file itself. */
export function readPe(bytes: Uint8Array): Binary {
  const file = new View(bytes, "the file");
  const headerAt = file.part(0, 64, "the DOS header").u32(60);
  const header = file.part(headerAt, 24, "the PE header");
  if (header.u32(0) !== PE_SIGNATURE) throw unsupported("a DOS program");
  const cpu = CPUS[header.u16(4)];
  if (!cpu) throw unsupported(`a PE file for machine type 0x${header.u16(4).toString(16)}`);
  const tableAt = headerAt + header.size + header.u16(20);
  const headers = file.part(tableAt, limited(header.u16(6), "sections") * 40, "the section table");
  const sections = [...headers.entries(40)].map((entry): Section => {
    const [name, offset, fileSize] = [entry.text(0, 8), entry.u32(20), entry.u32(16)];
    file.part(offset, fileSize, `section ${name}`);
    const kind = entry.u32(36) & IMAGE_SCN_CNT_CODE ? "code" : "data";
    return { name, kind, address: entry.u32(12), size: entry.u32(8), offset, fileSize };
  });
  return {
    format: "pe",
    type: header.u16(22) & IMAGE_FILE_DLL ? "library" : "executable",
    cpu,
    wordSize: cpu === "ia32" ? 4 : 8,
    bytes,
    sections: [table("PE headers", "headers", 0, tableAt + headers.size), ...sections],
    exports: [],
    imports: [],
    libraries: [],
    rpaths: [],
    pageSize: 0x1000,
  };
}
