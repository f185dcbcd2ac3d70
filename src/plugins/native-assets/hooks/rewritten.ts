/**
 * A native source that changes while a hook runs may be the user's save, or a file that the hook writes each time, such as a
 * header with a version. Either way the run is not stored. But if the next run leaves the same contents, that one is.
 */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import { writeAtomically } from "../../../system/files/atomic.ts";
import { posixRelative } from "../../../system/files/paths.ts";
import { fingerprint, status } from "../../../system/files/status.ts";
import type { HookContext } from "./context.ts";
import { type PackageHook, titleOf } from "./find.ts";

/** After this many runs in a row that each gave a file new contents, a watch would never come to rest. */
const LOOPING_RUNS = 3;

interface Rewrite {
  readonly state: string;
  /** How many runs in a row have changed its contents. */
  readonly runs: number;
}

/** The native sources that changed during a run of the hook, and not since. */
export function rewrittenSources(hook: PackageHook, context: HookContext): Map<string, Rewrite> {
  try {
    const noted: [string, Rewrite][] = JSON.parse(readFileSync(noteFile(hook, context), "utf8"));
    return new Map(noted.filter(([path, { state }]) => state === stateOf(path)));
  } catch {
    return new Map();
  }
}

/** Call this before a run, with a function that lists the package's native sources. Call what it returns after the run. */
export function watchRewrites(
  hook: PackageHook,
  step: StepContext,
  context: HookContext,
  listSources: () => string[],
): () => void {
  const { build } = context;
  const earlier = rewrittenSources(hook, context);
  const before = new Map(listSources().map((path) => [path, [stateOf(path), build.digestOf(path)]]));
  return () => {
    const noted = new Map<string, Rewrite>();
    for (const path of listSources()) {
      const [state, digest] = before.get(path) ?? [];
      if (state === stateOf(path)) continue;
      const runs = digest === build.digestOf(path) ? 0 : (earlier.get(path)?.runs ?? 0) + 1;
      noted.set(path, { state: stateOf(path), runs });
      const name = posixRelative(hook.package.root, path);
      if (runs > 0) step.doNotStore(`${name} changed while it ran`);
      if (runs < LOOPING_RUNS) continue;
      build.wrote(path);
      build.report({
        code: "build-hook-rewrites-source",
        severity: "info",
        message: `${titleOf(hook)} runs in every build, because ${name} has new contents after each run. That change does not wake a watch.`,
        hint: "Have the hook write the file to its output folder. If it was you who saved the file, save it again.",
      });
    }
    writeAtomically(noteFile(hook, context), JSON.stringify([...noted]));
  };
}

export const stateOf = (path: string): string => fingerprint(status(path));

function noteFile(hook: PackageHook, { root }: HookContext): string {
  return join(dirname(root), `${hook.package.name}.rewritten.json`);
}
