import { join, resolve } from "node:path";
import type { KnownDigests } from "../cache/file-digests.ts";
import { currentScope } from "../cache/steps/scope.ts";
import { type LoadedConfig, possibleConfigs } from "../config/load.ts";
import type { ResolvedOptions } from "../config/options.ts";
import { resolveSettings } from "../config/resolve.ts";
import type { BuildOptions, Config } from "../config/schema.ts";
import { PackageConfig, packageConfigPath, readPackageConfig } from "../dart/project/package-config.ts";
import { findProject, type Project } from "../dart/project/project.ts";
import { resolutionInputs } from "../dart/pub/resolution.ts";
import { BuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import type { Timeline } from "../system/diagnostics/timeline.ts";
import { observeVariables } from "../system/processes/variable-reads.ts";
import { FileStates, isGenerated } from "../system/watch/file-states.ts";
import { hostTarget } from "../targets/dart.ts";
import { chooseFormat, chooseTargets, targetsFor, withTools } from "../targets/index.ts";
import { isPrecompiled, type Sdks, type Target } from "../targets/target.ts";
import type { Build } from "./build.ts";
import { loadPlugins, type Registry } from "./load-plugins.ts";
import { resolvePackages } from "./packages.ts";
import type { LoadedPlugin } from "./plugin.ts";
import { PluginDriver } from "./plugin-driver.ts";
import { findSdks } from "./sdks.ts";
import { untilSettled } from "./settle.ts";

/** A builder is for one program. `build()` takes this as its cue to make one for each. */
export class SeveralPrograms extends UsageError {
  constructor(
    readonly entries: readonly string[],
    readonly loaded: LoadedConfig | undefined,
  ) {
    super({
      code: "entry-ambiguous",
      message: 'The config lists "entries", and this command is for one program.',
      hint: 'Name its entry point, or set "entry" in the config.',
    });
  }
}

/** All that outlasts a pass: the options, the project with its SDKs and packages, and the applied plugins. */
export class Setup {
  targets: readonly Target[] = [];
  packages = new PackageConfig(undefined, []);
  /** The config's code and the plugins, for their record of what they have read. */
  userCode: { config: LoadedConfig | undefined; plugins: readonly LoadedPlugin[] } = {
    config: undefined,
    plugins: [],
  };
  readonly knownDigests: KnownDigests = new Map();
  #resolved = false;
  #states: FileStates | undefined;

  private constructor(
    private readonly given: BuildOptions,
    private readonly files: ReadonlySet<string>,
    readonly options: ResolvedOptions,
    readonly config: Config,
    readonly project: Project,
    readonly sdks: Sdks,
    readonly driver: PluginDriver,
  ) {}

  /** Adds what it reads to `inputs` even if it fails, so that a watcher knows what to wait for. */
  static async open(
    given: BuildOptions,
    registry: Registry,
    inputs: Set<string>,
    timeline: Timeline,
  ): Promise<Setup> {
    const files = new Set<string>();
    const loading = <T>(name: string, action: () => Promise<T>): Promise<T> =>
      timeline.measure("dart-build", "set-up", name, () => untilSettled(action, configStalled));
    let setup: Setup | undefined;
    try {
      const settings = await loading("config", () => resolveSettings(given, registry.configKeys, files));
      const options = { ...settings.options, env: observeVariables(settings.options.env, noteVariable) };
      for (const file of [options.configFile ?? [], options.defineFiles].flat()) inputs.add(file);
      if (options.entry === undefined && options.entries.length > 0)
        throw new SeveralPrograms(options.entries, settings.loaded);
      const project = projectOf(options);
      const plugins = await loading("plugins", () =>
        loadPlugins(settings, given.plugins ?? [], project, registry, files),
      );
      const driver = new PluginDriver();
      const config = settings.loaded?.config ?? {};
      const sdks = findSdks(options, project);
      const targets = settings.isTargetImplied ? [hostTarget(sdks.dart.cpu)] : options.targets;
      setup = new Setup(given, files, { ...options, targets }, config, project, sdks, driver);
      setup.userCode = { config: settings.loaded, plugins };
      await setup.#apply(plugins);
      for (const reads of plugins.flatMap((plugin) => plugin.reads ?? [])) reads.close();
      return setup;
    } catch (error) {
      await setup?.close().catch(() => undefined);
      throw error;
    } finally {
      for (const file of files) inputs.add(file);
    }
  }

  /** The files that it was made from. A plugin may import more of them at any time. */
  get inputs(): string[] {
    const { options, project, packages, files } = this;
    const resolution = project.pubspec ? resolutionInputs(project, packages) : [];
    return [
      options.configFile ?? [],
      options.defineFiles,
      [...files],
      packages.file ?? [],
      resolution,
    ].flat();
  }

  /** Starts to compare its inputs with the disk, after a pass that began at `readAt`. */
  follow(readAt: number): void {
    if (!this.#resolved) return;
    const isFirst = this.#states === undefined;
    this.#states ??= new FileStates();
    this.#states.replace([...this.inputs, ...possibleConfigs(this.given)], readAt);
    if (isFirst) this.#states.ignoreOwnWrites(isGenerated);
  }

  /** The inputs that have changed. Until pub has succeeded, none can be trusted. */
  takeChanges(): string[] {
    return this.#states?.takeChanges() ?? this.inputs;
  }

  /** Whether these options would give the same setup. Another entry point in the same package does. */
  fits({ entry, until }: BuildOptions): boolean {
    if (until !== this.given.until) return false;
    return (
      entry === this.given.entry ||
      (entry !== undefined && this.forEntry(entry).project.root === this.project.root)
    );
  }

  forEntry(entry: string | undefined): Pick<Setup, "options" | "project"> {
    if (entry === undefined) return { options: this.options, project: this.project };
    const options = { ...this.options, entry: resolve(this.options.cwd, entry) };
    return { options, project: projectOf(options) };
  }

  /** Runs pub if need be, in the first pass: it is a step, and steps belong to a build. */
  async resolvePackages(build: Build): Promise<void> {
    if (this.#resolved) return;
    const { options, project } = this;
    this.packages = options.pub
      ? await resolvePackages(build)
      : readPackageConfig(options.packageConfig ?? packageConfigPath(project));
    this.#resolved = true;
  }

  close(): Promise<unknown> {
    return this.driver.call("close");
  }

  async #apply(plugins: readonly LoadedPlugin[]): Promise<void> {
    const { options, project, sdks, driver } = this;
    const builtIn = targetsFor(project.flutter, sdks.dart.cpu);
    const choose = (known: readonly Target[]): Target[] => chooseTargets(options.targets, known, options);
    // A plugin's own targets are only known once every plugin has been applied.
    const targets = options.targets
      .flatMap((wanted) => builtIn.filter(({ name }) => name === wanted))
      .map((target) => withTools(target, options));
    const precompiled = targets.some((target) =>
      isPrecompiled(options.mode, chooseFormat(target, options.mode, options.format)),
    );
    try {
      for (const plugin of plugins) await driver.apply(plugin, { options, targets, sdks, precompiled });
    } catch (error) {
      // A misspelt target is the likelier cause, and has the better message.
      if (!driver.isTapped("targets")) choose(builtIn);
      throw error;
    }
    this.targets = choose(await driver.call("targets", builtIn, project));
  }
}

/** A plugin can read a variable from `options.env` too, and then it joins the key just the same. */
function noteVariable(name: string): void {
  for (const reads of currentScope().plugin?.reads ?? []) reads.variable(name);
}

/** With the `project` option, the entry point may lie anywhere, as those that `flutter test` writes do. */
function projectOf({ cwd, entry, project }: ResolvedOptions): Project {
  if (project === undefined || entry === undefined) return findProject(project ?? cwd, entry);
  return { ...findProject(project, join(project, "pubspec.yaml")), entry };
}

function configStalled(): BuildError {
  return new BuildError({
    code: "config-load-failed",
    message: "The config or a plugin module never finished loading, and nothing is left to wait for.",
    hint: "Look for a promise in it that never settles.",
  });
}
