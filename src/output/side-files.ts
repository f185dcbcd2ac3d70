import { writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Output } from "../core/artifacts.ts";
import { companionsOf, NAME_MAP, SYMBOLS } from "../dart/symbols/files.ts";
import { digestOf } from "../system/digest.ts";
import { DEPFILE, patternWarning, renderPortableDepfile } from "../system/files/depfile.ts";
import { checkDestination, type OutputKind } from "../system/files/destination.ts";
import { status } from "../system/files/status.ts";
import type { Transaction } from "../system/files/transaction.ts";
import type { Publisher } from "./publisher.ts";
import { stageFile } from "./staging.ts";

interface SideFile {
  readonly path: string;
  /** Undefined for a plugin's own file, which may replace anything. */
  readonly kind: OutputKind | undefined;
  readonly digest: string;
  write(staged: string): void;
}

/** The files that a build writes outside its output folders: the depfile, and those emitted by absolute path. */
export class SideFiles {
  readonly #outdated: readonly SideFile[];
  readonly #symbols: readonly string[];
  readonly #stale: readonly string[];
  #keepEarlier: ((transaction: Transaction) => void) | undefined;
  #staged: readonly { readonly file: SideFile; readonly staged: string }[] = [];

  constructor(
    private readonly pass: Publisher,
    outputs: readonly Output[],
  ) {
    const emitted = emittedFiles(pass);
    const files = [...emitted.values(), ...depfileOf(pass, outputs)];
    this.#outdated = files.filter(({ path, digest }) => pass.digests.ofPath(path) !== digest);
    for (const file of this.#outdated) this.#destination(file);
    this.#symbols = files.filter(({ kind }) => kind === SYMBOLS).map(({ path }) => path);
    // With a map from another build, a stack trace would be decoded to the wrong names.
    this.#stale = this.#symbols.flatMap(companionsOf).filter((path) => !emitted.has(path));
  }

  get changed(): boolean {
    return this.#outdated.length + this.#stale.length > 0;
  }

  async stage(dir: string): Promise<void> {
    this.#staged = this.#outdated.map((file, index) => ({ file, staged: join(dir, `side-${index}`) }));
    for (const { file, staged } of this.#staged) file.write(staged);
    if (this.#outdated.length === 0) return;
    const { describeSameBuild, keepEarlier } = await import("../dart/symbols/earlier.ts");
    // The linker may give the same code another id, and then only a companion is replaced.
    const replaced = this.#symbols.filter((path) => {
      const next = this.#staged.find(({ file }) => file.path === path);
      if (next) return !status(path) || !describeSameBuild(path, next.staged);
      return this.#outdated.some((file) => companionsOf(path).includes(file.path));
    });
    this.#keepEarlier = (transaction) => {
      for (const path of replaced) keepEarlier(path, dir, transaction);
    };
  }

  /** Each place is checked again, since this very build may have put another file there. */
  commit(transaction: Transaction): void {
    this.#keepEarlier?.(transaction);
    for (const path of this.#stale) transaction.remove(path, "own");
    for (const { file, staged } of this.#staged) transaction.put(staged, this.#destination(file), "own");
  }

  #destination({ path, kind }: SideFile): string {
    if (kind) return checkDestination(path, kind, this.pass.inputs);
    // A folder is never replaced, whoever asks.
    if (status(path)?.isDirectory()) checkDestination(path, { name: "a file", matches: () => false });
    return path;
  }
}

function emittedFiles({ builds, inputs }: Publisher): Map<string, SideFile> {
  const files = new Map<string, SideFile>();
  for (const { emitted, library, snapshot } of builds) {
    const { debugInfo, obfuscationMap } = library ?? snapshot ?? {};
    for (const { path, file } of emitted.filter(({ path }) => isAbsolute(path))) {
      const { digest } = file;
      const kind =
        digest === debugInfo?.digest ? SYMBOLS : digest === obfuscationMap?.digest ? NAME_MAP : undefined;
      files.set(path, { path, kind, digest, write: (staged) => stageFile(file, staged, inputs) });
    }
  }
  return files;
}

function depfileOf(
  { options: { depfile: path }, inputs, builds }: Publisher,
  outputs: readonly Output[],
): SideFile[] {
  if (!path) return [];
  const artifacts = [...new Set(outputs.map(({ artifact }) => artifact))];
  const warning = patternWarning(artifacts);
  if (warning) builds[0]?.report(warning);
  // Make and Ninja would run every time for an input that does not exist.
  const text = renderPortableDepfile(artifacts, [...inputs].filter(status).sort());
  return [{ path, kind: DEPFILE, digest: digestOf(text), write: (staged) => writeFileSync(staged, text) }];
}
