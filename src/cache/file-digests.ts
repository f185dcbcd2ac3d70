import { readdirSync, type Stats } from "node:fs";
import type { HashedFile } from "../system/digest.ts";
import { digestOf, hashFile } from "../system/digest.ts";
import { fingerprint, status } from "../system/files/status.ts";
import { ProjectState } from "./project-state.ts";

export const ABSENT = "absent";

/** A file written within one tick of a coarse clock can change again and keep its status. */
const FRESH_MS = 2500;
const MAX_REMEMBERED = 100_000;
const STATE = "file-digests";

type Remembered = [path: string, [fingerprint: string, digest: string]][];

/** By path. A builder keeps one between its passes, so that it is read from the cache only once. */
export type KnownDigests = Map<string, [fingerprint: string, digest: string]>;

/** Digests of the user's and the SDK's files, remembered by their fingerprints. */
export class FileDigests {
  readonly #known: KnownDigests;
  #learned = false;

  constructor(
    private readonly state: ProjectState,
    known: KnownDigests = new Map(),
  ) {
    this.#known = known;
    if (known.size === 0)
      for (const [path, entry] of state.read<Remembered>(STATE) ?? []) known.set(path, entry);
  }

  /** Undefined if there is no regular file at `path`. */
  ofFile(path: string, stats: Stats | undefined = status(path)): HashedFile | undefined {
    if (!stats?.isFile()) return undefined;
    const before = fingerprint(stats);
    const [known, digest] = this.#known.get(path) ?? [];
    if (digest && known === before) return { kind: "file", path, digest, size: stats.size };

    const settled = Date.now() - stats.ctimeMs > FRESH_MS;
    const file = hashFile(path);
    this.#known.delete(path);
    // If another file took its place meanwhile, the digest may be of that one.
    const after = settled ? status(path) : undefined;
    if (after && fingerprint(after) === before) {
      this.#known.set(path, [before, file.digest]);
      this.#learned = true;
    }
    return file;
  }

  /** A digest of a file's contents or a folder's listing, or `ABSENT`. */
  ofPath(path: string): string {
    const stats = status(path);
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

/** As `FileDigests.ofPath`, with no memory. */
export function digestPath(path: string): string {
  return new FileDigests(new ProjectState(undefined, "")).ofPath(path);
}
