import { statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";

/** `dir`, then each folder above it. */
export function* ancestors(dir: string): Generator<string> {
  yield dir;
  if (dirname(dir) !== dir) yield* ancestors(dirname(dir));
}

export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    // A parent that is a file, or a folder that may not be read.
    return false;
  }
}

/** The nearest folder, from `start` upwards, that holds the file `name`. */
export function findUp(name: string, start: string): string | undefined {
  for (const dir of ancestors(start)) if (isFile(join(dir, name))) return dir;
  return undefined;
}

/** The way from `root` to `path`, with forward slashes on every system. */
export function posixRelative(root: string, path: string): string {
  return relative(root, path).split(sep).join("/");
}

export function isInside(root: string, path: string): boolean {
  const way = posixRelative(root, path);
  return way !== ".." && !way.startsWith("../") && !isAbsolute(way);
}

/** Whether joining `path` to a folder names something in that folder, on every system. */
export function isSafeRelative(path: string): boolean {
  const segments = path.split(/[/\\]/);
  return !/^[a-z]:|\0/i.test(path) && segments.every((segment) => !/^\.{0,2}$/.test(segment));
}
