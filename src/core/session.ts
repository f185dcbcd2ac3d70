import { setMaxListeners } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Caches } from "../cache/caches.ts";
import type { FileDigests } from "../cache/file-digests.ts";
import { PortablePaths } from "../cache/steps/portable.ts";
import { StepRunner } from "../cache/steps/runner.ts";
import { UserModules } from "../config/modules.ts";
import { loadPlugins, type Registry } from "../config/plugins.ts";
import { resolveSettings } from "../config/resolve.ts";
import type { BuildOptions } from "../config/schema.ts";
import { InterruptedError, isBuildError } from "../contract/failure.ts";
import type { HookArgs, HookName } from "../contract/hooks.ts";
import type { ResolvedOptions } from "../contract/options.ts";
import { BuildError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { Timeline } from "../diagnostics/timeline.ts";
import { writeAtomically } from "../files/atomic.ts";
import { createScratch, removeScratch } from "../files/scratch.ts";
import { type Dependency, readDependencies } from "../project/dependencies.ts";
import { PackageConfig } from "../project/package-config.ts";
import { findProject, type Project } from "../project/project.ts";
import { resolutionInputs } from "../pub/resolution.ts";
import { resolvePackages } from "../pub/resolve.ts";
import { findTarget } from "../targets/index.ts";
import type { Sdks, Target } from "../targets/target.ts";
import { PluginDriver } from "./plugin-driver.ts";
import type { Journal } from "./result.ts";
import { findSdks } from "./sdks.ts";
import { untilSettled } from "./settle.ts";
import { TargetBuild } from "./target-build.ts";

/** What another tool has settled, when it runs the build and dart-build only lends it the transforms. */
export interface Host {
  readonly project: Project;
  readonly packages: PackageConfig;
}

/** All that the targets of one build share: options, project, plugins, caches and a scratch folder. */
export class Session {
  readonly builds: readonly TargetBuild[];
  readonly out: string;
  readonly workDir: string;
  readonly driver: PluginDriver;
  readonly runner: StepRunner;
  readonly digests: FileDigests;
  readonly signal: AbortSignal;
  readonly inputs: Set<string>;
  packages = new PackageConfig(undefined, []);
  portable: PortablePaths;
  /** Whether the compiler sees real paths rather than the virtual root. */
  realPaths: boolean;
  readonly #caches: Caches;
  readonly #abort = new AbortController();
  readonly #closed = new AbortController();

  /** Reads the config, finds the project and its SDKs, applies the plugins and resolves the packages. */
  static async open(
    input: BuildOptions,
    registry: Registry,
    journal: Journal,
    host?: Host,
  ): Promise<Session> {
    const timeline = new Timeline();
    const modules = new UserModules();
    const loading = <T>(name: string, action: () => Promise<T>): Promise<T> =>
      timeline.measure("dart-build", "set-up", name, () => untilSettled(action, configStalled));
    let session: Session | undefined;
    try {
      const settings = await loading("config", () => resolveSettings(input, modules));
      const { options } = settings;
      for (const file of [options.configFile ?? [], options.defineFiles].flat()) journal.inputs.add(file);
      const project = host?.project ?? findProject(options.cwd, options.entry);
      const targets = options.targets.map((name) => findTarget(name, project.flutter, options));
      const plugins = await loading("plugins", () =>
        loadPlugins(settings, input.plugins ?? [], project, registry, modules),
      );
      session = new Session(
        options,
        project,
        targets,
        findSdks(options, project),
        journal,
        timeline,
        input.signal,
      );
      session.realPaths ||= host !== undefined;
      const precompiled = session.builds.some((build) => build.precompiled);
      for (const plugin of plugins)
        await session.driver.apply(plugin, { options, targets, sdks: session.sdks, precompiled });
      await session.#resolvePackages(host?.packages);
      return session;
    } catch (error) {
      await session?.close();
      throw error;
    } finally {
      for (const file of modules.files) journal.inputs.add(file);
    }
  }

  private constructor(
    readonly options: ResolvedOptions,
    readonly project: Project,
    targets: readonly Target[],
    readonly sdks: Sdks,
    private readonly journal: Journal,
    readonly timeline: Timeline,
    interrupt: AbortSignal | undefined,
  ) {
    this.signal = this.#abort.signal;
    setMaxListeners(0, this.signal);
    const stop = (): void =>
      this.abort(isBuildError(interrupt?.reason) ? interrupt.reason : new InterruptedError());
    if (interrupt?.aborted) stop();
    interrupt?.addEventListener("abort", stop, { signal: this.#closed.signal });
    this.realPaths = options.mode === "debug";
    this.inputs = journal.inputs;
    this.builds = targets.map((target) => new TargetBuild(this, target));
    this.out = options.out ?? join(project.root, "build", options.mode);
    this.driver = new PluginDriver(this.signal);
    this.#caches = new Caches(options, project.root, this.signal, (diagnostic) => this.report(diagnostic));
    this.digests = this.#caches.digests;
    this.workDir = createScratch(tmpdir(), "dart-build-");
    this.portable = this.#portablePaths();
    const { steps: cache, state } = this.#caches;
    const emit = journal.emit.bind(journal);
    this.runner = new StepRunner({
      ...options,
      workDir: this.workDir,
      cache,
      state,
      signal: this.signal,
      timeline,
      emit,
    });
  }

  get dependencies(): readonly Dependency[] {
    const { root, pubspec } = this.project;
    return pubspec ? readDependencies(root, (name) => this.packages.get(name)?.root) : [];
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
    const build = args.find((arg) => arg instanceof TargetBuild) as TargetBuild | undefined;
    const result = await this.timeline.measure(build?.target.name ?? "dart-build", "hook", name, () =>
      this.driver.call(name, ...args),
    );
    const error = this.journal.diagnostics.find(({ severity }) => severity === "error");
    if (error) throw new BuildError(error);
    return result;
  }

  report(diagnostic: Diagnostic): void {
    this.journal.report(diagnostic);
  }

  /** Stops every target's work. */
  abort(reason: unknown): void {
    this.#abort.abort(reason);
  }

  /** Waits for the tools and the cache, and removes the scratch folder, with every artifact in it. */
  async close(): Promise<void> {
    await this.timeline.measure("dart-build", "cache", "store results", () => this.runner.drain());
    this.#closed.abort();
    this.#caches.close();
    removeScratch(this.workDir);
    if (this.options.trace) writeAtomically(this.options.trace, this.timeline.toTrace());
  }

  async #resolvePackages(given: PackageConfig | undefined): Promise<void> {
    const { project } = this;
    try {
      this.packages = given ?? (await resolvePackages(this.builds[0] as TargetBuild));
      this.portable = this.#portablePaths();
    } finally {
      const files = [
        project.entry,
        this.packages.file ?? [],
        project.pubspec ? resolutionInputs(project, this.packages) : [],
      ];
      for (const file of files.flat()) this.inputs.add(file);
    }
  }

  #portablePaths(): PortablePaths {
    const { dart, flutter } = this.sdks;
    return new PortablePaths([
      ["project", this.project.root],
      ["work", this.workDir],
      ["dart-sdk", dart.root],
      ...(flutter ? [["flutter-sdk", flutter.root] as const] : []),
      ...this.packages.all.map(({ name, root }) => [`package:${name}`, root] as const),
    ]);
  }
}

function configStalled(): BuildError {
  return new BuildError({
    code: "config-load-failed",
    message: "The config or a plugin module never finished loading, and nothing is left to wait for.",
    hint: "Look for a promise in it that never settles.",
  });
}
