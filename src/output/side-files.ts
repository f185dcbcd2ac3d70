import { writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Output } from "../core/artifacts.ts";
import { draftMark, SYMBOL_FILES, stemOf, suffixOf, symbolFiles } from "../dart/symbols/files.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { digestOf } from "../system/digest.ts";
import { temporaryName } from "../system/files/atomic.ts";
import { DEPFILE, patternWarning, renderPortableDepfile } from "../system/files/depfile.ts";
import { checkDestination, type OutputKind } from "../system/files/destination.ts";
import { isFile } from "../system/files/paths.ts";
import { status } from "../system/files/status.ts";
import type { Transaction } from "../system/files/transaction.ts";
import { RUN_SUBFOLDER } from "./place.ts";
import type { Publisher } from "./publisher.ts";
import { stageFile } from "./staging.ts";

interface SideFile {
  readonly path: string;
  /** Undefined for a plugin's own file, which may replace anything. */
  readonly kind: OutputKind | undefined;
  readonly digest: string;
  write(staged: string): void;
}

type Earlier = typeof import("../dart/symbols/earlier.ts");

/** The files that a build writes outside its output folders: the depfile, the symbols, and others emitted by absolute path. */
export class SideFiles {
  readonly #files: readonly SideFile[];
  /** The stem of each set of symbols among them. */
  readonly #stems: readonly string[];
  readonly #staged = new Map<SideFile, string>();
  #earlier: Earlier | undefined;

  constructor(
    private readonly pass: Publisher,
    outputs: readonly Output[],
  ) {
    this.#files = [...emittedFiles(pass).values(), ...depfileOf(pass, outputs)];
    for (const file of this.#outdated()) this.#destination(file);
    const symbols = this.#files.filter(({ path, kind }) => kind && kind !== DEPFILE && suffixOf(path));
    this.#stems = [...new Set(symbols.map(({ path }) => stemOf(path)))];
  }

  /** Refuses programs that would each write a different file to one path, so that only the last one's is left. */
  static checkApart(programs: readonly SideFiles[]): void {
    const digests = new Map<string, string>();
    for (const { path, digest } of programs.flatMap((program) => program.#files)) {
      if ((digests.get(path) ?? digest) !== digest) {
        throw new BuildError({
          code: "output-conflict",
          message: `Two programs of this build would each write their own ${path}.`,
          hint: 'Choose the path in a config function, from its "entry", or build each program with a command of its own.',
        });
      }
      digests.set(path, digest);
    }
  }

  /** Whether the build is one of many that nobody releases. */
  get #isDraft(): boolean {
    return this.pass.watching || this.pass.options.subfolder === RUN_SUBFOLDER;
  }

  get changed(): boolean {
    const isUnsettled = (stem: string): boolean =>
      this.#stale(stem).length > 0 || (!this.#isDraft && isFile(draftMark(stem)));
    return this.#outdated().length > 0 || this.#stems.some(isUnsettled);
  }

  /** It stages every file, since another build may replace one that is up to date before this one has the lock. */
  async stage(dir: string): Promise<void> {
    for (const file of this.#files) {
      const staged = temporaryName(join(dir, "side"));
      file.write(staged);
      this.#staged.set(file, staged);
    }
    if (this.#stems.length > 0) this.#earlier = await import("../dart/symbols/earlier.ts");
  }

  /** Each place is checked again, since this very build may have put another file there. */
  commit(transaction: Transaction): void {
    const outdated = this.#outdated();
    for (const stem of this.#stems) this.#clearSymbols(stem, outdated, transaction);
    for (const file of outdated)
      transaction.put(this.#staged.get(file) as string, this.#destination(file), "own");
  }

  /** Keeps the symbols that are about to be replaced, unless only `--watch` or `run` has built them. */
  #clearSymbols(stem: string, outdated: readonly SideFile[], transaction: Transaction): void {
    const { describeSameBuild, keepEarlier } = this.#earlier as Earlier;
    const replaced = outdated.filter(({ path }) => stemOf(path) === stem);
    const stale = this.#stale(stem);
    const differs = (file: SideFile): boolean =>
      suffixOf(file.path) !== "symbols" ||
      !status(file.path) ||
      !describeSameBuild(file.path, this.#staged.get(file) as string);
    const isOtherBuild = stale.length > 0 || replaced.some(differs);
    const mark = draftMark(stem);
    const isDraft = status(mark)?.size === 0;
    if (isOtherBuild && !isDraft) keepEarlier(stem, transaction);
    for (const path of stale) transaction.remove(path, "own");
    if (!this.#isDraft) transaction.remove(mark, [digestOf("")]);
    else if (isOtherBuild) transaction.write(mark, "", [digestOf("")]);
  }

  #outdated(): SideFile[] {
    return this.#files.filter(({ path, digest }) => this.pass.digests.ofPath(path) !== digest);
  }

  /** Files of an earlier set that this one lacks. With another build's map, a trace would get the wrong names. */
  #stale(stem: string): string[] {
    return symbolFiles(stem).filter((path) => !this.#files.some((file) => file.path === path));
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
        digest === debugInfo?.digest
          ? SYMBOL_FILES.symbols
          : digest === obfuscationMap?.digest
            ? SYMBOL_FILES["obfuscation.json"]
            : undefined;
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
