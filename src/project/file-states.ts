import { type Stats, statSync } from "node:fs";

export function stat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A parent that is a file, or a folder that may not be read.
    return undefined;
  }
}

function stateOf(stats: Stats | undefined): string {
  return stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : "missing";
}

/** Remembers how some files were, to tell which have changed. They need not exist. */
export class FileStates {
  #states = new Map<string, string>();

  constructor(paths: Iterable<string> = []) {
    this.replace(paths, Number.POSITIVE_INFINITY);
  }

  get paths(): Iterable<string> {
    return this.#states.keys();
  }

  /** Says whether the list differs. A file that is new to it, and was written after `readAt`, counts as changed. */
  replace(paths: Iterable<string>, readAt: number): boolean {
    const first = (stats: Stats | undefined): string =>
      stats && stats.ctimeMs >= readAt ? "unknown" : stateOf(stats);
    const before = this.#states;
    this.#states = new Map([...paths].map((path) => [path, before.get(path) ?? first(stat(path))]));
    return before.size !== this.#states.size || [...before.keys()].some((path) => !this.#states.has(path));
  }

  /** Takes these files as they are now, because dart-build or its tools wrote them. */
  excuse(isOwn: (path: string) => boolean): void {
    for (const path of this.paths) if (isOwn(path)) this.#states.set(path, stateOf(stat(path)));
  }

  /** Whether `takeChanges` would have anything. */
  get hasChanges(): boolean {
    return [...this.#states].some(([path, state]) => stateOf(stat(path)) !== state);
  }

  /** The paths that have changed since they were last taken. */
  takeChanges(): string[] {
    return [...this.#states].flatMap(([path, before]) => {
      const state = stateOf(stat(path));
      this.#states.set(path, state);
      return state === before ? [] : path;
    });
  }
}
