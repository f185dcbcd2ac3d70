import type { Build } from "../../../core/build.ts";

/** Which package depends on which. Dev dependencies are no edges. */
export class PackageGraph {
  readonly #edges: ReadonlyMap<string, readonly string[]>;
  readonly #reached = new Map<string, Set<string>>();

  /** Pub's own graph is far quicker to read than every pubspec. */
  constructor(build: Build) {
    this.#edges =
      build.packages.readGraph() ??
      new Map(build.dependencies.map(({ name, dependencies }) => [name, dependencies]));
  }

  dependsDirectly(name: string, dependency: string): boolean {
    return this.#edges.get(name)?.includes(dependency) ?? false;
  }

  /** The package itself, and all that it leads to. */
  closureOf(name: string): ReadonlySet<string> {
    let reached = this.#reached.get(name);
    if (!reached) {
      reached = new Set([name]);
      for (const next of reached) for (const other of this.#edges.get(next) ?? []) reached.add(other);
      this.#reached.set(name, reached);
    }
    return reached;
  }
}
