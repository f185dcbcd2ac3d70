import { CPUS, PLATFORMS, words } from "../../macho-words.ts";

export interface AppleOptions {
  platform: string;
  installName: string;
  minimumOs: string;
  rpaths: string[];
  encryptable: boolean;
}

const HEADER_SIZE = 32;
const LC = {
  idDylib: 0xd,
  segment: 0x19,
  signature: 0x1d,
  encryption: 0x2c,
  buildVersion: 0x32,
  rpath: 0x8000001c,
};

/** Sass's Mach-O library with the load commands that these options ask for. Its signature no longer holds, and goes. */
export function withLoadCommands(file: Buffer, options: AppleOptions) {
  const commands: Buffer[] = [];
  for (let at = HEADER_SIZE; commands.length < file.readUInt32LE(16); at += file.readUInt32LE(at + 4)) {
    commands.push(file.subarray(at, at + file.readUInt32LE(at + 4)));
  }
  const segments = commands.filter((command) => command.readUInt32LE(0) === LC.segment);
  const [text, linkEdit] = [segments[0], segments[segments.length - 1]];
  const codeAt = text.readUInt32LE(72 + 48);
  const end =
    commands.find((command) => command.readUInt32LE(0) === LC.signature)?.readUInt32LE(8) ?? file.length;
  linkEdit.writeUInt32LE(end - linkEdit.readUInt32LE(40), 48);

  const named = (kind: number, fields: number[], name: string) => {
    const [nameAt, bytes] = [12 + 4 * fields.length, Buffer.from(name)];
    const size = (nameAt + bytes.length + 8) & ~7;
    return Buffer.concat([words(kind, size, nameAt, ...fields), bytes], size);
  };
  const [major, minor = 0] = options.minimumOs.split(".").map(Number);
  const version = (major << 16) | (minor << 8);
  const replaced = [LC.idDylib, LC.buildVersion, LC.signature];
  const result = [
    named(LC.idDylib, [0, 0, 0], options.installName),
    words(LC.buildVersion, 24, PLATFORMS[options.platform as keyof typeof PLATFORMS], version, version, 0),
    ...commands.filter((command) => !replaced.includes(command.readUInt32LE(0))),
    ...options.rpaths.map((path) => named(LC.rpath, [], path)),
    ...(options.encryptable ? [words(LC.encryption, 24, codeAt, text.readUInt32LE(48) - codeAt, 0, 0)] : []),
  ];
  const table = Buffer.concat(result);
  const header = Buffer.concat(
    [file.subarray(0, 16), words(result.length, table.length), file.subarray(24, 32), table],
    codeAt,
  );
  return Buffer.concat([header, file.subarray(codeAt, end)]);
}

/** In place of the object file from which `dsymutil` would take the debugging information. */
export function emptyObject(cpu: string) {
  return words(0xfeedfacf, ...CPUS[cpu === "x64" ? "x86_64" : "arm64"], 1, 0, 0, 0, 0);
}
