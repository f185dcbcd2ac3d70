import { readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ancestors } from "../../system/files/paths.ts";
import { fingerprint, linkStatus, status } from "../../system/files/status.ts";

const MAX_LINKS = 40;

/** Where a path leads, and whether it has led there since the step began. */
interface ResolvedPath {
  readonly real: string;
  readonly stats: Stats | undefined;
  /** `unsure` if a folder on the way changed in a manner that could hide a rename. */
  readonly kept: "yes" | "unsure" | "no";
}

/**
 * Tells whether a path led to the same bytes for the whole of a step. Equal contents before and after do not prove it,
 * and nor does the file's own status: a link may have been retargeted, or a folder renamed into place.
 */
export class FileGuard {
  readonly #startedAt: number;
  /** The inodes of the project's folder and those above it, whose entries change all the time. */
  readonly #busyFolders: ReadonlyMap<string, number | undefined>;
  readonly #fingerprints = new Map<string, string | undefined>();
  readonly #resolved = new Map<string, ResolvedPath>();

  constructor(scratchDir: string, projectRoot: string) {
    // File times come from a coarser clock than `Date.now()`, so the start is read from that clock too.
    this.#startedAt = statSync(scratchDir).ctimeMs;
    const folders = status(projectRoot) ? [...ancestors(realpathSync.native(projectRoot))] : [];
    this.#busyFolders = new Map(folders.map((folder) => [folder, status(folder)?.ino]));
  }

  /** Before `path` is read. */
  watch(path: string): void {
    if (!this.#fingerprints.has(path)) this.#fingerprints.set(path, fingerprintOf(path));
  }

  /** For a path that was watched. Ask only once the step has ended. */
  isUnchanged(path: string): boolean {
    return this.#fingerprints.get(path) === fingerprintOf(path) && this.#follow(path).kept !== "no";
  }

  /** For a path that was named only after a tool had read it. Ask only once the step has ended. */
  isUntouched(path: string): boolean {
    const stats = status(path);
    return stats !== undefined && !this.#isRecent(stats) && this.#follow(path).kept === "yes";
  }

  #isRecent({ ctimeMs }: Stats): boolean {
    // Some file systems round times down to one or two seconds.
    return ctimeMs + (ctimeMs % 1000 === 0 ? 2000 : 0) >= this.#startedAt;
  }

  #follow(path: string, links = 0): ResolvedPath {
    const resolved = this.#resolved.get(path) ?? this.#lookUp(path, links);
    this.#resolved.set(path, resolved);
    return resolved;
  }

  #lookUp(path: string, links: number): ResolvedPath {
    if (dirname(path) === path) return { real: path, stats: status(path), kept: "yes" };
    const parent = this.#follow(dirname(path), links);
    const real = join(parent.real, basename(path));
    const stats = linkStatus(real);
    const here: ResolvedPath = { real, stats, kept: parent.kept };
    if (!stats || parent.kept === "no") return here;

    if (stats.isSymbolicLink()) {
      const target = this.#isRecent(stats) || links > MAX_LINKS ? undefined : targetOf(real);
      if (target === undefined) return { ...here, kept: "no" };
      const resolved = this.#follow(target, links + 1);
      return resolved.kept === "yes" ? { ...resolved, kept: parent.kept } : resolved;
    }
    // A rename sets the change time of the folder and of its new parent. A new entry also sets the modification time.
    if (!stats.isDirectory() || !this.#isRecent(stats) || !(parent.stats && this.#isRecent(parent.stats)))
      return here;
    if (stats.ctimeMs !== stats.mtimeMs) return { ...here, kept: "no" };
    return this.#busyFolders.get(real) === stats.ino ? here : { ...here, kept: "unsure" };
  }
}

/** A folder counts by its listing, which a temporary file leaves as it was. */
function fingerprintOf(path: string): string | undefined {
  const stats = status(path);
  return stats?.isFile() ? fingerprint(stats) : undefined;
}

function targetOf(link: string): string | undefined {
  try {
    return resolve(dirname(link), readlinkSync(link));
  } catch {
    return undefined;
  }
}
