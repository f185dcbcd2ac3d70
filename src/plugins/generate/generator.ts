import { chmodSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Build } from "../../core/build.ts";
import type { Resident } from "../../core/resident.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { updateFiles } from "../../system/files/generated-files.ts";
import { Globs, type Search, wayFrom } from "../../system/files/globs.ts";
import { withLock } from "../../system/files/lock.ts";
import { status } from "../../system/files/status.ts";
import { type Command, resolveCommand } from "./command.ts";
import { type Entries, Ledger } from "./ledger.ts";
import { type Generated, runGenerator } from "./run.ts";

export interface Recipe {
  readonly name: string;
  /** Where the command runs, and the globs count from. */
  readonly cwd: string;
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly incremental: boolean;
  /** Whether dart-build worked out `outputs`, rather than the user. */
  readonly guessed: boolean;
}

type Files = ReadonlyMap<string, HashedFile>;

/** A file that a generator rewrites in this many runs in a row is not being saved by a person. */
const MAX_RESTLESS_RUNS = 3;

/** What a builder remembers of one generator, from target to target and from pass to pass. */
interface Memory extends Resident {
  /** The inputs and outputs as the last update left them. */
  settled?: unknown;
  /** For each input that changed during the last run, in how many runs in a row it has. */
  restless: ReadonlyMap<string, number>;
}

/** The paths that a generator's globs match. */
export type Matches = Readonly<Record<"inputs" | "outputs", readonly string[]>>;

/** Brings a generator's outputs up to date. Gives nothing if they were known to be so. */
export async function updateOutputs(build: Build, recipe: Recipe): Promise<Matches | undefined> {
  const command = await resolveCommand(build, recipe.command, recipe.cwd, recipe.env);
  const job = new Job(build, recipe, command);
  if (build.options.dryRun) return job.pretend();
  const memory = await build.keep<Memory>(identityOf(recipe), recipe, () => ({ restless: new Map() }));
  const inputs = job.readInputs();
  const stateWith = (outputs: Files): unknown => [command.identity, digests(inputs), digests(outputs)];
  if (memory.settled && isDeepStrictEqual(memory.settled, stateWith(job.readOutputs()))) return undefined;

  const { restless } = memory;
  Object.assign(memory, { settled: undefined, restless: new Map() });
  refuseLoop(recipe, restless);
  try {
    await job.update(inputs);
  } finally {
    memory.restless = new Map(job.changedInputs.map((path) => [path, (restless.get(path) ?? 0) + 1]));
  }
  const outputs = job.readOutputs();
  memory.settled = stateWith(outputs);
  return { inputs: [...inputs.keys()], outputs: [...outputs.keys()] };
}

function identityOf({ cwd, command, outputs }: Recipe): string {
  return JSON.stringify([cwd, command, outputs]);
}

function refuseLoop({ name }: Recipe, restless: Memory["restless"]): void {
  const [path] = [...restless].find(([, runs]) => runs >= MAX_RESTLESS_RUNS) ?? [];
  if (path === undefined) return;
  throw new BuildError({
    code: "generator-loops",
    message: `The input ${path} changes each time that the generator "${name}" runs, which starts it again.`,
    hint: `If the generator writes that file, add it to "outputs", or add "!${path}" to "inputs".`,
  });
}

/** One update of a generator's outputs. */
class Job {
  /** The inputs that changed while the command ran. */
  changedInputs: string[] = [];
  readonly #inputs: Globs;
  readonly #outputs: Globs;
  readonly #search: Search;
  #ran = false;

