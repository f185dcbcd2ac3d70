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
