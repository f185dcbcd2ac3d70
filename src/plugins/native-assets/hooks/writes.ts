/**
 * A file that changes while a hook runs is the hook's output or the user's save, and nothing tells which. So such a run is not
 * stored, unless the file has the same contents as before. Only a file that has changed in every run since it appeared, and in
 * several, counts as the hook's.
 */
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import { writeAtomically } from "../../../system/files/atomic.ts";
import { fingerprint, status } from "../../../system/files/status.ts";
import type { HookContext } from "./context.ts";
import { type PackageHook, titleOf } from "./find.ts";

const RUNS_TO_BE_SURE = 3;

/** A file as it was after the last run during which it changed. */
interface Write {
  readonly state: string;
  readonly digest: string;
  /** How many runs in a row have changed it, or 0 if it is known to be the user's. */
  readonly runs: number;
}

/** What the last run for one target saw. */
interface LastRun {
  /** The files that have come through a run unchanged, or were edited between two runs. */
  readonly stable: readonly string[];
  /** How many runs in a row have added a file, as those do that put the time in a log's name. */
  readonly addingRuns: number;
}

/** Tells whether a file is as the hook has left it, and is known to be its own. */
export function writtenBy(hook: PackageHook, context: HookContext): (path: string) => boolean {
  const writes = readWrites(hook, context);
  return (path) => {
    const write = writes.get(path);
    return write !== undefined && write.runs >= RUNS_TO_BE_SURE && write.state === stateOf(path);
  };
}

/** Judges the files that change during one run. Make it just before the run. */
export class HookWrites {
  readonly #writes: Map<string, Write>;
  readonly #last: LastRun;
  readonly #stable: Set<string>;
  readonly #seen = new Set<string>();
  #hasAdded = false;

  constructor(
    private readonly hook: PackageHook,
    private readonly step: StepContext,
    private readonly context: HookContext,
  ) {
    this.#writes = readWrites(hook, context);
    this.#last = readJson<LastRun>(this.#lastRunFile) ?? { stable: [], addingRuns: 0 };
    this.#stable = new Set(this.#last.stable);
    for (const [path, { state }] of this.#writes) {
      if (state === stateOf(path)) continue;
      this.#writes.delete(path);
      if (status(path)) this.#stable.add(path);
    }
  }

  /**
   * Call this after the run for each file that the hook may have read. It tells whether the file changed during the run.
   * A source may have been compiled, so one with new contents keeps the run out of the cache even if the hook wrote it.
   */
  judge(path: string, startedAt: number, isSource: boolean): boolean {
    const hasChanged = (status(path)?.ctimeMs ?? 0) >= startedAt;
    if (this.#seen.has(path)) return hasChanged;
    this.#seen.add(path);
    const earlier = this.#writes.get(path);
    if (!hasChanged) {
      if (!earlier || earlier.runs < RUNS_TO_BE_SURE) this.#stable.add(path);
      return false;
    }

    const { build } = this.context;
    const digest = build.digestOf(path);
    const isSame = earlier?.digest === digest;
    const runs = isSame ? earlier.runs : this.#runsOf(path, earlier, isSource);
    this.#writes.set(path, { state: stateOf(path), digest, runs });
    const isOwn = runs >= RUNS_TO_BE_SURE;
    if (isOwn) build.wrote(path);
    if (isSame || (isOwn && !isSource)) return true;
    this.step.doNotStore(`${basename(path)} changed while it ran`);
    if (isOwn) {
      build.report({
        code: "build-hook-rewrites-source",
        severity: "info",
        message: `${titleOf(this.hook)} runs in every build, because it gives this file new contents each time.`,
        hint: "Have the hook write the file to its output folder.",
        location: { file: path },
      });
    }
    return true;
  }

  save(): void {
    const addingRuns = this.#hasAdded ? this.#last.addingRuns + 1 : 0;
    const stable = [...this.#stable].filter((path) => this.#seen.has(path) || status(path));
    writeAtomically(this.#lastRunFile, JSON.stringify({ stable, addingRuns } satisfies LastRun));
    writeAtomically(writesFile(this.hook, this.context), JSON.stringify([...this.#writes]));
  }

  #runsOf(path: string, earlier: Write | undefined, isSource: boolean): number {
    if (this.#stable.has(path)) return 0;
    if (earlier || isSource) return (earlier?.runs ?? 0) + 1;
    this.#hasAdded = true;
    return this.#last.addingRuns + 1 >= RUNS_TO_BE_SURE ? RUNS_TO_BE_SURE : 1;
  }

  get #lastRunFile(): string {
    return join(this.context.folderOf(this.hook), "files.json");
  }
}

const stateOf = (path: string): string => fingerprint(status(path));

/** One for all targets and both kinds of hook, or each would take the other's files for edits. */
function writesFile(hook: PackageHook, { root }: HookContext): string {
  return join(dirname(root), `${hook.package.name}.writes.json`);
}

function readWrites(hook: PackageHook, context: HookContext): Map<string, Write> {
  return new Map(readJson<[string, Write][]>(writesFile(hook, context)));
}

function readJson<T>(path: string): T | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    // Without the notes, every file counts.
    return undefined;
  }
}
