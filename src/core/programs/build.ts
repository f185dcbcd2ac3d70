import pLimit from "p-limit";
import { inScope } from "../../cache/steps/scope.ts";
import type { LoadedConfig } from "../../config/load.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import { SPARE_CONFIGS } from "../../config/resolve.ts";
import type { BuildOptions } from "../../config/schema.ts";
import { commitTogether } from "../../output/group.ts";
import { commitAlone } from "../../output/publish.ts";
import { buildOnce } from "../builder.ts";
import { EventLog } from "../event-log.ts";
import type { BuildEvent } from "../events.ts";
import { toBuildError } from "../failure.ts";
import { Stage } from "../hooks.ts";
import type { Registry } from "../load-plugins.ts";
import { definePlugin, type Plugin } from "../plugin.ts";
import { BuildFailure, type BuildResult } from "../result.ts";
import type { TargetBuild } from "../target-build.ts";
import { findAllEntries } from "./find.ts";
import { shareJobs } from "./jobs.ts";
import { type Program, planPrograms } from "./plan.ts";

/**
 * Builds several programs side by side, each with its own config, and publishes all or none unless `keepGoing` is set.
 * Without `entries`, it builds all that it finds.
 * `loaded` is the config that listed the entries.
 */
export async function buildPrograms(
  { entries, all: _all, keepGoing, ...given }: BuildOptions,
  registry: Registry,
  loaded?: LoadedConfig,
): Promise<BuildResult> {
  const options = { ...given, [SPARE_CONFIGS]: new Set(loaded ? [loaded] : []) };
  const log = new EventLog(options.onEvent);
  let programs: Program[];
  try {
    programs = await planPrograms(
      entries ?? (await findAllEntries(options, registry.configKeys)),
      options,
      registry.configKeys,
    );
  } catch (cause) {
    throw log.failure(toBuildError(cause));
  }

  const { atOnce, jobsEach } = shareJobs(programs.length, options.jobs);
  const limit = pLimit(atOnce);
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, options.signal ?? stop.signal]);
  const failures: BuildFailure[] = [];
  const frontEnds = new Map<string, Promise<void>>();

  const commit = keepGoing ? commitAlone : commitTogether(programs.length);

  const buildProgram = async (
    program: Program,
    index: number,
    makeRoom: () => void,
  ): Promise<BuildResult | undefined> => {
    // The front ends of one package take turns. Each starts from the last one's kernel, and so skips the shared code.
    const previous = frontEnds.get(program.root);
    let passTurn!: () => void;
    frontEnds.set(
      program.root,
      new Promise((resolve) => {
        passTurn = resolve;
      }),
    );
    await previous;
    try {
      if (stop.signal.aborted) return undefined;
      const onEvent = (event: BuildEvent): void => {
        // A program that was stopped because another failed has nothing to add.
        if (event.type !== "diagnostic")
          log.emit(named(event, program, (id) => id * programs.length + index));
        else if (!stop.signal.aborted) log.report({ ...event.diagnostic, program: program.label });
      };
      const onCompiled = ({ remoteSteps }: ResolvedOptions): void => {
        passTurn();
        if (remoteSteps === "all") makeRoom();
      };
      const { entry, subfolder } = program;
      const plugins = [...(options.plugins ?? []), afterFrontEnd(onCompiled)];
      return await buildOnce(
        { ...options, entry, subfolder, jobs: jobsEach, plugins, signal, onEvent },
        registry,
        {
          commit(publication) {
            makeRoom();
            return commit(publication);
          },
        },
      );
    } catch (error) {
      if (!keepGoing || (error as BuildFailure).exitCode === 130) stop.abort();
      if (!(error instanceof BuildFailure)) throw error;
      failures.push(error);
      return error.result;
    } finally {
      passTurn();
    }
  };

  // A program that only waits for workers, or for the others to be published with it, makes room for the next.
  const inTurn = (program: Program, index: number): Promise<BuildResult | undefined> =>
    new Promise((resolve, reject) => {
      void limit(
        () =>
          new Promise<void>((leave) => buildProgram(program, index, leave).then(resolve, reject).then(leave)),
      );
    });
  const results = await inScope({ command: {} }, () => Promise.all(programs.map(inTurn)));
  for (const input of results.flatMap((result) => result?.inputs ?? [])) log.inputs.add(input);
  const result = log.result(failures.length === 0, {
    targets: results.flatMap((each) => each?.targets ?? []),
  });
  if (failures[0]) throw new BuildFailure(failures[0], result);
  return result;
}

function afterFrontEnd(listener: (options: ResolvedOptions) => void): Plugin {
  return definePlugin({
    name: "programs",
    apply({ hooks }) {
      hooks.compileKernel.tapPromise({ name: "programs", stage: Stage.produce }, async (_, build) => {
        const notify = (): void => listener(build.options);
        void (build as TargetBuild).stored().then(notify, notify);
      });
    },
  });
}

function named(event: BuildEvent, { label: program }: Program, uniqueId: (id: number) => number): BuildEvent {
  if (event.type === "step-start") return { ...event, id: uniqueId(event.id), program };
  if (event.type === "step-progress") return { ...event, id: uniqueId(event.id) };
  if (event.type === "step-end")
    return { ...event, id: uniqueId(event.id), step: { ...event.step, program } };
  return event;
}
