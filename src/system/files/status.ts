import { lstatSync, type Stats, statSync } from "node:fs";

/** Undefined if nothing can be seen at `path`, as when a parent is a file. A link is followed. */
export function status(path: string): Stats | undefined {
  return unlessHidden(statSync, path);
}

/** The same, but of a link itself. */
export function linkStatus(path: string): Stats | undefined {
  return unlessHidden(lstatSync, path);
}

function unlessHidden(stat: typeof statSync, path: string): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Changes whenever the file does. It holds the change time, which no program can set back, so it also shows an edit
 * that keeps the size and the modification time.
 */
export function fingerprint(stats: Stats | undefined): string {
  return stats ? `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "missing";
}

/** Finds the one of `paths` that is the file at `path`, whatever links or letter case lead to it. */
export function sameFileFinder(paths: Iterable<string>): (path: string) => string | undefined {
  let known: Map<string | undefined, string> | undefined;
  return (path) => {
    const wanted = identityOf(path);
    if (wanted === undefined) return undefined;
    known ??= new Map([...paths].map((candidate) => [identityOf(candidate), candidate]));
    return known.get(wanted);
  };
}

function identityOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    // Some network drives give every file the number 0.
    return stats?.isFile() && stats.ino !== 0n ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a file is there, and was changed at or after a time of the file system's clock. */
export function hasChangedSince(path: string, time: number): boolean {
  return (status(path)?.ctimeMs ?? 0) >= time;
}
