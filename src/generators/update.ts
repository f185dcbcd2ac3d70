import { basename } from "node:path";
import { currentScope } from "../cache/steps/scope.ts";
import type { StepContext } from "../cache/steps/step.ts";
import type { Build } from "../core/build.ts";
import type { Resident } from "../core/resident.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { digestData } from "../system/digest.ts";
import { status } from "../system/files/status.ts";
import { pickVariables } from "../system/processes/environment.ts";
import { resolveCommand } from "./command.ts";
import { digestsOf, type Files, GeneratorFiles, type Outputs } from "./files.ts";
import { type Generator, reachOf, signatureOf } from "./generator.ts";
import type { Job } from "./job.ts";
import { fits, type Generated, restore, resultSchema } from "./restore.ts";
import { Run } from "./run.ts";
import type { Session } from "./session.ts";

/** A file that a generator rewrites in this many runs in a row is not being saved by a person. */
const MAX_RESTLESS_RUNS = 3;

/** What a builder remembers of one generator from pass to pass. */
interface Memory extends Resident {
  /** The states that this command has brought about or checked. */
  readonly verified: Set<string>;
  /** For each input that changed during the last run, in how many runs in a row it has. */
  restless: ReadonlyMap<string, number>;
  /** The inputs when the outputs were last brought up to date. Unset once a pass has put that off. */
  inputs?: Files | undefined;
}

/** The programs of one command have a builder each. */
const verifiedByCommand = new WeakMap<object, Set<string>>();

/** The paths that a generator's globs match. */
export type Matches = Readonly<Record<"inputs" | "outputs", readonly string[]>>;

/** Brings a generator's outputs up to date. Gives nothing if this command has done so already. */
export async function updateOutputs(
  build: Build,
  session: Session,
  generator: Generator,
): Promise<Matches | undefined> {
  const { name, cwd } = generator;
  if (build.options.dryRun) {
    const { call } = await resolveCommand(build, session, generator);
    await build.step({ name, cache: false, supportsDryRun: true, run: (step) => step.exec(call) });
    return undefined;
  }
  const workspace = await session.workspaceOf(generator);
  const command = await resolveCommand(build, session, generator);
  const files = new GeneratorFiles(build, generator, command.code);
  const account = workspace.ledger.open(generator, files.outputGlobs, session.listing);
  const job: Job = { ...workspace, build, generator, command, files, account, notices: [] };
  const memory = await build.keep(`${cwd} ${signatureOf(generator)}`, null, newMemory);
  try {
    return await new Update(job, memory).perform();
  } finally {
    workspace.ledger.save();
    for (const notice of job.notices) build.report(notice);
  }
}

function newMemory(): Memory {
  const { command = {} } = currentScope();
  const verified = verifiedByCommand.get(command) ?? new Set();
  verifiedByCommand.set(command, verified);
  return { verified, restless: new Map() };
}

/** Chooses between leaving the outputs alone, restoring them from the cache and running the generator. */
class Update {
  #outputs: Outputs;
  readonly #inputs: Files;
  /** Set once the generator, or someone else in its place, has run. */
  #ran = false;
  #isStored = true;
  #isSettled = true;
  /** Files that match both lists of globs, are not the generator's, and changed during its run. */
  #rewrittenInputs: string[] = [];
  /** The inputs that were saved or added during the run. Only a run that succeeded lists them. */
  #editedInputs: string[] | undefined;

  constructor(
    private readonly job: Job,
    private readonly memory: Memory,
  ) {
    this.#outputs = job.files.readOutputs(job.account);
    this.#inputs = job.files.readInputs(this.#outputs);
  }

