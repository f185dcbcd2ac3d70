import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { Binary } from "./binary.ts";
import { isElf, readElf } from "./elf.ts";
import { isMachO, readMachO } from "./macho.ts";
import { isPe, readPe } from "./pe.ts";
import { isUniversal, splitUniversal } from "./universal.ts";
import { asBuffer } from "./view.ts";

/** Files that people pass by mistake, by how they start. */
const LOOKALIKES: readonly [start: string, what: string, hint: string][] = [
  ["\x90\xab\xcd\xef", "a kernel file", "Only release and profile builds have a snapshot."],
  ["\xdc\xdc\xf6\xf6", "a JIT snapshot", "Build it with `--format aot`."],
  ["\xf5\xf5\xdc\xdc", "a bare snapshot blob", "Pass the library of a release or profile build."],
  ["PK\x03\x04", "a zip archive", "Unpack it, and pass the libapp.so or App.framework inside."],
  ["version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull` to get the file itself."],
];

/** Whether the bytes start like an ELF, Mach-O or PE file. */
export function isBinary(bytes: Uint8Array): boolean {
  return isElf(bytes) || isMachO(bytes) || isUniversal(bytes) || isPe(bytes);
}

/** Reads any ELF, Mach-O or PE file. A universal file gives one binary for each CPU; any other gives one. */
export function readBinaries(bytes: Uint8Array): Binary[] {
  return isUniversal(bytes) ? splitUniversal(bytes).map(readMachO) : [readThin(bytes)];
}

export function readThin(bytes: Uint8Array): Binary {
  if (isElf(bytes)) return readElf(bytes);
  if (isMachO(bytes)) return readMachO(bytes);
  if (isPe(bytes)) return readPe(bytes);
  const start = asBuffer(bytes).toString("latin1", 0, 32);
  const [, what, hint] = LOOKALIKES.find(([prefix]) => start.startsWith(prefix)) ?? [];
  throw new BuildError({
    code: "not-a-binary",
    message:
      bytes.length === 0
        ? "The file is empty."
        : `The file is ${what ? `${what}, ` : ""}not an ELF, Mach-O or PE binary.`,
    hint: hint ?? "Pass a library, framework or executable that Dart's AOT compiler made.",
  });
}
