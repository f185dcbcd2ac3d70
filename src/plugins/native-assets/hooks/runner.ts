import { readFileSync } from "node:fs";
import pLimit, { type LimitFunction } from "p-limit";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { requestRecordedUses } from "../../../core/recorded-uses.ts";
import type { NativeAsset } from "../../../dart/project/native-assets.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { Settings } from "../index.ts";
import { bundledAsset } from "../libraries.ts";
import { HookContext } from "./context.ts";
import { isEditable, type PackageHook, titleOf } from "./find.ts";
import { declaredAssets } from "./flutter-assets.ts";
import { type FinishedHook, runHook } from "./hook-step.ts";
import { invalidOutput } from "./output.ts";

/** What the hooks of all targets and passes share. */
export class Runners {
  readonly limit: LimitFunction;
  /** By target, the dev dependencies that the running program imports. A hot reload's kernel shows only some. */
  readonly imported = new Map<string, readonly string[]>();
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(
    readonly settings: Settings,
    jobs: number,
  ) {
    // Hooks wait for downloads as often as for a core.
    this.limit = pLimit(jobs > 1 ? 2 * jobs : 1);
  }

  /** Starts the build hooks that the app is sure to need. `finish` throws their errors. */
  start(found: readonly PackageHook[], build: Build): HookRunner {
    return new HookRunner(found, build, this);
  }

  add(work: Promise<unknown>): void {
    const forget = (): boolean => this.#unfinished.delete(work);
    this.#unfinished.add(work);
    work.then(forget, forget);
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }
}

/** Runs one target's hooks, each as soon as those that it follows are done. */
export class HookRunner {
  readonly #context: HookContext;
  readonly #overridden: ReadonlySet<string>;
  readonly #needed: Set<string>;
  readonly #runs = new Map<PackageHook, Promise<FinishedHook>>();

  constructor(
    private readonly found: readonly PackageHook[],
    private readonly build: Build,
    private readonly shared: Runners,
  ) {
    this.#context = new HookContext(build, shared.settings, shared.limit);
    this.#overridden = overriddenPackages(build);
    this.#needed = new Set(this.#context.graph.closureOf(build.project.name));
    this.#start(this.#ofKind("build"), []);
    if (found.some(({ kind }) => kind === "link")) requestRecordedUses(build);
  }