  constructor(
    private readonly build: Build,
    private readonly recipe: Recipe,
    private readonly command: Command,
  ) {
    const { out, cacheDir } = build.options;
    this.#inputs = new Globs(recipe.cwd, [...recipe.inputs, ...command.code]);
    this.#outputs = new Globs(recipe.cwd, recipe.outputs);
    this.#search = {
      track: (path) => build.track(path),
      avoid: [join(build.project.root, "build"), cacheDir, ...(out ? [out] : [])],
    };
  }

  readInputs(): Files {
    return this.#read(this.#findInputs(this.#search));
  }

  readOutputs(): Files {
    return this.#read(this.#outputs.find(this.#search));
  }

  async pretend(): Promise<undefined> {
    const { name } = this.recipe;
    await this.build.step({
      name,
      cache: false,
      supportsDryRun: true,
      run: (step) => step.exec(this.command.call),
    });
  }

  update(inputs: Files): Promise<void> {
    const ledger = new Ledger(this.build.project, identityOf(this.recipe));
    // Xcode, Gradle and an editor may all be building this checkout.
    return withLock(`${ledger.file}.lock`, this.build.signal, async () => {
      const present = this.readOutputs();
      const owned = new Map(
        [...ledger.read()].filter(([path, { digest }]) => present.get(path)?.digest === digest),
      );
      let entries = owned;
      try {
        entries = await this.#bringUpToDate(inputs, present, owned);
        if (!isDeepStrictEqual(entries, owned)) ledger.write(entries);
      } finally {
        for (const path of [...owned.keys(), ...entries.keys()])
          this.build.wrote(join(this.recipe.cwd, path));
      }
    });
  }

  async #bringUpToDate(inputs: Files, present: Files, owned: Entries): Promise<Entries> {
    let generated = await this.#obtain(inputs, present, owned);
    // A new file that looks like an output, and is none, is an input that the cached run did not see.
    const known = new Set([...owned.keys(), ...generated.others, ...generated.files.map(({ path }) => path)]);
    const strangers = [...present].filter(([path]) => !known.has(path) && this.#inputs.has(path));
    if (!this.#ran && strangers.length > 0)
      generated = await this.#obtain(new Map([...inputs, ...strangers]), present, owned);
    return this.#ran ? entriesOf(generated) : this.#restore(generated, present, owned);
  }

  #obtain(inputs: Files, present: Files, owned: Entries): Promise<Generated> {
    const { name, cwd, command, env, outputs, incremental } = this.recipe;
    // What is tracked inside a step is in its key, and a folder's listing changes with the outputs.
    const untracked: Search = { ...this.#search, track: () => {} };
    return this.build
      .step({
        name,
        inputs: {
          ...Object.fromEntries([...inputs].map(([path, file]) => [`./${path}`, file])),
          "the command": [command, env, outputs, incremental],
          "the program": this.command.identity,
        },
        run: async (step) => {
          this.#ran = true;
          const { call } = this.command;
          const findOutputs = (): string[] => this.#outputs.find(untracked);
          const generated = await runGenerator({ ...this.recipe, call, present, owned, findOutputs }, step);
          // The run may have seen an input that appeared meanwhile, so its result must not be stored.
          const added = this.#findInputs(untracked).filter((path) => !inputs.has(path));
          step.discovered(added.map((path) => join(cwd, path)));
          return generated;
        },
      })
      .finally(() => {
        if (!this.#ran) return;
        const now = [...this.readInputs()];
        this.changedInputs = now.flatMap(([path, { digest }]) =>
          inputs.get(path)?.digest === digest ? [] : path,
        );
      });
  }

  async #restore({ files, others }: Generated, present: Files, owned: Entries): Promise<Entries> {
    const { cwd, name } = this.recipe;
    const stray = files.find(({ path }) => !this.#outputs.has(path));
    if (stray) {
      throw new BuildError({
        code: "generator-result-invalid",
        message: `The cached result of "${name}" holds ${stray.path}, which is not among its outputs.`,
        hint: "Build with --no-cache, and find out who can write to the cache.",
      });
    }
    const wanted = new Set([...others, ...files.map(({ path }) => path)]);
    for (const path of owned.keys()) if (!wanted.has(path)) rmSync(join(cwd, path), { force: true });

    const differing = files.filter(({ path, file }) => present.get(path)?.digest !== file.digest);
    await updateFiles(differing.map(({ path, file }) => [join(cwd, path), readFileSync(file.path)]));
    for (const { path, executable } of differing) if (executable) chmodSync(join(cwd, path), 0o755);

    const entries = new Map([...owned].filter(([path]) => wanted.has(path)));
    for (const { path, file } of files) {
      if (owned.get(path)?.digest !== file.digest) entries.set(path, { digest: file.digest, restored: true });
    }
    return entries;
  }

  #findInputs(search: Search): string[] {
    // A glob that starts above the folder can lead back into it.
    const shortest = (path: string): string =>
      path.startsWith("../") ? wayFrom(this.recipe.cwd, path) : path;
    return this.#inputs.find(search).filter((path) => !this.#outputs.has(shortest(path)));
  }

  #read(paths: readonly string[]): Files {
    const files = new Map<string, HashedFile>();
    for (const path of paths) {
      const file = join(this.recipe.cwd, path);
      try {
        files.set(path, this.build.file(file));
      } catch (error) {
        // An editor's temporary file may be gone since its folder was listed.
        if (status(file)) throw error;
      }
    }
    return files;
  }
}

function entriesOf({ files }: Generated): Entries {
  return new Map(files.map(({ path, file }) => [path, { digest: file.digest, restored: false }]));
}

function digests(files: Files): string {
  return [...files].map(([path, { digest }]) => `${path}\0${digest}`).join("\0");
}
