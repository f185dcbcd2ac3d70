import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { BuildEvent } from "../../core/events.ts";
import type { LoadedPlugin } from "../../core/plugin.ts";
import { BuildError, isBuildError } from "../../system/diagnostics/diagnostic.ts";
import type { Timeline } from "../../system/diagnostics/timeline.ts";
import { digestData } from "../../system/digest.ts";
import { type Environment, mergeVariables, pickVariables } from "../../system/processes/environment.ts";
import { commandLine, runTool, type ToolCall, type ToolResult } from "../../system/processes/tool.ts";
import { knownSecrets, Secrets } from "../../system/secrets.ts";
import type { ProjectState } from "../project-state.ts";
import { createStepContext } from "./context.ts";
import { earlierRun } from "./earlier-run.ts";
import type { Run } from "./entries.ts";
import { explainRun, type InvolvedPlugins, readable, whyNotCached } from "./explain.ts";
import { BUILT_IN, environmentOf, keyOf, type StepKey } from "./key.ts";
import { type Answers, answer, type KeyContext, Observations } from "./observations.ts";
import { type StepListener, type StepOrigin, UNREPORTED, withProgress } from "./progress.ts";
import { currentScope, type Effect, inScope } from "./scope.ts";
import { SKIPPED_IN_DRY_RUN, type Step } from "./step.ts";
import type { CacheClient, StepCache } from "./step-cache.ts";
import { inTurn } from "./turns.ts";

/** The build that a step belongs to. */
export interface StepOwner extends KeyContext {
  readonly target: string;
  readonly mode: string;
  /** The defines of the options, and those that plugins have added. */
  readonly defines: Readonly<Record<string, string>>;
  hasSecretSources(): boolean;
  /** Is told of a step of a user's plugin that got or read environment variables. */
  onVariables(): void;
  track(path: string): void;
  apply(effect: Effect): void;
  /** Runs a tool of a step that has `remote`. */
  dispatch(job: ToolJob): Promise<ToolResult>;
}

/** A step's call of a tool, which may run here or on a worker. */
export interface ToolJob extends Pick<StepListener, "onProgress"> {
  readonly call: ToolCall;
  /** The call's arguments as they were before `toolArgs`. */
  readonly ownArgs: readonly string[];
  readonly step: Step<unknown>;
  /** The step's scratch folder. */
  readonly dir: string;
  /** The variables that `passEnv` picks from. */
  readonly env: Environment;
  runHere(): Promise<ToolResult>;
}

interface Execution {
  readonly run: Run & Pick<StepOrigin, "onWorker">;
  readonly plugins: InvolvedPlugins;
  readonly observations: Observations;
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
  #variables: Environment | undefined;

  constructor(private readonly setting: RunnerSetting) {}

