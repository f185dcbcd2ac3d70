import type { Binary } from "../../../snapshot/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";

const HEADER_SIZE = 32;
const COMMAND_COUNT = 16;
const COMMANDS_SIZE = 20;

const ID_DYLIB = 0xd;
/** A dependency that is plain, lazy, weak, re-exported or upward. */
const LOAD_DYLIB = [0xc, 0x20, 0x80000018, 0x8000001f, 0x80000023];

/**
 * What `install_name_tool -id -change` does, on any host: a copy of the Mach-O library at `path` with a new name,
 * and new names for the libraries that it loads. A signature that it had is no longer valid.
 */
export function renameLibraries(
  binary: Binary,
  path: string,
  ownName: string,
  newNames: ReadonlyMap<string | undefined, string>,
): Buffer {
  const file = Buffer.from(binary.bytes);
  const commands: Buffer[] = [];
  for (let at = HEADER_SIZE; commands.length < file.readUInt32LE(COMMAND_COUNT); ) {
    const command = file.subarray(at, at + file.readUInt32LE(at + 4));
    const type = command.readUInt32LE(0);
    const name = type === ID_DYLIB ? ownName : LOAD_DYLIB.includes(type) && newNames.get(nameIn(command));
    commands.push(name ? withName(command, name) : command);
    at += command.length;
  }

  const table = Buffer.concat(commands);
  const stored = binary.sections.filter(({ offset, fileSize }) => offset > 0 && fileSize > 0);
  if (stored.some(({ offset }) => offset < HEADER_SIZE + table.length)) {
    throw new BuildError({
      code: "native-library-no-room",
      message: `The header of ${path} has no room for the name ${ownName}.`,
      hint: "Link the library with -Wl,-headerpad_max_install_names.",
    });
  }
  file.fill(0, HEADER_SIZE, HEADER_SIZE + file.readUInt32LE(COMMANDS_SIZE));
  file.set(table, HEADER_SIZE);
  file.writeUInt32LE(table.length, COMMANDS_SIZE);
  return file;
}

function nameIn(command: Buffer): string | undefined {
  return command.toString("utf8", command.readUInt32LE(8)).split("\0", 1)[0];
}

function withName(command: Buffer, name: string): Buffer {
  const start = Math.min(command.readUInt32LE(8), command.length);
  // The name ends in a zero, and the command at a multiple of 8.
  const renamed = Buffer.alloc((start + Buffer.byteLength(name) + 8) & ~7);
  command.copy(renamed, 0, 0, start);
  renamed.write(name, start);
  renamed.writeUInt32LE(renamed.length, 4);
  return renamed;
}
