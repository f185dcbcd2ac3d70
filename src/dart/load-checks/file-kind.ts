import { isBinary } from "../../snapshot/index.ts";

export type FileKind = "kernel" | "jit" | "bytecode" | "binary" | "zip";

const MAGICS: Readonly<Record<string, FileKind>> = {
  "90abcdef": "kernel",
  dcdcf6f6: "jit",
  "33434244": "bytecode",
  "504b0304": "zip",
};

/** What a file is, by its first bytes. A `binary` is ELF, Mach-O or PE. */
export function fileKind(bytes: Buffer): FileKind | undefined {
  return MAGICS[bytes.toString("hex", 0, 4)] ?? (isBinary(bytes) ? "binary" : undefined);
}

/** A JIT snapshot: its magic number and the sizes of its data and instructions, then each on a page of its own. */
export function jitParts(bytes: Buffer): { data: Buffer; instructions: Buffer } | undefined {
  if (bytes.length < 24) return undefined;
  const [dataSize, instructionsSize] = [8, 16].map((at) => Number(bytes.readBigUInt64LE(at))) as [
    number,
    number,
  ];
  // The page size is the writer's: 64 KB on Linux, 16 KB elsewhere and in older SDKs.
  const page = [0x4000, 0x10000].find((size) => bytes[size]) ?? 0x10000;
  const instructionsAt = Math.ceil((page + dataSize) / page) * page;
  if (instructionsAt + instructionsSize > bytes.length) return undefined;
  return {
    data: bytes.subarray(page, page + dataSize),
    instructions: bytes.subarray(instructionsAt, instructionsAt + instructionsSize),
  };
}
