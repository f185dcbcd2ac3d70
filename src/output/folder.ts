import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Bundle } from "../core/artifacts.ts";
import { programName } from "../dart/project/project.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { linkStatus, sameFileFinder } from "../system/files/status.ts";
import type { Transaction } from "../system/files/transaction.ts";
import { formerFolders, removeFormerBuild } from "./former-build.ts";
import {
  MANIFEST,
  type ManifestFile,
  manifestFiles,
  movedManifest,
  OWNED,
  parseManifest,
  readManifest,
} from "./manifest.ts";
import { bundleOf, type Incoming, isSameProgram, occupantsOf } from "./neighbours.ts";
import { holds, removeEmptied } from "./owned.ts";
import { fullName, STAGING } from "./place.ts";
import type { Publisher } from "./publisher.ts";
import { conflict, Replacement } from "./replacement.ts";
import { stageFile } from "./staging.ts";

/** One folder under `--out`. New files are written beside it, and moved in only when the whole build has passed. */
export class OutputFolder {
  readonly dir: string;
  readonly #files: readonly ManifestFile[];
  readonly #manifest: Incoming;
  readonly #removed: string[] = [];
  #staging: string | undefined;

  constructor(
    private readonly pass: Publisher,
    private readonly root: string,
    private readonly folder: string,
    readonly bundle: Bundle,
    manifest: string,
    origin: Pick<Incoming, "packageRoot" | "inOwnPackage"> = {},
  ) {
    this.dir = join(root, folder);
    this.#manifest = { ...parseManifest(manifest), ...origin };
    this.#files = manifestFiles(bundle);
  }

  get changed(): boolean {
    return this.#staging !== undefined;
  }

  get hasFormerBuild(): boolean {
    return formerFolders(this.root, this.#manifest, this.folder).length > 0;
  }

  /** Gives a folder that holds the bundle: the output itself if it is up to date, and otherwise a new one. */
  stage(): string {
    if (this.#isCurrent()) return this.dir;
    const staging = createScratch(this.root, STAGING);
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
    writeFileSync(join(staging, MANIFEST), this.#manifest.text);
    return staging;
  }

  /** For a folder that has `changed`: new homes for the other programs in it that would lose a file to this one. */
  makeRoom(published: readonly OutputFolder[]): OutputFolder[] {
    const { clashing } = occupantsOf(this.dir, this.#manifest);
    const wanted = new Set(this.#files.map(({ path }) => path));
    return clashing.flatMap((other) => {
      if (!other.program) return [];
      const { package: name, entry } = other.program;
      const files = other.files.filter((file) => this.#holds(file));
      const edited = other.files.find(
        (file) => wanted.has(file.path) && !files.includes(file) && linkStatus(join(this.dir, file.path)),
      );
      if (edited) throw conflict(join(this.dir, edited.path), `was built from ${entry} and changed since`);
      const isRebuilt = published.some((folder) => isSameProgram(other, folder.#manifest));
      if (files.length === 0 || isRebuilt) return [];
      // Every main.dart has its package's name, so another program may have moved to the usual place.
      const usual = posix.join(programName({ name, entry }), this.bundle.directory);
      const isFree = occupantsOf(join(this.root, usual), other).clashing.length === 0;
      const directory = isFree ? usual : posix.join(fullName(other), this.bundle.directory);
      const bundle = bundleOf({ ...other, files }, this.dir, directory);
      const home = new OutputFolder(this.pass, this.root, directory, bundle, movedManifest(other, directory));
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
      folder: this.folder,
      staging: this.#staging as string,
      files: this.#files,
      occupants: occupantsOf(this.dir, this.#manifest),
      inputs: this.pass.inputs,
      holds: (file) => this.#holds(file),
    });
  }

  /** Removes this program's builds from its other usual folders. A file that a `changed` folder now has stays. */
  removeFormerBuilds(changed: readonly OutputFolder[], transaction: Transaction): void {
    const inputAt = sameFileFinder(this.pass.inputs);
    const fresh = new Set(changed.flatMap((other) => other.#files.map(({ path }) => join(other.dir, path))));
    const isNeeded = (path: string): boolean => fresh.has(path) || inputAt(path) !== undefined;
    for (const folder of formerFolders(this.root, this.#manifest, this.folder)) {
      const dir = join(this.root, folder);
      this.#removed.push(...removeFormerBuild(dir, this.#manifest, isNeeded, transaction));
      this.pass.builds[0]?.report({
        code: "program-moved",
        severity: "info",
        message: `The outdated build in ${dir} is removed, since its program now goes to another folder or is gone.`,
      });
    }
  }

  /** Removes the folders that `removeFormerBuilds` has left empty. */
  tidy(): void {
    removeEmptied(this.#removed, this.root);
  }

  discard(): void {
    if (this.#staging) removeScratch(this.#staging);
  }

  #isCurrent(): boolean {
    if (readManifest(this.dir)?.text !== this.#manifest.text || linkStatus(join(this.dir, OWNED)))
      return false;
    if (occupantsOf(this.dir, this.#manifest).own.length > 1) return false;
    return this.#files.every((file) => this.#holds(file));
  }

  #holds(file: ManifestFile): boolean {
    if (!holds(this.dir, file, (path) => this.pass.digests.ofFile(path)?.digest)) return false;
    if ("symlink" in file || !file.executable || process.platform === "win32") return true;
    return ((linkStatus(join(this.dir, file.path))?.mode ?? 0) & 0o100) !== 0;
  }
}
