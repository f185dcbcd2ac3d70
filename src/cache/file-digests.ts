import { readdirSync, type Stats, statSync } from "node:fs";
import type { HashedFile } from "../contract/artifacts.ts";
import { digestOf, hashFile } from "./digest.ts";
import type { ProjectState } from "./project-state.ts";

export const ABSENT = "absent";

/** A file written within one tick of a coarse clock can change again and keep its status. */
const FRESH_MS = 2500;
const MAX_REMEMBERED = 100_000;
const STATE = "file-digests";

type Remembered = [path: string, [status: string, digest: string]][];

/**
 * Digests of the user's and the SDK's files, remembered by file status. The status includes the change time,
 * which no program can set back, so an edit that keeps the size and the modification time is still seen.
 */
export class FileDigests {
  readonly #known: Map<string, [status: string, digest: string]>;
  #learned = false;

  constructor(private readonly state: ProjectState) {
    this.#known = new Map(state.read<Remembered>(STATE));
  }

  /** Undefined if there is no regular file at `path`. */
  ofFile(path: string, stats = statusOf(path)): HashedFile | undefined {
    if (!stats?.isFile()) return undefined;
    const status = `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}`;
    const [knownStatus, digest] = this.#known.get(path) ?? [];
    if (digest && knownStatus === status) return { kind: "file", path, digest, size: stats.size };

    const settled = Date.now() - stats.ctimeMs > FRESH_MS;
    const file = hashFile(path);
    this.#known.delete(path);
    if (settled) {
      this.#known.set(path, [status, file.digest]);
      this.#learned = true;
    }
    return file;
  }

  /** A digest of a file's contents or a folder's listing, or `ABSENT`. */
  ofPath(path: string): string {
    const stats = statusOf(path);
    try {
      if (!stats?.isDirectory()) return (stats && this.ofFile(path, stats)?.digest) ?? ABSENT;
      const names = readdirSync(path, { withFileTypes: true }).map(
        (entry) => entry.name + (entry.isDirectory() ? "/" : ""),
      );
      return digestOf(`folder\0${names.sort().join("\0")}`);
    } catch (error) {
      return `unreadable: ${(error as NodeJS.ErrnoException).code}`;
    }
  }

  save(): void {
    if (this.#learned) this.state.write(STATE, [...this.#known].slice(-MAX_REMEMBERED));
  }
}

function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
