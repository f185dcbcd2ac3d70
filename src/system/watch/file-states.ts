import { createHash } from "node:crypto";
import { readdirSync, readFileSync, type Stats } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { fingerprint, linkStatus, status } from "../files/status.ts";

/** A larger file is judged by its status alone. */
const MAX_COMPARED_BYTES = 16 * 1024 * 1024;

/** What `pub get` and the plugins generate as a build starts. The build has seen that, so it needs no other. */
export function isGenerated(path: string): boolean {
  return path.includes(`${sep}.dart_tool${sep}`) || basename(path) === "pubspec.lock";
}

/** A digest of a file's bytes, or of the names in a folder. */
function contentsOf(path: string, stats: Stats | undefined): string | undefined {
  if (!stats || !(stats.isDirectory() || (stats.isFile() && stats.size <= MAX_COMPARED_BYTES)))
    return undefined;
  try {
    const contents = stats.isDirectory() ? readdirSync(path).join("/") : readFileSync(path);
    return createHash("sha256").update(contents).digest("hex");
  } catch {
    return undefined;
  }
}

interface State {
  readonly fingerprint: string;
  /** Known from a file's first change on, and for a folder from the start. */
  readonly contents?: string;
  /** The last change left the contents as they were. */
  readonly rewritten?: boolean;
}

/**
 * Remembers how some files were, to tell which have changed. They need not exist.
 *
 * A file that is rewritten with the same contents counts as changed once, since a build may have read other
 * contents in between. After that it does not, or a plugin that rewrites a source would keep a watch busy for ever.
 */
export class FileStates {
  #states = new Map<string, State>();

  get paths(): Iterable<string> {
    return this.#states.keys();
  }

  has(path: string): boolean {
    return this.#states.has(path);
  }

  /** Says whether the list differs. A file that is new to it, and was written or linked to after `readAt`, counts as changed. */
  replace(paths: Iterable<string>, readAt: number): boolean {
    const relinked = new Map<string, boolean>();
    const wasRelinked = (path: string): boolean => {
      if (!relinked.has(path)) {
        const link = linkStatus(path);
        const isNew = link?.isSymbolicLink() === true && link.ctimeMs >= readAt;
        relinked.set(path, isNew || (dirname(path) !== path && wasRelinked(dirname(path))));
      }
      return relinked.get(path) as boolean;
    };
    const first = (path: string): State => {
      const stats = status(path);
      if (stats && (stats.ctimeMs >= readAt || wasRelinked(path))) return { fingerprint: "unknown" };
      return {
        fingerprint: fingerprint(stats),
        contents: stats?.isDirectory() ? contentsOf(path, stats) : undefined,
      };
    };
    const before = this.#states;
    this.#states = new Map([...paths].map((path) => [path, before.get(path) ?? first(path)]));
    return before.size !== this.#states.size || [...before.keys()].some((path) => !this.#states.has(path));
  }

  /** Counts these files as unchanged, because dart-build or its tools wrote them. */
  ignoreOwnWrites(isOwn: (path: string) => boolean): void {
    for (const path of this.paths)
      if (isOwn(path)) this.#states.set(path, { fingerprint: fingerprint(status(path)) });
  }

  /** Whether `takeChanges` would have anything. */
  get hasChanges(): boolean {
    return [...this.paths].some((path) => this.#changeOf(path));
  }

  /** The paths that have changed since they were last taken. */
  takeChanges(): string[] {
    return [...this.paths].filter((path) => {
      const state = this.#changeOf(path);
      return state && this.#states.set(path, state);
    });
  }

  /** The file's new state, if it has changed. */
  #changeOf(path: string): State | undefined {
    const before = this.#states.get(path) as State;
    const stats = status(path);
    const now = fingerprint(stats);
    if (now === before.fingerprint) return undefined;
    const contents = contentsOf(path, stats);
    const state = {
      fingerprint: now,
      contents,
      rewritten: contents !== undefined && contents === before.contents,
    };
    // A folder's status changes whenever one of its files is replaced.
    if (!(state.rewritten && (before.rewritten || stats?.isDirectory()))) return state;
    this.#states.set(path, state);
    return undefined;
  }
}
