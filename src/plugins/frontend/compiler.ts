import { constants, copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import type { Resident, Verdict } from "../../core/resident.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { toolFailed } from "../../system/processes/tool.ts";
import type { CompilerPolicy, Sources } from "./policies.ts";
import { FrontendArguments } from "./protocol/arguments.ts";
import { FrontendServer } from "./protocol/client.ts";
import { emptyReply, type Reply, readReply } from "./protocol/replies.ts";
import { AFRESH, type StartingPoint, startFromPrevious } from "./starting-point.ts";
import type { OpenView, SourceView } from "./views.ts";

const STATE = "previous.dill";
const OUTPUT = "app.dill";

export interface CompileJob {
  readonly build: Build;
  readonly step: StepContext;
  /** The compiler's options, without those of the view and without the files that it writes. */
  readonly args: readonly string[];
  readonly entry: string;
  /** Whether the libraries that changed since the last accepted kernel will do. */
  readonly delta?: boolean;
  /** URIs that the caller knows to have changed. */
  readonly invalidated?: readonly string[] | undefined;
}

/** What one try at a compile came to. */
interface Attempt {
  readonly reply: Reply;
  /** The sources that the compiler read or looked for. While they stay the same, so does this object. */
  readonly sources: Sources;
  /** Sources that the output depends on, although the compiler did not list them. */
  readonly unlisted: readonly string[];
  /** What a process that has ended wrote to its error stream. */
  readonly stderr?: string;
  /** How the process ended, if that was a failure. */
  readonly failure?: BuildError | undefined;
}

export interface Compiled extends Attempt {
  /** An output of the job's step. Absent if there were errors. */
  readonly kernel: HashedFile | undefined;
}

/** A compiler process that stays running between compiles. */
interface Running {
  readonly server: FrontendServer;
  readonly args: readonly string[];
  sources: Sources;
  /** Whether the program has taken a kernel of this process, so that a delta can follow it. */
  hasAccepted: boolean;
  /** Whether its last compile has had no verdict yet. */
  isUnsettled: boolean;
  hasRejected?: boolean;
}

/**
 * The one driver of `frontend_server`. Its policy says when a running process may serve the next compile; without a
 * policy, each compile has a process of its own. A new process starts from the step's previous output.
 *
 * If a process crashes, or its output misses an edit, the compile is done once more by a new process, from scratch.
 * So is one that started from a seed, and then stalls or finds errors.
 */
export class Compiler implements Resident {
  readonly view: OpenView;
  #running: Running | undefined;
  #hasEverAccepted = false;
  /** The caller's last `native-assets` instruction, which a new process must get too. */
  #nativeAssets: readonly string[] | undefined;
  /** Starts a process like the last one, and has it compile the same entry point. */
  #revive: (() => Promise<Running>) | undefined;

  /** @param dir An empty folder that lasts as long as the compiler. */
  constructor(
    private readonly dir: string,
    view: SourceView,
    private readonly policy?: CompilerPolicy,
  ) {
    this.view = view.open(dir);
  }

  /** Whether a process has ever been kept running. */
  get hasStarted(): boolean {
    return this.#revive !== undefined;
  }

  /** Whether the current process has compiled a kernel that the program then accepted. */
  get canMakeDelta(): boolean {
    return this.#running?.hasAccepted === true;
  }

  /** Whether the program runs a kernel of a process that has ended since, so that no delta can follow it. */
  get hasLostProgram(): boolean {
    return this.#hasEverAccepted && !this.canMakeDelta;
  }

  get #alive(): Running | undefined {
    return this.#running?.server.isRunning ? this.#running : undefined;
  }

  async compile(job: CompileJob): Promise<Compiled> {
    const { step } = job;
    if (this.hasStarted) this.view.refresh?.();
    const state = join(this.dir, STATE);
    let start: StartingPoint | undefined;
    let attempt = await this.#attempt(job, async () => {
      start ??= await startFromPrevious(step, state, this.view.toPath);
      return start;
    });
    if (step.dryRun) return { ...attempt, kernel: step.output(OUTPUT) };

    const { output } = attempt.reply;
    const { seedTimeoutMs, confirm } = start ?? AFRESH;
    const isGood = async (path: string): Promise<boolean> =>
      (await confirm(path)) && (job.delta || !this.#running?.hasRejected || (await holdsAllImports(path)));
    const isSound = output && (output.errors > 0 ? !seedTimeoutMs : await isGood(output.path));
    if (!isSound) {
      await this.close();
      rmSync(state, { force: true });
      attempt = await this.#attempt(job, async () => AFRESH);
      // Without an output, the compiler has given up half way, and its state is unknown.
      if (!attempt.reply.output) await this.close();
    }

    const kernel = takeOutput(attempt.reply, step);
    const sources = await this.policy?.afterCompile?.(attempt.sources, kernel, this.view);
    return { ...attempt, kernel, sources: sources ?? attempt.sources };
  }

  /** Passes on an instruction that is not a compile, such as an expression to evaluate. */
  async request(lines: readonly string[], isCompile: boolean): Promise<Reply> {
    const reply = await this.#alive?.server.request(lines, isCompile).catch(() => undefined);
    return reply ?? (await (this.#revive as () => Promise<Running>)()).server.request(lines, isCompile);
  }

  /** Passes on an instruction that has no reply. */
  send(lines: readonly string[]): void {
    if (lines[0]?.startsWith("native-assets ")) this.#nativeAssets = lines;
    this.#alive?.server.send(...lines);
  }

  async settle(verdict: Verdict): Promise<void> {
    const running = this.#running;
    if (!running?.isUnsettled || !this.policy?.followsVerdicts) return;
    running.isUnsettled = false;
    if (verdict === "accept") {
      running.server.send("accept");
      running.hasAccepted = true;
      this.#hasEverAccepted = true;
      this.policy.onAccept?.();
    } else if (running.hasAccepted) {
      running.hasRejected = true;
      // If the process dies here, the next compile starts another.
      await running.server.request(["reject"], false).catch(() => undefined);
    }
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.server.close();
  }

  async #attempt(job: CompileJob, startingPoint: () => Promise<StartingPoint>): Promise<Attempt> {
    const { signal } = job.step;
    const adapted = {
      ...job,
      args: [...this.view.args, ...job.args.map(this.view.adapt)],
      entry: this.view.adapt(job.entry),
    };
    if (!this.policy) return this.#inOwnProcess(adapted, await startingPoint());
    const interrupt = (): void => void this.close();
    signal.addEventListener("abort", interrupt);
    try {
      const attempt = await this.#inServer(adapted, this.policy, startingPoint);
      signal.throwIfAborted();
      return attempt;
    } finally {
      signal.removeEventListener("abort", interrupt);
    }
  }

  async #inOwnProcess(
    { build, step, args, entry }: CompileJob,
    { unlisted, seedTimeoutMs }: StartingPoint,
  ): Promise<Attempt> {
    const tool = build.sdks.dart.frontendServer;
    const result = await step.exec({
      ...tool,
      args: [...this.#files(), ...args, entry],
      cwd: this.view.cwd,
      allowFailure: true,
      timeoutMs: seedTimeoutMs,
    });
    const said = await readReply(result.stdout.split(/\r?\n/).values(), true);
    // A process can still crash after it has announced a good output.
    const isWhole = said.output && (said.output.errors > 0 || result.exitCode === 0);
    const reply = { ...said, output: isWhole ? { ...said.output, path: join(this.dir, OUTPUT) } : undefined };
    const sources = this.#updateSources(new Set(), reply, unlisted);
    const failure = result.exitCode === 0 ? undefined : toolFailed(tool, result);
    return { reply, sources, unlisted, stderr: result.stderr, failure };
  }

  async #inServer(
    job: CompileJob,
    policy: CompilerPolicy,
    startingPoint: () => Promise<StartingPoint>,
  ): Promise<Attempt> {
    const { build, step } = job;
    const given = FrontendArguments.parse(await build.toolArgs("frontend_server", [...job.args, job.entry]));
    const entry = given.entry ?? job.entry;
    const args = given.entry === undefined ? given.words.filter((word) => word !== entry) : given.words;

    let running = this.#alive?.args.join("\0") === args.join("\0") ? this.#alive : undefined;
    const changed = running && (await policy.changesSinceLastCompile(job, startingPoint));
    const { unlisted, seedTimeoutMs } = changed ? AFRESH : await startingPoint();
    if (!running || !changed) {
      await this.close();
      step.signal.throwIfAborted();
      policy.onNewProcess?.(job);
      running = this.#start(build, args);
    }
    this.#revive = async () => {
      await this.close();
      rmSync(join(this.dir, STATE), { force: true });
      const revived = this.#start(build, args);
      revived.sources = this.#updateSources(revived.sources, await revived.server.compile(entry), []);
      revived.server.send("accept");
      return revived;
    };

    const { server, sources } = running;
    if (changed && !policy.followsVerdicts) server.send("accept");
    if (changed && !job.delta) server.send("reset");
    running.isUnsettled = true;
    const timer = seedTimeoutMs && setTimeout(() => void server.close(), seedTimeoutMs);
    try {
      const reply = await (changed ? server.recompile(entry, changed) : server.compile(entry));
      running.sources = this.#updateSources(sources, reply, unlisted);
      return { reply, sources: running.sources, unlisted };
    } catch (failure) {
      if (!(failure instanceof BuildError)) throw failure;
      return { reply: emptyReply(), sources, unlisted, failure };
    } finally {
      clearTimeout(timer);
    }
  }

  #start(build: Build, args: readonly string[]): Running {
    const server = new FrontendServer(build, [...this.#files(), ...args], this.view.cwd);
    if (this.#nativeAssets) server.send(...this.#nativeAssets);
    this.#running = { server, args, sources: new Set(), hasAccepted: false, isUnsettled: false };
    return this.#running;
  }

  #files(): string[] {
    return ["--initialize-from-dill", join(this.dir, STATE), "--output-dill", join(this.dir, OUTPUT)];
  }

  /** A reply lists only how the sources differ from those of the process's last compile. */
  #updateSources(before: Sources, { dependencies = [] }: Reply, unlisted: readonly string[]): Sources {
    if (dependencies.length + unlisted.length === 0) return before;
    const sources = new Set(before);
    for (const line of dependencies) {
      const path = this.view.toPath(line.slice(1));
      if (path) sources[line.startsWith("+") ? "add" : "delete"](path);
    }
    for (const path of unlisted) sources.add(path);
    return sources;
  }
}

/** After a rejection, the compiler may leave a library that was dropped and imported again out of a whole kernel. */
async function holdsAllImports(path: string): Promise<boolean> {
  const { tryLookInto } = await import("../../kernel/binary/look-into.ts");
  const isWhole = tryLookInto(readFileSync(path), (program) =>
    program
      .libraries()
      .every(({ dependencies }) =>
        dependencies.every(
          ({ target }) => target.name.startsWith("dart:") || program.findLibrary(target.name),
        ),
      ),
  );
  return isWhole !== false;
}

/** A running process overwrites its output at the next compile, so the step gets a copy. */
function takeOutput({ output }: Reply, step: StepContext): HashedFile | undefined {
  if (output?.errors !== 0) return undefined;
  const path = step.path(OUTPUT);
  if (output.path !== path) copyFileSync(output.path, path, constants.COPYFILE_FICLONE);
  return step.output(OUTPUT);
}
