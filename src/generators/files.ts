import { basename, join } from "node:path";
import type { Build } from "../core/build.ts";
import type { HashedFile } from "../system/digest.ts";
import { isTemporaryName } from "../system/files/atomic.ts";
import { Globs, type Search, wayFrom } from "../system/files/globs.ts";
import { ancestors, isInside } from "../system/files/paths.ts";
import { linkStatus, status } from "../system/files/status.ts";
import type { Generator } from "./generator.ts";
import type { Account, Entry } from "./ledger.ts";

/** Files by their path from the generator's folder. */
export type Files = ReadonlyMap<string, HashedFile>;

/** The files that are among a generator's outputs now. */
export interface Outputs {
  readonly all: Files;
  /** Those that it created, and that nobody has changed since. */
  readonly owned: ReadonlyMap<string, Entry>;
  /** The rest. They are never deleted or overwritten by dart-build. */
  readonly others: Files;
}

/** Finds and digests what a generator's globs match. */
export class GeneratorFiles {
  readonly inputGlobs: Globs;
  readonly outputGlobs: Globs;
  readonly #search: Search;

  /** @param code Globs for the generator's own code. */
  constructor(
    private readonly build: Build,
    private readonly generator: Pick<Generator, "cwd" | "inputs" | "outputs" | "tool">,
    code: readonly string[],
  ) {
    const { cwd, inputs, outputs, tool } = generator;
    const { out, cacheDir } = build.options;
    this.inputGlobs = new Globs(cwd, [...inputs, ...code], { dot: tool !== undefined });
    this.outputGlobs = new Globs(cwd, outputs, { dot: tool !== undefined });
    this.#search = { avoid: [join(build.project.root, "build"), cacheDir, ...(out ? [out] : [])] };
  }

  pathOf(path: string): string {
    return join(this.generator.cwd, path);
  }

  /** Whether a result may hold this path. */
  mayWrite(path: string): boolean {
    const isAmongSources = this.generator.tool && !path.startsWith("../") && this.inputGlobs.has(path);
    return isAmongSources || this.outputGlobs.has(path);
  }

  /** Whether a result may name this path as one that was read. */
  mayRead(path: string): boolean {
    return this.build.packages.all.some(({ root }) => isInside(root, this.pathOf(path)));
  }

  /** What is tracked inside a step is in its key, and a folder's listing changes with the outputs. So track only outside one. */
  findInputs(outputs: Pick<Files, "has">, track?: (path: string) => void): string[] {
    const { cwd } = this.generator;
    // A glob that starts above the folder can lead back towards it.
    const detours = [...ancestors(cwd)].map((dir, up) => `${"../".repeat(up + 1)}${basename(dir)}/`);
    const shortest = (path: string): string =>
      detours.some((detour) => path.startsWith(detour)) ? wayFrom(cwd, path) : path;
    const isOutput = (path: string): boolean => outputs.has(path) || this.outputGlobs.has(path);
    return this.inputGlobs.find({ ...this.#search, track }).filter((path) => !isOutput(shortest(path)));
  }

  /** The files that a run might rewrite: its outputs and, for a known tool, the inputs in its own folder. */
  findWritable(account: Account): string[] {
    const sources = this.generator.tool ? this.inputGlobs.find({ ...this.#search, inRootOnly: true }) : [];
    return [...new Set([...this.findOutputs(account), ...sources])];
  }

  findOutputs({ entries }: Account, track?: (path: string) => void): string[] {
    const matches = this.outputGlobs
      .find({ ...this.#search, track })
      .filter((path) => !isTemporaryName(path));
    // An earlier command's file, or one that a known tool reported, need not match.
    const recorded = entries.map(({ path }) => path).filter((path) => status(this.pathOf(path))?.isFile());
    return [...new Set([...matches, ...recorded])].sort();
  }

  readInputs({ all }: Outputs): Files {
    return this.read(this.findInputs(all, (path) => this.build.track(path)));
  }

  readOutputs(account: Account): Outputs {
    return this.classify(this.read(this.findOutputs(account, (path) => this.build.track(path))), account);
  }

  classify(all: Files, { entries }: Account): Outputs {
    const isUnchanged = ({ path, digest }: Entry): boolean =>
      all.get(path)?.digest === digest && this.isRegular(path);
    const owned = new Map(entries.filter(isUnchanged).map((entry) => [entry.path, entry]));
    return { all, owned, others: new Map([...all].filter(([path]) => !owned.has(path))) };
  }

  /** A link cannot be restored from its contents. */
  isRegular(path: string): boolean {
    return linkStatus(this.pathOf(path))?.isFile() === true;
  }

  /** Passes over a path that is not a file, such as an editor's temporary one that is gone since its folder was listed. */
  read(paths: Iterable<string>, hash = (path: string): HashedFile => this.build.file(path)): Files {
    const files = new Map<string, HashedFile>();
    for (const path of paths) {
      try {
        files.set(path, hash(this.pathOf(path)));
      } catch (error) {
        if (status(this.pathOf(path))?.isFile()) throw error;
      }
    }
    return files;
  }
}

export function digestsOf(files: Files): Record<string, string> {
  return Object.fromEntries([...files].map(([path, { digest }]) => [path, digest]));
}
