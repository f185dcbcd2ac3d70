import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type HashedFile, isHashedFile } from "../../contract/artifacts.ts";
import type { BuildEvent, StepReport } from "../../contract/events.ts";
import { currentScope, type Effect, inScope } from "../../contract/scope.ts";
import { SKIPPED_IN_DRY_RUN, type Step } from "../../contract/step.ts";
import { BuildError } from "../../diagnostics/diagnostic.ts";
import type { Timeline } from "../../diagnostics/timeline.ts";
import { codeDigest } from "../../toolchain/installation.ts";
import { commandLine, runTool, type ToolCall, type ToolResult } from "../../toolchain/process.ts";
import { digestData } from "../digest.ts";
import type { ProjectState } from "../project-state.ts";
import { createStepContext } from "./context.ts";
import { digestInputs, explainRun } from "./explain.ts";
import { type Answers, answer, Observations, type Surroundings } from "./observations.ts";
import type { Run, StepCache } from "./step-cache.ts";

/** The build that a step belongs to. */
export interface StepOwner extends Surroundings {
  readonly target: string;
  readonly mode: string;
  track(path: string): void;
  apply(effect: Effect): void;
}

export interface RunnerSetting {
  readonly workDir: string;
  readonly cache: StepCache | undefined;
  readonly state: ProjectState;
  readonly dryRun: boolean;
  readonly explain: boolean;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly timeline: Timeline;
  emit(event: BuildEvent): void;
}

/** Runs each step at most once, and not at all if a cache has its result. */
export class StepRunner {
  readonly #runs = new Map<string, Promise<Run>>();
  readonly #dirs = new Set<string>();
  readonly #tools = new Set<Promise<unknown>>();
  #nextId = 0;

  constructor(private readonly setting: RunnerSetting) {}

  async run<T>(step: Step<T>, owner: StepOwner): Promise<T> {
    this.setting.signal.throwIfAborted();
    if (this.setting.dryRun && !step.supportsDryRun) throw SKIPPED_IN_DRY_RUN;
    const { plugin } = currentScope();
    const identity = plugin ? plugin.identity() : "core";
    const declared = {
      "dart-build": codeDigest,
      "the plugin's code or options": `${plugin?.plugin.name}:${identity}`,
      ...digestInputs(step.inputs ?? {}),
    };
    const key = digestData([step.name, declared]);
    const cacheable = step.cache !== false && identity !== undefined;

    const twin = cacheable ? this.#runs.get(key) : undefined;
    let run = twin && (await this.#share(await twin, owner));
    if (!run) {
      const started = this.#report(step, owner, () => this.#obtain(step, owner, key, declared, cacheable));
      if (cacheable) this.#runs.set(key, started);
      run = await started;
    }
    for (const name of run.questions.paths) owner.track(owner.portable.decodePath(name));
    for (const effect of run.outcome.effects) owner.apply(effect);
    return run.outcome.value as T;
  }

  /** Resolves once no tool is running and all results are stored. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#tools);
    await this.setting.cache?.flush();
  }

  /** Another target's run serves this one too, unless `toolArgs` treats the two differently. */
  async #share(run: Run, owner: StepOwner): Promise<Run | undefined> {
    const answers = await answer(run.questions, owner);
    if (digestData(answers) !== digestData(run.answers)) return undefined;
    const effects = run.outcome.effects.filter(({ type }) => type !== "report");
    return { ...run, outcome: { ...run.outcome, effects } };
  }

