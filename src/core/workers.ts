import { isAbsolute } from "node:path";
import pLimit from "p-limit";
import { filesIn } from "../cache/steps/observations.ts";
import type { ToolJob } from "../cache/steps/runner.ts";
import { currentScope } from "../cache/steps/scope.ts";
import type { Action } from "../remote/action.ts";
import type { Executor } from "../remote/executor.ts";
import { ServerFault } from "../remote/faults.ts";
import { type ExecutorSettings, type Platform, serverName } from "../remote/settings.ts";
import { actionFor, NotPortable } from "../remote/tool-action.ts";
import { type Diagnostic, MissingToolError } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import { runsHere } from "../system/executable.ts";
import { isInside } from "../system/files/paths.ts";
import { manualPage } from "../system/installation.ts";
import { pickVariables } from "../system/processes/environment.ts";
import { type ToolResult, toolFailed } from "../system/processes/tool.ts";
import { knownSecrets } from "../system/secrets.ts";
import type { Build } from "./build.ts";
import { isBuiltIn } from "./plugin.ts";

/** When all steps are sent away, `jobs` limits no targets. It then limits the tools that come back to run here. */
const localRuns = pLimit(1);

/** Decides where each tool of a step with `remote` runs, and runs it there. */
export class Workers {
  #executor: Promise<Executor> | undefined;
  /** The platforms whose workers have failed this pass. Tools that can run here no longer wait for those. */
  readonly #failed = new Set<Platform | undefined>();

  constructor(
    private readonly settings: ExecutorSettings,
    private readonly signal: AbortSignal,
    private readonly report: (diagnostic: Diagnostic) => void,
  ) {}

  async run(job: ToolJob, build: Build): Promise<ToolResult> {
    const { call, step } = job;
    if (call.onWorker || !runsHere(call.command)) return this.#mustSend(job, build);
    if (build.options.remoteSteps !== "all" || step.quiet || !bringsProgram(job)) return job.runHere();
    return this.#maySend(job, build);
  }

  async close(): Promise<void> {
    (await this.#executor?.catch(() => undefined))?.close();
  }

  async #mustSend(job: ToolJob, build: Build): Promise<ToolResult> {
    const { call } = job;
    const platform = this.#platformOf(build.target.name);
    const result = await this.#send(job, platform, build).catch((error: unknown) => {
      const lead = `${call.tool} cannot run on this machine`;
      if (error instanceof NotPortable) {
        throw new MissingToolError({
          code: "remote-not-possible",
          message: `${lead}, and cannot go to a worker, because ${error.message}.`,
          hint: `${manualPage("remote-execution.md")} says what can go to a worker.`,
        });
      }
      if (!(error instanceof ServerFault)) throw error;
      throw new MissingToolError({
        code: "remote-execution-failed",
        message: `${lead}, and ${this.#describe(error)}`,
        hint: checkList(platform),
      });
    });
    if (result.exitCode !== 0 && !call.allowFailure) throw toolFailed(call, result);
    return result;
  }

  /** A worker's failure may be the worker's fault, so only a failure on this machine counts. */
  async #maySend(job: ToolJob, build: Build): Promise<ToolResult> {
    const { target, sdks, mode } = build;
    // A target's workers are those that run its compiler. If this machine cannot, they cannot run this machine's programs.
    const isAlike = runsHere(target.genSnapshot(sdks, mode).command);
    const platform = this.#platformOf(isAlike ? target.name : "default");
    const runHere = (): Promise<ToolResult> => {
      localRuns.concurrency = build.options.jobs;
      return localRuns(job.runHere);
    };
    if (this.#failed.has(platform)) return runHere();
    const { tool } = job.call;
    try {
      const there = await this.#send(job, platform, build);
      if (there.exitCode === 0) return there;
      const here = await runHere();
      if (here.exitCode === 0) this.#giveUp(platform, toolFailed(job.call, there).message);
      return here;
    } catch (error) {
      if (error instanceof ServerFault) this.#giveUp(platform, this.#describe(error));
      else if (error instanceof NotPortable)
        this.report({
          code: "remote-not-possible",
          severity: "info",
          message: `${tool} runs on this machine, because ${error.message}.`,
        });
      else throw error;
      return runHere();
    }
  }

  async #send(job: ToolJob, platform: Platform | undefined, { options }: Build): Promise<ToolResult> {
    const { call, step, dir, onProgress } = job;
    const action: Action = {
      ...portableAction(job),
      platform,
      timeoutSeconds: call.timeoutMs === undefined ? undefined : Math.max(call.timeoutMs, 1) / 1000,
      doNotCache: !options.cache || (step.cache ?? true) !== true,
    };
    // Only now is gRPC loaded.
    this.#executor ??= import("../remote/executor.ts").then(
      ({ Executor }) => new Executor(this.settings, this.signal),
    );
    const result = await (await this.#executor).run(action, { dir: call.cwd ?? dir, onProgress });
    return { ...result, onWorker: true };
  }

  #platformOf(name: string): Platform | undefined {
    return this.settings.platforms[name] ?? this.settings.platforms.default;
  }

  #describe({ message }: ServerFault): string {
    return `the remote executor at ${serverName(this.settings.url)} failed: ${message}.`;
  }

  #giveUp(platform: Platform | undefined, reason: string): void {
    if (this.#failed.has(platform)) return;
    this.#failed.add(platform);
    this.report({
      code: "remote-fallback",
      severity: "warning",
      message: `Tools run on this machine for the rest of this build, because ${reason}`,
      hint: checkList(platform),
    });
  }
}

function checkList(platform: Platform = {}): string {
  const properties = Object.entries(platform).map(([name, value]) => `${name}=${value}`);
  const workers =
    properties.length > 0 ? `a worker has ${properties.join(", ")}` : '"platforms" chooses the right workers';
  return `Check the URL, the instance and the credentials, and that ${workers}.`;
}

function filesOf({ step }: ToolJob): HashedFile[][] {
  return (step.remote ?? []).map((name) => filesIn(step.inputs?.[name]));
}

/** A program that is merely installed here, such as one of LLVM's, may need any other file of this machine. */
function bringsProgram(job: ToolJob): boolean {
  const { command } = job.call;
  const isInScratch = isAbsolute(command) && isInside(job.dir, command);
  return isInScratch || filesOf(job).some((files) => files.some(({ path }) => path === command));
}

/** A server keeps each action's command, and shows it to its users. So a call with a secret in it is not sent. */
function portableAction(job: ToolJob): Action {
  const { call, step, dir, ownArgs, env } = job;
  if (call.input !== undefined) throw new NotPortable("it reads standard input");
  const variables = { ...pickVariables(env, step.passEnv ?? []), ...call.env };
  const variable = Object.keys(variables).find((name) => variables[name] !== undefined);
  if (variable) throw new NotPortable(`it is given the variable ${variable}, which may be a secret`);
  const action = actionFor(call, dir, filesOf(job));
  // The built-in steps pass no defines, though one of their flags may happen to contain a define's value.
  const { plugin } = currentScope();
  const suspects =
    plugin && isBuiltIn(plugin.plugin) ? call.args.filter((arg) => !ownArgs.includes(arg)) : action.argv;
  if (suspects.some((arg) => knownSecrets.mask(arg) !== arg))
    throw new NotPortable("an argument holds the value of a define or of a passed variable");
  return action;
}
