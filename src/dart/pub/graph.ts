import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { isInside } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import type { Package, PackageConfig } from "../project/package-config.ts";

const names = z._default(z.array(z.string()), []);
const Graph = z.object({
  packages: z.array(z.object({ name: z.string(), dependencies: names, devDependencies: names })),
});

const IN_PUB_CACHE = /\/(hosted\/[^/]+\/\w+-\d+\.\d+\.\d+[^/]*|git\/[^/]+-[0-9a-f]{40}(?:\/.*)?)$/;

/**
 * A package and all that its tools can import: its dependencies and dev dependencies, and no other member's.
 * If pub is too old to have written the graph down, that is every package.
 */
export function visiblePackages({ file, all }: PackageConfig, name: string): Package[] {
  try {
    const { packages } = Graph.parse(JSON.parse(readText(join(dirname(file ?? ""), "package_graph.json"))));
    const nodes = new Map(packages.map((node) => [node.name, node]));
    const reached = new Set([name, ...(nodes.get(name)?.devDependencies ?? [])]);
    for (const next of reached) for (const each of nodes.get(next)?.dependencies ?? []) reached.add(each);
    return all.filter((each) => reached.has(each.name));
  } catch {
    return [...all];
  }
}

/** What fixes the contents of a package in the pub cache or in Flutter's SDK. Undefined for one that can be edited. */
export function pinnedVersion({ origin }: PackageConfig, each: Package): string | undefined {
  const { root } = each;
  if (origin.flutterRoot && isInside(origin.flutterRoot, root))
    return `${basename(root)} of Flutter ${origin.flutterVersion}`;
  return releaseOf(each);
}

/** The version or commit of a package in the pub cache, whose files never change. */
export function releaseOf({ root }: Package): string | undefined {
  return IN_PUB_CACHE.exec(root.replaceAll("\\", "/"))?.[1];
}