  /** To copy `process.env` is slow, and a hot reload seldom needs it. */
  get #inherited(): Environment {
    this.#variables ??= mergeVariables(process.env, this.setting.env);
    return this.#variables;
  }

  #passedTo({ passEnv = [] }: Step<unknown>): Environment {
    return passEnv.length > 0 ? pickVariables(this.#inherited, passEnv) : {};
  }

  async run<T>(step: Step<T>, owner: StepOwner): Promise<T> {
    this.setting.signal.throwIfAborted();
    if (this.setting.dryRun && !step.supportsDryRun) throw SKIPPED_IN_DRY_RUN;
    const key = keyOf(step, currentScope().plugin, this.#passedTo(step));
    const shared = key.use === "result";

    const twin = shared ? this.#runs.get(key.digest) : undefined;
    let run = twin && (await this.#share(await twin, owner));
    if (!run) {
      const obtain = (): Promise<Run> => this.#report(step, owner, key);
      const started = shared ? inTurn(key.digest, obtain, () => this.flush()) : obtain();
      if (shared) this.#runs.set(key.digest, started);
      run = await started;
    }
    // The remote cache's own client reads the proxy's variables, on the plugin's behalf.
    const hasRead = run.questions.variables?.some((name) => !/_proxy$/i.test(name));
    if ((step.passEnv?.length || hasRead) && isInUsersPlugin()) owner.onVariables();
    currentScope().step?.include(run, step.passEnv ?? []);
    for (const name of run.questions.paths) owner.track(owner.portable.decodePath(name));
    for (const effect of run.outcome.effects) owner.apply(effect);
    return run.outcome.value as T;
  }

  /** Ends the pass: resolves once no tool is running and all results are stored. A failed pass has aborted its signal. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#tools);
    if (!this.setting.signal.aborted) this.setting.cache?.keepDownloads();
    await this.flush();
  }

  /** Whether a step of this pass got its result from the remote cache. */
  get hasDownloads(): boolean {
    return this.setting.cache?.hasDownloads === true;
  }

  async flush(): Promise<void> {
    await this.setting.cache?.flush();
  }

  /** Another target's run serves this one too, unless `toolArgs` treats the two differently. */
  async #share(run: Run, owner: StepOwner): Promise<Run | undefined> {
    const answers = await answer(run.questions, { ...owner, env: this.setting.env });
    if (digestData(answers) !== digestData(run.answers)) return undefined;
    const effects = run.outcome.effects.filter(({ type }) => type !== "report");
    return { ...run, outcome: { ...run.outcome, effects } };
  }

  #report(step: Step<unknown>, owner: StepOwner, key: StepKey): Promise<Run> {
    const { timeline, emit } = this.setting;
    const [{ name }, { target }] = [step, owner];
    const obtain = (listener: StepListener): Promise<Run & StepOrigin> =>
      timeline.measure(target, "step", name, () => this.#obtain(step, owner, key, listener));
    return step.quiet ? obtain(UNREPORTED) : withProgress({ name, target }, emit, obtain);
  }

  #clientFor(step: Step<unknown>, owner: StepOwner): CacheClient {
    const { digests, portable, toolArgs, defines } = owner;
    const variables = this.#passedTo(step);
    knownSecrets.addDefines(defines).addVariables(variables);
    // Recorded arguments are portable, which changes a value that has one of this machine's folders in it.
    const encoded = Object.entries(defines).map(([name, value]) => [name, portable.encode(String(value))]);
    const secrets = new Secrets()
      .addDefines(defines)
      .addDefines(Object.fromEntries(encoded))
      .addVariables(variables);
    const hasSecrets = (): boolean =>
      owner.hasSecretSources() || !new Secrets().addDefines(defines).addVariables(variables).isEmpty;
    const uploadsLate = isInUsersPlugin();
    return { digests, portable, toolArgs, env: this.setting.env, secrets, step, hasSecrets, uploadsLate };
  }

  async #obtain(
    step: Step<unknown>,
    owner: StepOwner,
    key: StepKey,
    listener: StepListener,
  ): Promise<Run & StepOrigin> {
    const { cache, explain } = this.setting;
    const dir = this.#scratchDir(step.name, key.digest);
    const client = this.#clientFor(step, owner);
    const results = key.use === "result" ? cache : undefined;
    const local = await results?.restore(key.digest, dir, client);
    if (!local) listener.onMiss();
    const hit = local ?? (await results?.download(key.digest, dir, client));
    if (hit) {
      if (!step.quiet) this.#remember(step, owner, key, hit);
      if (!step.quiet || step.evolving) cache?.noteLatest(key, hit, client);
      return { ...hit, from: local ? "local" : "remote" };
    }

    const usable = key.use === "nothing" ? undefined : cache;
    const previousDir = join(dir, ".previous");
    let seed: Run | undefined;
    const previous = async (): Promise<Run | undefined> => {
      const latest = await usable?.latest(key, previousDir, client);
      if (!latest) seed = await usable?.seed(key, previousDir, client);
      return latest ?? seed;
    };
    const execute = (latest: typeof previous): Promise<Execution> =>
      this.#execute(step, owner, key, dir, listener, latest);
    const { run, plugins, observations } = await execute(previous).catch((error) => {
      // A seed only saves time. If the step crashed after starting from one, it runs again from nothing.
      if (!seed || this.setting.signal.aborted || (isBuildError(error) && error.code !== "tool-failed"))
        throw error;
      seed = undefined;
      rmSync(dir, { recursive: true, force: true });
      return execute(async () => undefined);
    });
    const notStored = usable && whyNotStored(plugins, observations, owner);
    if (usable && !notStored) {
      const madeWith = seed ? "seed" : run.onWorker ? "worker" : undefined;
      if (key.use === "result") usable.save(key, dir, run, client, madeWith);
      else usable.keep(key.digest, dir, run, client);
      if (!step.quiet || step.evolving) usable.noteLatest(key, run, client);
    }
    const isUncached = key.use !== "result" || Boolean(notStored);
    if (!cache || key.use !== "result") {
      const reason = key.use === "result" ? "the cache is off" : whyNotCached(plugins);
      return { ...run, isUncached, reason: explain ? reason : undefined };
    }
    const reason = step.quiet ? undefined : this.#remember(step, owner, key, run);
    return {
      ...run,
      isUncached,
      reason: reason && notStored ? `${reason}; it was not stored, because ${notStored}` : reason,
    };
  }

  /** Notes what the step depended on. With `explain`, says how that differs from the time before. */
  #remember(step: Step<unknown>, { target, mode }: StepOwner, key: StepKey, run: Run): string | undefined {
    const { state, explain } = this.setting;
    const record = digestData(["last run", target, mode, currentScope().plugin?.plugin.name, step.name]);
    const current = { ...key.declared, ...run.answers };
    const reason = explain ? explainRun(state.read<Answers>(record), current) : undefined;
    state.write(record, current);
    return reason;
  }

  async #execute(
    step: Step<unknown>,
    owner: StepOwner,
    { use }: StepKey,
    dir: string,
    { onProgress }: StepListener,
    latest: () => Promise<Run | undefined>,
  ): Promise<Execution> {
    const { dryRun, signal } = this.setting;
    mkdirSync(dir, { recursive: true });
    const observations = new Observations(
      { ...owner, env: this.setting.env },
      dir,
      step.inputs,
      use !== "nothing",
    );
    let onWorker: boolean | undefined;
    const context = createStepContext({
      name: step.name,
      dir,
      dryRun,
      signal,
      observations,
      ...earlierRun(latest, step.evolving !== undefined, observations, owner),
      runTool: async (call, ownArgs) => {
        const result = await this.#runTool({ call, ownArgs, step, dir, onProgress }, owner);
        onWorker ||= result.onWorker;
        return result;
      },
    });
    const effects: Effect[] = [];
    const { plugin, hook } = currentScope();
    const plugins: InvolvedPlugins = new Map(plugin && [[plugin, hook]]);
    const recorder = {
      name: step.name,
      involve: (other: LoadedPlugin, hook: string | undefined) => void plugins.set(other, hook),
      track: (path: string) => observations.willRead(path),
      toolArgs: (tool: string, args: readonly string[]) => observations.call(tool, args),
      include: (inner: Run, variables: readonly string[]) => observations.include(inner, variables),
      record: (effect: Effect) => void effects.push(effect),
    };
    try {
      const value = await inScope({ step: recorder }, () => step.run(context));
      const last = effects.findLastIndex(
        (effect) => effect.type === "report" && effect.diagnostic.severity === "error",
      );
      const [failure] = last < 0 ? [] : effects.splice(last, 1);
      if (failure?.type === "report") throw new BuildError(failure.diagnostic);
      for (const each of plugins.keys()) observations.readVariables(each.variablesRead?.() ?? []);
      return {
        run: { ...observations.finish(), outcome: { value, effects }, onWorker },
        plugins,
        observations,
      };
    } catch (error) {
      // The user needs a failed step's messages, and a watcher needs its inputs.
      for (const path of observations.paths) owner.track(path);
      for (const effect of effects) if (effect.type === "report") owner.apply(effect);
      throw error;
    }
  }

  async #runTool(
    job: Omit<ToolJob, "env" | "runHere">,
    { target, dispatch }: StepOwner,
  ): Promise<ToolResult> {
    const { call, step } = job;
    const { dryRun, signal, timeline, emit } = this.setting;
    knownSecrets.addVariables(call.env ?? {});
    emit({ type: "command", target, step: step.name, argv: commandLine(call) });
    if (dryRun) return { stdout: "", stderr: "", exitCode: 0 };
    const env = this.#inherited;
    const runHere = (): Promise<ToolResult> => runTool(call, signal, environmentOf(step, env));
    const running = timeline.measure(target, "tool", call.tool, () =>
      step.remote ? dispatch({ ...job, env, runHere }) : runHere(),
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

function isInUsersPlugin(): boolean {
  const { plugin } = currentScope();
  return plugin !== undefined && plugin.identity() !== BUILT_IN;
}

/** Says why a new result must not be stored: its key may not describe it. */
function whyNotStored(
  plugins: InvolvedPlugins,
  observations: Observations,
  { portable }: StepOwner,
): string | undefined {
  const uncacheableReason =
    observations.uncacheableReason ??
    [...plugins.keys()].map((plugin) => plugin.uncacheableReason?.()).find(Boolean);
  if (uncacheableReason) return uncacheableReason;
  const changed = observations.findChanged();
  return changed && `${readable(portable.encodePath(changed))} changed while it ran`;
}
