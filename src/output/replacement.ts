import { readdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { isTemporaryName } from "../system/files/atomic.ts";
import { linkStatus, sameFileFinder, status } from "../system/files/status.ts";
import type { Transaction } from "../system/files/transaction.ts";
import { parentsOf } from "./bundles.ts";
import { MANIFEST, type ManifestFile, OWNED, readManifest, renderOwned } from "./manifest.ts";
import { type Occupants, sideManifest } from "./neighbours.ts";
import { removeEmptied } from "./owned.ts";

interface Plan {
  readonly dir: string;
  /** The same, from the output root. */
  readonly folder: string;
  /** Holds the new files and their manifest. */
  readonly staging: string;
  readonly files: readonly ManifestFile[];
  readonly occupants: Occupants;
  readonly inputs: ReadonlySet<string>;
  /** Whether `dir` has this very file. */
  holds(file: ManifestFile): boolean;
}

/**
 * Puts new files in an output folder. Only those that dart-build wrote there are replaced or removed.
 * The manifest goes first and comes back last, so a folder that has one is whole, even after a kill.
 */
export class Replacement {
  readonly #previous: readonly ManifestFile[];
  /** The previous build's files that this one lacks, unless the user has edited them. */
  readonly #stale: ReadonlySet<string>;
  /** Those of them that stay, because this build read them. */
  readonly #spared: readonly ManifestFile[];

  /** Changes nothing, and throws if something is in the way. */
  constructor(private readonly plan: Plan) {
    const { dir, files, holds } = plan;
    const { own, clashing, staying } = plan.occupants;
    for (const name of [MANIFEST, OWNED, ...staying.map(sideManifest)])
      if (linkStatus(join(dir, name)) && !readManifest(dir, name)) throw this.#foreign(name);
    this.#previous = [...own, ...clashing, readManifest(dir, OWNED)].flatMap((list) => list?.files ?? []);
    const inputAt = sameFileFinder(plan.inputs);
    const isInput = ({ path }: ManifestFile): boolean => inputAt(join(dir, path)) !== undefined;
    const wanted = new Set([...files, ...staying.flatMap((other) => other.files)].map(({ path }) => path));
    const unwanted = this.#previous.filter((file) => !wanted.has(file.path) && holds(file));
    this.#spared = unwanted.filter(isInput);
    this.#stale = new Set([
      ...unwanted.filter((file) => !isInput(file)).map(({ path }) => path),
      ...this.#litter(),
    ]);

    for (const folder of foldersOf(files)) {
      if (this.#remains(folder) && !status(join(dir, folder))?.isDirectory()) throw this.#foreign(folder);
    }
    const owned = new Set(this.#previous.map(({ path }) => path));
    for (const file of files.filter(({ path }) => this.#remains(path))) {
      if (linkStatus(join(dir, file.path))?.isDirectory()) this.#checkEmptied(file.path);
      else if (isInput(file) && !holds(file))
        throw conflict(join(dir, file.path), "is an input of this build");
      else if (!owned.has(file.path) && !holds(file)) throw this.#foreign(file.path);
    }
  }

  /** Takes the manifests away. With `whole`, the old files go too, and otherwise each stays until its successor arrives. */
  retire(transaction: Transaction, { whole }: { whole: boolean }): void {
    const { dir, staging, files, occupants } = this.plan;
    this.#listOwned(transaction, [...this.#previous, ...files]);
    for (const other of occupants.staying.filter(({ name }) => name === MANIFEST)) {
      const name = sideManifest(other);
      writeFileSync(join(staging, name), other.text);
      transaction.put(join(staging, name), join(dir, name), "own");
    }
    for (const { name } of [...occupants.own, ...occupants.clashing])
      transaction.remove(join(dir, name), "own");
    transaction.remove(join(dir, MANIFEST), "own");
    for (const path of this.#stale) transaction.remove(join(dir, path), "own");
    for (const file of whole ? files : [])
      if (!this.plan.holds(file) && linkStatus(join(dir, file.path))?.isFile())
        transaction.remove(join(dir, file.path), "own");
  }

  putFiles(transaction: Transaction): void {
    const { dir, staging, files } = this.plan;
    for (const { path } of files) transaction.put(join(staging, path), join(dir, path), "own");
  }

  finish(transaction: Transaction): void {
    const { dir, staging } = this.plan;
    transaction.put(join(staging, MANIFEST), join(dir, MANIFEST), "own");
    if (this.#spared.length > 0) this.#listOwned(transaction, this.#spared);
    else transaction.remove(join(dir, OWNED), "own");
  }

  /** Removes the folders that the stale files have left empty. */
  tidy(): void {
    const { dir } = this.plan;
    removeEmptied(
      [...this.#stale].map((path) => join(dir, path)),
      dir,
    );
  }

  #listOwned(transaction: Transaction, files: readonly ManifestFile[]): void {
    const staged = join(this.plan.staging, OWNED);
    writeFileSync(staged, renderOwned(files, this.plan.folder));
    transaction.put(staged, join(this.plan.dir, OWNED), "own");
  }

  /** The temporary files of a build that was killed while it moved files between file systems. */
  #litter(): string[] {
    return foldersOf(this.#previous).flatMap((folder) => {
      const dir = join(this.plan.dir, folder);
      const names = status(dir)?.isDirectory() ? readdirSync(dir) : [];
      return names.filter(isTemporaryName).map((name) => posix.join(folder, name));
    });
  }

  /** Whether something is still at `path` once the stale files are gone. */
  #remains(path: string): boolean {
    const goes = [path, ...parentsOf(path)].some((part) => this.#stale.has(part));
    return !goes && linkStatus(join(this.plan.dir, path)) !== undefined;
  }

  /** A file may take the place of a folder that holds only stale files. */
  #checkEmptied(folder: string): void {
    for (const entry of readdirSync(join(this.plan.dir, folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) this.#checkEmptied(path);
      else if (!this.#stale.has(path)) throw this.#foreign(path);
    }
  }

  #foreign(path: string): BuildError {
    return conflict(join(this.plan.dir, path), "was not written by dart-build");
  }
}

/** Each folder comes before those inside it. The first is the output folder itself. */
function foldersOf(files: readonly ManifestFile[]): string[] {
  return [...new Set(["", ...files.flatMap(({ path }) => parentsOf(path))])];
}

export function conflict(path: string, what: string): BuildError {
  return new BuildError({
    code: "output-conflict",
    message: `${path} ${what}, and the build would replace it.`,
    hint: "Move it away, or choose another folder with --out.",
  });
}