  async perform(): Promise<Matches | undefined> {
    const { account, files, generator } = this.job;
    const state = this.#state(this.#inputs, this.#outputs, account.settled?.reads ?? []);
    if (account.settled?.state === state) {
      this.memory.inputs = this.#inputs;
      if (this.memory.verified.has(state)) return undefined;
      if (this.#trusts(account.settled)) return this.#verified(state, this.#outputs);
    }
    if (this.#postpones()) return undefined;
    this.#refuseLoop();
    account.settled = undefined;
    this.#adoptReported();
    const { reads } = await this.#bringUpToDate();

    const outputs = files.readOutputs(account);
    // A known tool may turn out to have written what was taken for an input.
    const inputs = new Map([...this.#inputs].filter(([path]) => !outputs.all.has(path)));
    this.memory.inputs = inputs;
    const settled = this.#state(inputs, outputs, reads);
    if (this.#isSettled)
      account.settled = { state: settled, reads: [...reads], step: generator.name, cached: this.#isStored };
    return this.#verified(settled, outputs);
  }

  /**
   * Whether the ledger's word will do that the outputs are up to date. The cache is asked if it can be expected to
   * agree, so that a remote one learns the result and the report shows the step.
   */
  #trusts({ cached, step }: { cached: boolean; step: string }): boolean {
    const { build, generator, command, lock } = this.job;
    if (lock.isBeingRead(reachOf(generator))) return true;
    return build.options.cache && !command.unknownCode && (!cached || step !== generator.name);
  }

  #verified(state: string, outputs: Outputs): Matches {
    this.memory.verified.add(state);
    return { inputs: [...this.#inputs.keys()], outputs: [...outputs.all.keys()] };
  }

  #state(inputs: Files, { all }: Outputs, reads: readonly string[]): string {
    const { build, generator, files } = this.job;
    const passed = pickVariables({ ...process.env, ...build.options.env }, generator.passEnv);
    return digestData([this.#settings(), passed, ...[inputs, all, files.read(reads)].map(digestsOf)]);
  }

  #settings(): Record<string, unknown> {
    const { command, env, outputs, incremental } = this.job.generator;
    return { "the command": [command, env, outputs, incremental], "the program": this.job.command.identity };
  }

  /**
   * Every Dart file is an input of a known tool, and few edits change its outputs. So a hot reload goes first, unless
   * an output is named after an edited file. The tool runs in the pass that follows, which reloads whatever it changes.
   */
  #postpones(): boolean {
    const { build, generator } = this.job;
    const before = this.memory.inputs;
    this.memory.inputs = undefined;
    if (!generator.tool || !build.reloading || !before) return false;
    const stemOf = (path: string): string | undefined => basename(path).split(".")[0];
    const stems = new Set([...this.#outputs.all.keys()].map(stemOf));
    const edited = changedIn(before, this.#inputs);
    const isPlain = (path: string): boolean => path.endsWith(".dart") && !stems.has(stemOf(path));
    return edited.length > 0 && edited.every(isPlain) && build.requestPass();
  }

  /** What a known tool wrote when a person ran it is as much its own as what it writes in a build. */
  #adoptReported(): void {
    const { generator, account, files } = this.job;
    const { all, others } = this.#outputs;
    const report = others.size > 0 ? generator.tool?.report() : undefined;
    for (const [path, { digest }] of others) {
      if (!report?.isAsWritten(path)) continue;
      account.entries = [
        ...account.entries.filter((each) => each.path !== path),
        { path, digest, confirmed: true },
      ];
      account.lastRun[path] = digest;
    }
    this.#outputs = files.classify(all, account);
  }

  #refuseLoop(): void {
    const [path] = [...this.memory.restless].find(([, runs]) => runs >= MAX_RESTLESS_RUNS) ?? [];
    if (path === undefined) return;
    this.memory.restless = new Map();
    throw new BuildError({
      code: "generator-loops",
      message: `The input ${path} changes each time that the generator "${this.job.generator.name}" runs, which starts it again.`,
      hint: `If the generator writes that file, add it to "outputs", or add "!${path}" to "inputs".`,
    });
  }

  /**
   * The first key leaves out the other files among the outputs, so that a checkout in which generated files are
   * committed, or have lost their ledger, finds the result that they came from.
   */
  async #bringUpToDate(): Promise<Generated> {
    const { job } = this;
    const withOthers = { "the files among the outputs": [digestsOf(this.#outputs.others)] };
    for (const extra of [{}, withOthers]) {
      const generated = await this.#step(extra);
      if (this.#ran) return generated;
      if (!fits(job, generated, this.#outputs)) continue;
      this.memory.restless = new Map();
      await restore(job, generated, this.#outputs);
      return generated;
    }
    this.#isStored = false;
    return this.#step(undefined);
  }

  /** Without `extra` inputs, the step is not cached. */
  #step(extra: Record<string, unknown> | undefined): Promise<Generated> {
    const { build, generator, files } = this.job;
    const inputs = Object.fromEntries([...this.#inputs].map(([path, file]) => [`./${path}`, file]));
    return build
      .step({
        name: generator.name,
        inputs: { ...inputs, ...this.#settings(), ...extra },
        passEnv: generator.passEnv,
        cache: extra !== undefined,
        schema: resultSchema(this.job),
        run: (step) => this.#run(step),
      })
      .finally(() => {
        if (!this.#ran) return;
        const now = this.#editedInputs
          ? files.read(this.#editedInputs)
          : files.readInputs(files.readOutputs(this.job.account));
        const changed = [...changedIn(this.#inputs, now), ...this.#rewrittenInputs];
        const { restless } = this.memory;
        this.memory.restless = new Map(changed.map((path) => [path, (restless.get(path) ?? 0) + 1]));
      });
  }

  async #run(step: StepContext): Promise<Generated> {
    const { build, generator, files, account, lock, command } = this.job;
    this.#ran = true;
    await lock.waitForReaders(reachOf(generator), step.signal);
    if (await generator.deferToOthers?.(step, [...this.#inputs.keys()])) {
      this.#isSettled = false;
      step.doNotStore("another process generated the files");
      return { files: [], others: {}, reads: [] };
    }

    const startedAt = status(step.dir)?.ctimeMs ?? 0;
    const run = new Run(this.job, step, this.#inputs);
    const generated = await run.perform();
    const outputs = new Set(files.findOutputs(account));
    const added = files.findInputs(outputs).filter((path) => !this.#inputs.has(path));
    const present = generated.reads.filter((path) => status(files.pathOf(path)));
    for (const path of generated.reads) if (!status(files.pathOf(path))) build.track(files.pathOf(path));
    step.discovered([...present, ...added].map((path) => files.pathOf(path)));
    if (command.unknownCode) step.doNotStore("there is no telling which code it ran");
    for (const path of run.unrestorable) step.doNotStore(`it changed ${path}, which cannot be restored`);

    // An input that was edited and then put back has its old digest, though the generator may have read the edit.
    const wasEdited = (path: string): boolean =>
      !outputs.has(path) && (status(files.pathOf(path))?.ctimeMs ?? Infinity) >= startedAt;
    this.#editedInputs = [...this.#inputs.keys(), ...added].filter(wasEdited);
    this.#rewrittenInputs = run.unrestorable.filter((path) => files.inputGlobs.has(path));
    this.#isSettled =
      this.#editedInputs.length + this.#rewrittenInputs.length === 0 && !present.some(wasEdited);
    this.#isStored &&= run.unrestorable.length === 0;
    return generated;
  }
}

/** The files that are new, or have other contents. */
function changedIn(before: Files, now: Files): string[] {
  return [...now].filter(([path, { digest }]) => before.get(path)?.digest !== digest).map(([path]) => path);
}
