import { tmpdir } from "node:os";
import { Caches } from "../cache/caches.ts";
import type { FileDigests } from "../cache/file-digests.ts";
import { PortablePaths } from "../cache/steps/portable.ts";
import { StepRunner, type ToolJob } from "../cache/steps/runner.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Project } from "../dart/project/project.ts";
import { checkNamedFiles, writeTrace } from "../output/named-files.ts";
import type { Commit } from "../output/publish.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import type { Timeline } from "../system/diagnostics/timeline.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import type { ToolResult } from "../system/processes/tool.ts";
import type { Changes } from "./changes.ts";
import type { EventLog } from "./event-log.ts";
import type { HookArgs, HookName } from "./hooks.ts";
import type { PassRequest } from "./request.ts";
import type { Residents } from "./residents.ts";
import type { Setup } from "./setup.ts";
import { TargetBuild } from "./target-build.ts";
import type { Workers } from "./workers.ts";

/** What the builder gives a pass. */
export interface PassSetting {
  readonly setup: Setup;
  /** The setup's, with the request's entry point and `until`. */
  readonly options: ResolvedOptions;
  readonly project: Project;
  /** Its `reload` is set only if a delta can be used. */
  readonly request: PassRequest;
  readonly residents: Residents;
  readonly changes: Changes;
  readonly log: EventLog;
  readonly timeline: Timeline;
  readonly controller: AbortController;
}

/** All that the targets of one pass through the graph share: caches, a scratch folder and a signal. */
export class Pass {
  readonly options: ResolvedOptions;
  readonly builds: readonly TargetBuild[];
  readonly workDir: string;
  readonly runner: StepRunner;
  readonly digests: FileDigests;
  readonly signal: AbortSignal;
  readonly inputs: Set<string>;
  /** What `build.defer()` was given. */
  readonly cleanups: (() => void)[] = [];
  portable: PortablePaths;
  /** Why a plugin wants the program restarted rather than reloaded. */
  restartReason: string | undefined;
  readonly caches: Caches;
  #workers: Promise<Workers> | undefined;

  constructor(readonly setting: PassSetting) {
    const { setup, options, project, log, timeline, controller } = setting;
    checkNamedFiles(options);
    this.options = options;
    this.signal = controller.signal;
    this.inputs = log.inputs;
    this.builds = setup.targets.map((target) => new TargetBuild(this, target));
    this.caches = new Caches(
      options,
      project.root,
      this.signal,
      (diagnostic) => log.report(diagnostic),
      setup.knownDigests,
    );
    this.digests = this.caches.digests;
    this.workDir = createScratch(tmpdir(), "dart-build-");
    this.portable = this.#portablePaths();
    this.runner = new StepRunner({
      ...options,
      workDir: this.workDir,
      cache: this.caches.steps,
      state: this.caches.state,
      signal: this.signal,
      timeline,
      emit: (event) => log.emit(event),
    });
  }

  /** Whether the pass is one of the many that a watch makes, each of which replaces the last. */
  get watching(): boolean {
    return this.setting.request.rerun !== undefined;
  }

  get commit(): Commit | undefined {
    return this.setting.request.commit;
  }

  async resolvePackages(): Promise<void> {
    const { setup, project } = this.setting;
    try {
      await setup.resolvePackages(this.builds[0] as TargetBuild);
      this.portable = this.#portablePaths();
    } finally {
      for (const file of [project.entry, ...setup.inputs]) this.inputs.add(file);
    }
  }

  buildOf(target: string): TargetBuild {
    const build = this.builds.find((candidate) => candidate.target.name === target);
    if (build) return build;
    throw new BuildError({
      code: "bundle-invalid",
      message: `A bundle has an artifact for "${target}", which is not being built.`,
      hint: "The keys of a bundle's artifacts are target names.",
    });
  }

  /** Calls a hook. An error that a tap reported, rather than threw, fails the build here. */
  async call<Name extends HookName>(name: Name, ...args: HookArgs<Name>): Promise<HookArgs<Name>[0]> {
    const { setup, log, timeline } = this.setting;
    const build = args.find((arg) => arg instanceof TargetBuild) as TargetBuild | undefined;
    const result = await timeline.measure(build?.target.name ?? "dart-build", "hook", name, () =>
      setup.driver.call(name, ...args),
    );
    const error = log.diagnostics.find(({ severity }) => severity === "error");
    if (error) throw new BuildError(error);
    return result;
  }

  /** Runs a tool on a worker of the remote executor, or else here. */
  async dispatch(job: ToolJob, build: TargetBuild): Promise<ToolResult> {
    const settings = this.options.remoteExecutor;
    if (!settings) return job.runHere();
    this.#workers ??= import("./workers.ts").then(
      ({ Workers }) =>
        new Workers(settings, this.signal, (diagnostic) => this.setting.log.report(diagnostic)),
    );
    return (await this.#workers).run(job, build);
  }

  /** Stops every target's work. */
  abort(reason: unknown): void {
    this.setting.controller.abort(reason);
  }

  /** Waits for the tools and the cache, and removes the scratch folder, with every artifact in it. */
  async close(): Promise<void> {
    const { setup, timeline } = this.setting;
    for (const file of setup.inputs) this.inputs.add(file);
    await timeline
      .measure("dart-build", "cache", "store results", () => this.runner.drain())
      .finally(() => {
        for (const cleanup of this.cleanups.toReversed()) cleanup();
      });
    this.caches.close();
    await (await this.#workers)?.close();
    // Removing folders takes a tenth of a hot reload's time, so a session's tool gets its answer first.
    const isReload = this.setting.request.keep === "session" && this.builds[0]?.kernel?.delta;
    if (isReload) setImmediate(removeScratch, this.workDir);
    else removeScratch(this.workDir);
    if (this.options.trace) writeTrace(this.options.trace, timeline.toTrace(), this.inputs);
  }

  #portablePaths(): PortablePaths {
    const { setup, project } = this.setting;
    const { dart, flutter } = setup.sdks;
    return new PortablePaths([
      ["project", project.root],
      ["work", this.workDir],
      ["dart-sdk", dart.root],
      ...(flutter ? [["flutter-sdk", flutter.root] as const] : []),
      ...setup.packages.all.map(({ name, root }) => [`package:${name}`, root] as const),
    ]);
  }
}
