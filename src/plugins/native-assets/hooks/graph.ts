import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { Build } from "../../../api.ts";
import { readText } from "../../../compat.ts";

const GraphFile = z.object({
  packages: z.array(z.object({ name: z.string(), dependencies: z._default(z.array(z.string()), []) })),
});

/** Which package depends on which. Dev dependencies are no edges. */
export class PackageGraph {
  readonly #edges: ReadonlyMap<string, readonly string[]>;
  readonly #reached = new Map<string, Set<string>>();

  /** Pub's own graph is far quicker to read than every pubspec. */
  constructor(build: Build) {
    const file = join(dirname(build.packages.file ?? ""), "package_graph.json");
    const nodes = existsSync(file)
      ? GraphFile.parse(JSON.parse(readText(file))).packages
      : build.dependencies;
    this.#edges = new Map(nodes.map(({ name, dependencies }) => [name, dependencies]));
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
