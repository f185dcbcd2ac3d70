import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { FileDigests } from "../cache/file-digests.ts";
import type { Bundle } from "../contract/artifacts.ts";
import { BuildError } from "../diagnostics/diagnostic.ts";
import { createScratch, removeScratch } from "../files/scratch.ts";
import { MANIFEST, type ManifestFile, manifestFiles, readManifest } from "./manifest.ts";

/**
 * One folder under `--out`. New files are written beside it and moved in only when the whole build has passed.
 * The manifest says which files there are dart-build's; no other is ever replaced or removed.
 */
export class OutputFolder {
  readonly dir: string;
  readonly #files: readonly ManifestFile[];
  #staging: string | undefined;

  constructor(
    private readonly out: string,
    readonly bundle: Bundle,
    private readonly manifest: string,
    private readonly digests: FileDigests,
  ) {
    this.dir = join(out, bundle.directory);
    this.#files = manifestFiles(bundle);
  }

  get changed(): boolean {
    return this.#staging !== undefined;
  }

  /** Gives a folder that holds the bundle: the output itself if it is up to date, and otherwise a new one. */
  stage(): string {
    if (readManifest(this.dir)?.text === this.manifest && this.#files.every((file) => this.#holds(file)))
      return this.dir;
    const staging = createScratch(this.out, ".staging-");
    this.#staging = staging;
    for (const entry of this.bundle.entries) {
      const path = join(staging, entry.path);
      mkdirSync(dirname(path), { recursive: true });
      if ("symlink" in entry) {
        symlinkSync(entry.symlink, path);
      } else {
        // A copy, never a link: the user may edit or sign the output.
        copyFileSync(entry.file.path, path, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
        chmodSync(path, entry.executable ? 0o755 : 0o644);
      }
    }
    writeFileSync(join(staging, MANIFEST), this.manifest);
    return staging;
  }

  /** Throws if committing would overwrite something that is not dart-build's. */
  checkOwnership(): void {
    const previous = readManifest(this.dir);
    const owned = new Set(previous?.files.flatMap(({ path }) => withParents(path)));
    const exists = (path: string): boolean => statusOf(join(this.dir, path)) !== undefined;
    const foreign =
      !previous && exists(MANIFEST)
        ? MANIFEST
        : this.#files.find((file) => !owned.has(file.path) && exists(file.path) && !this.#holds(file))?.path;
    if (foreign === undefined) return;
    throw new BuildError({
      code: "output-conflict",
      message: `${join(this.dir, foreign)} was not written by dart-build, and the build would replace it.`,
      hint: "Move it away, or choose another folder with --out.",
    });
  }

  /** Synchronous, so that no signal handler runs in the middle. The manifest goes first, to own what follows. */
  commit(): void {
    if (!this.#staging) return;
    const wanted = new Set(this.#files.map(({ path }) => path));
    for (const file of readManifest(this.dir)?.files ?? []) {
      if (!wanted.has(file.path) && this.#holds(file)) this.#remove(file.path);
    }
    for (const path of [MANIFEST, ...wanted]) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      renameSync(join(this.#staging, path), join(this.dir, path));
    }
  }

  discard(): void {
    if (this.#staging) removeScratch(this.#staging);
  }

  #holds(file: ManifestFile): boolean {
    const path = join(this.dir, file.path);
    const stats = statusOf(path);
    if ("symlink" in file) return stats?.isSymbolicLink() === true && readlinkSync(path) === file.symlink;
    if (!stats?.isFile() || stats.size !== file.bytes) return false;
    const runnable = !file.executable || process.platform === "win32" || (stats.mode & 0o100) !== 0;
    return runnable && this.digests.ofFile(path, stats)?.digest === file.sha256;
  }

  #remove(path: string): void {
    rmSync(join(this.dir, path));
    try {
      for (const folder of withParents(path).slice(1)) rmdirSync(join(this.dir, folder));
    } catch {
      // The folder still holds something.
    }
  }
}

/** `a/b/c`, `a/b`, `a`. */
function withParents(path: string): string[] {
  const parts = path.split("/");
  return parts.map((_, index) => parts.slice(0, parts.length - index).join("/"));
}

function statusOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