  async #report(
    step: Step<unknown>,
    { target }: StepOwner,
    obtain: () => Promise<Run & Partial<StepReport>>,
  ): Promise<Run> {
    const { timeline, emit } = this.setting;
    const { name } = step;
    const measured = (): ReturnType<typeof obtain> => timeline.measure(target, "step", name, obtain);
    if (step.quiet) return measured();
    const id = this.#nextId++;
    const start = performance.now();
    const end = (failed: boolean, { from, reason }: Partial<StepReport> = {}): void => {
      const ms = Math.round(performance.now() - start);
      emit({
        type: "step-end",
        id,
        failed,
        step: { name, target, cached: from !== undefined, ms, from, reason },
      });
    };
    emit({ type: "step-start", id, name, target });
    try {
      const run = await measured();
      end(false, run);
      return run;
    } catch (error) {
      end(true);
      throw error;
    }
  }

  async #obtain(
    step: Step<unknown>,
    owner: StepOwner,
    key: string,
    declared: Answers,
    cacheable: boolean,
  ): Promise<Run & Partial<StepReport>> {
    const { state, explain } = this.setting;
    const cache = cacheable ? this.setting.cache : undefined;
    const dir = this.#scratchDir(step.name, key);
    const hit = await cache?.restore(key, dir, owner);
    const previous = async (): Promise<unknown> => cache?.latest(key, join(dir, ".previous"), owner);
    const { run, storable } = hit
      ? { run: hit, storable: false }
      : await this.#execute(step, owner, dir, previous);
    if (storable) cache?.save(key, dir, run, owner);
    if (!cache)
      return {
        ...run,
        reason: explain ? (cacheable ? "the cache is off" : "it is never cached") : undefined,
      };
    if (step.quiet) return run;
    if (hit || storable) cache.noteLatest(key, run);

    const record = digestData([
      "last run",
      owner.target,
      owner.mode,
      currentScope().plugin?.plugin.name,
      step.name,
    ]);
    const current = { ...declared, ...run.answers };
    const reason = explain && !hit ? explainRun(state.read<Answers>(record), current) : undefined;
    state.write(record, current);
    return { ...run, reason };
  }

  async #execute(
    step: Step<unknown>,
    owner: StepOwner,
    dir: string,
    previous: () => Promise<unknown>,
  ): Promise<{ run: Run; storable: boolean }> {
    const { dryRun, signal } = this.setting;
    mkdirSync(dir, { recursive: true });
    const observations = new Observations(owner, dir);
    const context = createStepContext({
      name: step.name,
      dir,
      dryRun,
      signal,
      observations,
      previous,
      runTool: (call) => this.#runTool(call, step.name, owner.target),
    });
    const effects: Effect[] = [];
    const recorder = {
      name: step.name,
      track: (path: string) => observations.willRead(path),
      record: (effect: Effect) => void effects.push(effect),
    };
    try {
      const value = await inScope({ step: recorder }, () => step.run(context));
      const last = effects.findLastIndex(
        (effect) => effect.type === "report" && effect.diagnostic.severity === "error",
      );
      const [failure] = last < 0 ? [] : effects.splice(last, 1);
      if (failure?.type === "report") throw new BuildError(failure.diagnostic);
      const run = { ...observations.finish(), outcome: { value, effects } };
      return {
        run,
        storable: observations.stable && filesIn(step.inputs).every((file) => isUnchanged(file, owner)),
      };
    } catch (error) {
      // The user needs a failed step's messages, and a watcher needs its inputs.
      for (const path of observations.paths) owner.track(path);
      for (const effect of effects) if (effect.type === "report") owner.apply(effect);
      throw error;
    }
  }

  async #runTool(call: ToolCall, step: string, target: string): Promise<ToolResult> {
    const { dryRun, env, signal, timeline, emit } = this.setting;
    emit({ type: "command", target, step, argv: commandLine(call) });
    if (dryRun) return { stdout: "", stderr: "", exitCode: 0 };
    const running = timeline.measure(target, "tool", call.tool, () =>
      runTool({ ...call, env: { ...env, ...call.env } }, signal),
    );
    this.#tools.add(running);
    return running.finally(() => this.#tools.delete(running));
  }

  /** Named by the key, so that a step's commands are the same on every machine once paths are portable. */
  #scratchDir(name: string, key: string): string {
    let dir = join(this.setting.workDir, `${name.replace(/\W+/g, "-").slice(0, 40)}-${key.slice(0, 8)}`);
    while (this.#dirs.has(dir)) dir += "+";
    this.#dirs.add(dir);
    return dir;
  }
}

function filesIn(data: unknown): HashedFile[] {
  if (isHashedFile(data)) return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(filesIn) : [];
}

function isUnchanged(file: HashedFile, { portable, digests }: Surroundings): boolean {
  return portable.isScratch(file.path) || digests.ofPath(file.path) === file.digest;
}