  /** The packages whose hooks have been started. */
  get packages(): string[] {
    return [...new Set([...this.#runs.keys()].map((hook) => hook.package.name))].sort();
  }

  /** Waits for the hooks that may write Flutter assets or, as those that you can edit may, Dart code such as bindings. */
  async sourcesWritten(): Promise<void> {
    const writers = [...this.#runs].filter(
      ([hook]) => isEditable(hook) || declaredAssets(hook, this.build).length > 0,
    );
    await Promise.all(writers.map(([, run]) => run));
  }

  /** Waits for the build hooks, runs the link hooks, and gives the assets of them all. */
  async finish(kernel: Kernel | undefined): Promise<NativeAsset[]> {
    for (const seed of await this.#importedDevDependencies(kernel))
      for (const name of this.#context.graph.closureOf(seed)) this.#needed.add(name);
    const built = await Promise.all(this.#start(this.#ofKind("build"), []));
    const linked = await Promise.all(this.#start(this.#linkHooks(built), built));
    return assetsOf([...built, ...linked]);
  }

  #ofKind(kind: PackageHook["kind"]): PackageHook[] {
    return this.found.filter(
      (hook) =>
        hook.kind === kind && this.#needed.has(hook.package.name) && !this.#overridden.has(hook.package.name),
    );
  }

  /** An overridden package's link hook still serves the others that send it assets. */
  #linkHooks(built: readonly FinishedHook[]): PackageHook[] {
    const hooks = new Set(this.#ofKind("link"));
    for (const { hook: sender, result } of built) {
      for (const name of Object.keys(result.forLinking)) {
        const receiver = this.found.find((hook) => hook.kind === "link" && hook.package.name === name);
        if (!receiver) throw invalidOutput(sender, `It sends assets to ${name}, which has no link hook.`);
        hooks.add(receiver);
      }
    }
    return [...hooks];
  }

  /** A build hook follows those of its dependencies, and a link hook those of its dependents. */
  #start(hooks: readonly PackageHook[], built: readonly FinishedHook[]): Promise<FinishedHook>[] {
    const { graph } = this.#context;
    const pair = (later: PackageHook, earlier: PackageHook): [dependent: string, dependency: string] =>
      later.kind === "build"
        ? [later.package.name, earlier.package.name]
        : [earlier.package.name, later.package.name];
    const follows = (later: PackageHook, earlier: PackageHook): boolean => {
      const [dependent, dependency] = pair(later, earlier);
      return later !== earlier && graph.closureOf(dependent).has(dependency);
    };
    const start = (hook: PackageHook): Promise<FinishedHook> => {
      const started = this.#runs.get(hook);
      if (started) return started;
      const earlier = hooks.filter((other) => follows(hook, other));
      const cycle = earlier.find((other) => follows(other, hook));
      if (cycle) throw inCycle(hook, cycle);
      const run = Promise.all(earlier.map(start)).then((finished) => {
        const direct = finished.filter((other) => graph.dependsDirectly(...pair(hook, other.hook)));
        return runHook(hook, [...built, ...direct], this.#context);
      });
      this.#runs.set(hook, run);
      this.shared.add(run);
      return run;
    };
    return hooks.toSorted((a, b) => (a.package.name < b.package.name ? -1 : 1)).map(start);
  }

  /** A kernel holds the URIs of its libraries as plain text, so this works for every format. */
  async #importedDevDependencies(kernel: Kernel | undefined): Promise<readonly string[]> {
    const { build } = this;
    const waiting = this.found.map((hook) => hook.package.name).filter((name) => !this.#needed.has(name));
    if (waiting.length === 0 || !kernel || build.options.dryRun) return [];
    const candidates = build.packages.all
      .map(({ name }) => name)
      .filter((name) => waiting.some((other) => this.#context.graph.closureOf(name).has(other)));
    const named = await build.step({
      name: "imported packages",
      quiet: true,
      cache: !kernel.delta,
      inputs: { "the kernel": kernel.file, candidates },
      run() {
        const bytes = readFileSync(kernel.file.path);
        return candidates.filter((name) => bytes.includes(`package:${name}/`));
      },
    });
    const earlier = kernel.delta ? (this.shared.imported.get(build.target.name) ?? []) : [];
    const imported = [...new Set([...earlier, ...named])];
    this.shared.imported.set(build.target.name, imported);
    return imported;
  }
}

/** The packages for which the `nativeAssets` option says what this target gets. */
function overriddenPackages({ nativeAssets, options, target }: Build): Set<string> {
  const given = typeof options.nativeAssets === "object" ? Object.entries(options.nativeAssets) : [];
  const empty = given.filter(
    ([, value]) => value === null || (typeof value === "object" && value[target.name] === null),
  );
  const ids = [...nativeAssets.map(({ id }) => id), ...empty.map(([id]) => id)];
  return new Set(ids.map((id) => id.replace(/^package:|\/.*/g, "")));
}

function assetsOf(finished: readonly FinishedHook[]): NativeAsset[] {
  const makers = new Map<string, PackageHook>();
  return finished.flatMap(({ hook, result }) =>
    result.assets.map((asset) => {
      const other = makers.get(asset.id);
      if (other)
        throw invalidOutput(hook, `${titleOf(other)} has given an asset the id ${asset.id} already.`);
      makers.set(asset.id, hook);
      return asset.link === "bundled" ? bundledAsset(asset.id, asset.file) : asset;
    }),
  );
}

function inCycle({ kind, package: one }: PackageHook, { package: other }: PackageHook): BuildError {
  return new BuildError({
    code: "build-hook-cycle",
    message: `${one.name} and ${other.name} both have a ${kind} hook and depend on each other, so neither hook can run first.`,
    hint: "Break the cycle in their pubspecs.",
  });
}
