import { type Binary, contentsOf } from "./binary/binary.ts";
import { LC, LoadCommands } from "./binary/macho.ts";
import { readThin } from "./binary/read.ts";
import { View } from "./binary/view.ts";

const TRAILER_MAGIC = 0xf6f6dcdc;
const TRAILER_SIZE = 16;
const APPLE_NAME = "__dart_app_snap";

/** The snapshot library that `dart compile exe` put inside this runtime, if it did. */
export function embeddedLibrary(runtime: Binary): Binary | undefined {
  const embedded =
    runtime.format === "elf" ? beforeTrailer(runtime) : (inNote(runtime) ?? inSection(runtime));
  return embedded && readThin(embedded.bytes);
}

function beforeTrailer({ bytes }: Binary): View | undefined {
  const file = new View(bytes, "the file");
  const end = file.size - TRAILER_SIZE;
  if (file.u64(end + 8) !== TRAILER_MAGIC) return undefined;
  return file.part(file.u64(end), end - file.u64(end), "the appended snapshot");
}

function inNote({ format, bytes }: Binary): View | undefined {
  if (format !== "macho") return undefined;
  const commands = new LoadCommands(bytes);
  const note = commands.all(LC.NOTE).find((command) => command.text(8, 16) === APPLE_NAME);
  return note && commands.file.part(note.u64(24), note.u64(32), "the embedded snapshot");
}

function inSection(runtime: Binary): View | undefined {
  const section = runtime.sections.find(({ name }) => name === "snapshot" || name.endsWith(`,${APPLE_NAME}`));
  return section && contentsOf(runtime, section);
}
