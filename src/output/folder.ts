import { chmodSync, mkdirSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Bundle } from "../core/artifacts.ts";
import { programName } from "../dart/project/project.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { linkStatus } from "../system/files/status.ts";
import {
  MANIFEST,
  type ManifestFile,
  manifestFiles,
  OWNED,
  parseManifest,
  readManifest,
} from "./manifest.ts";
import { bundleOf, fullName, occupantsOf } from "./neighbours.ts";
import type { Publisher } from "./publisher.ts";
import { conflict, Replacement } from "./replacement.ts";
import { stageFile } from "./staging.ts";

export const STAGING = ".staging-";
/** In `--out`, held while its folders change. */
export const LOCK = ".dart-build.lock";

/** One folder under `--out`. New files are written beside it, and moved in only when the whole build has passed. */
export class OutputFolder {
  readonly dir: string;
  readonly #files: readonly ManifestFile[];
  #staging: string | undefined;

  constructor(
    private readonly pass: Publisher,
    readonly bundle: Bundle,
    private readonly manifest: string,
  ) {
    this.dir = join(pass.out, bundle.directory);
    this.#files = manifestFiles(bundle);
  }

  get changed(): boolean {
    return this.#staging !== undefined;
  }

  /** Gives a folder that holds the bundle: the output itself if it is up to date, and otherwise a new one. */
  stage(): string {
    if (this.#isCurrent()) return this.dir;
    const staging = createScratch(this.pass.out, STAGING);
    this.#staging = staging;
    for (const entry of this.bundle.entries) {
      const path = join(staging, entry.path);
      mkdirSync(dirname(path), { recursive: true });
      if ("symlink" in entry) {
        symlinkSync(entry.symlink, path);
      } else {
        stageFile(entry.file, path, this.pass.inputs);
        chmodSync(path, entry.executable ? 0o755 : 0o644);
      }
    }
    writeFileSync(join(staging, MANIFEST), this.manifest);
    return staging;
  }

  /** For a folder that has `changed`: new homes for the other programs in it that would lose a file to this one. */
  makeRoom(): OutputFolder[] {
    const { clashing } = occupantsOf(this.dir, parseManifest(this.manifest));
    const wanted = new Set(this.#files.map(({ path }) => path));
    return clashing.flatMap((other) => {
      if (!other.program) return [];
      const { package: name, entry } = other.program;
      const files = other.files.filter((file) => this.#holds(file));
      const edited = other.files.find(
        (file) => wanted.has(file.path) && !files.includes(file) && linkStatus(join(this.dir, file.path)),
      );
      if (edited) throw conflict(join(this.dir, edited.path), `was built from ${entry} and changed since`);
      if (files.length === 0) return [];
      // Every main.dart has its package's name, so another program may have moved to the usual place.
      const usual = posix.join(programName({ name, entry }), this.bundle.directory);
      const isFree = occupantsOf(join(this.pass.out, usual), other).clashing.length === 0;
      const directory = isFree ? usual : posix.join(fullName(other), this.bundle.directory);
      const bundle = bundleOf({ ...other, files }, this.dir, directory);
      const home = new OutputFolder(this.pass, bundle, other.text);
      this.pass.builds[0]?.report({
        code: "program-moved",
        severity: "warning",
        message: `The output of ${entry} moves to ${home.dir}, because this program has files of the same names.`,
        hint: "Build the programs in one command, or give each its own --out.",
      });
      return [home];
    });
  }

  /** For a folder that has `changed`. Throws if a file that is not dart-build's is in the way. */
  planReplacement(): Replacement {
    return new Replacement({
      dir: this.dir,
      staging: this.#staging as string,
      files: this.#files,
      occupants: occupantsOf(this.dir, parseManifest(this.manifest)),
      inputs: this.pass.inputs,
      holds: (file) => this.#holds(file),
    });
  }

  discard(): void {
    if (this.#staging) removeScratch(this.#staging);
  }

  #isCurrent(): boolean {
    if (readManifest(this.dir)?.text !== this.manifest || linkStatus(join(this.dir, OWNED))) return false;
    return this.#files.every((file) => this.#holds(file));
  }

  #holds(file: ManifestFile): boolean {
    const path = join(this.dir, file.path);
    const stats = linkStatus(path);
    if ("symlink" in file) return stats?.isSymbolicLink() === true && readlinkSync(path) === file.symlink;
    if (!stats?.isFile() || stats.size !== file.bytes) return false;
    const runnable = !file.executable || process.platform === "win32" || (stats.mode & 0o100) !== 0;
    return runnable && this.pass.digests.ofFile(path, stats)?.digest === file.sha256;
  }
}
