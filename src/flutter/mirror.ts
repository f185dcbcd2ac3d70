import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";

/**
 * Makes `to` a copy of the file or folder `from`, or removes it if there is none. What is already right is not
 * touched, so the native build does not redo what depends on it. Gives the paths of the copy's files.
 * With `trustTimes`, files of one size and age count as equal without being read.
 */
export function mirror(from: string, to: string, trustTimes = false): string[] {
  const source = lstatSync(from, { throwIfNoEntry: false });
  const existing = lstatSync(to, { throwIfNoEntry: false });
  const upToDate =
    source !== undefined && existing !== undefined && isSame(from, source, to, existing, trustTimes);
  // Delete instead of overwriting, because macOS caches a file's signature for as long as the file exists.
  if (!upToDate) rmSync(to, { recursive: true, force: true });
  if (!source) return [];
  mkdirSync(source.isDirectory() ? to : dirname(to), { recursive: true });
  if (source.isDirectory()) {
    const names = new Set([...readdirSync(from), ...readdirSync(to)].sort());
    return [...names].flatMap((name) => mirror(join(from, name), join(to, name), trustTimes));
  }
  if (source.isSymbolicLink()) {
    if (!upToDate) symlinkSync(readlinkSync(from), to);
    return [];
  }
  if (!upToDate) {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    // An SDK's files may be read-only.
    chmodSync(to, source.mode | 0o644);
    utimesSync(to, source.atime, source.mtime);
  }
  return [to];
}

function isSame(from: string, source: Stats, to: string, existing: Stats, trustTimes: boolean): boolean {
  if (source.isDirectory()) return existing.isDirectory();
  if (source.isSymbolicLink()) return existing.isSymbolicLink() && readlinkSync(from) === readlinkSync(to);
  if (!existing.isFile() || source.size !== existing.size) return false;
  if (trustTimes && source.mtime.getTime() === existing.mtime.getTime()) return true;
  return readFileSync(from).equals(readFileSync(to));
}
