/**
 * A file that changes while a hook runs is the hook's output or the user's save, and nothing tells which. So such a run is not
 * stored, unless the file has the same contents as before. Only a file that has changed in every run since it appeared, and in
 * several, counts as the hook's.
 */
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { StepContext } from "../../../cache/steps/step.ts";
import { writeAtomically } from "../../../system/files/atomic.ts";
import { ancestors, isInside } from "../../../system/files/paths.ts";
import { fingerprint, hasChangedSince, status } from "../../../system/files/status.ts";
import type { HookContext } from "./context.ts";
import { type PackageHook, titleOf } from "./find.ts";

const RUNS_TO_BE_SURE = 3;
/** After this many runs in a row, a change wakes no watcher, whoever makes it. A watch would otherwise never come to rest. */
const MAX_RUNS = 10;

/** A hook may leave such a file alone when it is up to date, so it is remembered. */
const GENERATED_DART = /\.\w+\.dart$|generated|bindings/;

/** A file as it was after the last run during which it changed. */
interface Write {
  readonly state: string;
  readonly digest: string | undefined;
  readonly isOwn: boolean;
}

/** What the last run for one target saw. */
interface LastRun {
  /** The files that have come through a run unchanged. */
  readonly stable: readonly string[];
  /** For each file that it changed, how many runs in a row have done so. */
  readonly streaks: Readonly<Record<string, number>>;
  /** How many runs in a row have added a file, as those do that put the time in a log's name. */
  readonly addingRuns: number;
}

/** Tells whether a file is as the hook has left it, and is known to be its own. */
export function writtenBy(hook: PackageHook, context: HookContext): (path: string) => boolean {
  const writes = readWrites(hook, context);
  return (path) => {
    const write = writes.get(path);
    return write?.isOwn === true && write.state === stateOf(path);
  };
}

/** The generated Dart files that the hook is known to write. Results from before it was known do not depend on them. */
export function writtenDartFiles(hook: PackageHook, context: HookContext): string[] {
  const paths = [...readWrites(hook, context).keys()];
  return paths.filter((path) => path.endsWith(".dart") && GENERATED_DART.test(basename(path))).sort();
}

/** Judges the files that change during one run. Make it just before the run. */
export class HookWrites {
  readonly #writes: Map<string, Write>;
  readonly #last: LastRun;
  readonly #stable: Set<string>;
  readonly #seen = new Set<string>();
  readonly #streaks: Record<string, number> = {};
  readonly #existing: readonly string[];
  #hasAdded = false;

  /** @param inputs The files that the hook may read, as far as they are known before it runs. */
  constructor(
    inputs: readonly string[],
    private readonly hook: PackageHook,
    private readonly step: StepContext,
    private readonly context: HookContext,
  ) {
    this.#writes = readWrites(hook, context);
    this.#last = readJson<LastRun>(this.#lastRunFile) ?? { stable: [], streaks: {}, addingRuns: 0 };
    this.#stable = new Set(this.#last.stable);
    this.#existing = [...inputs, ...this.#stable].filter((path) => status(path));
    for (const [path, write] of this.#writes)
      if (write.state !== stateOf(path)) this.#writes.set(path, { ...write, digest: undefined });
  }

  /**
   * Call this after the run for each file that the hook may have read. It tells whether the file changed during the run.
   * A source may have been compiled, so one with new contents keeps the run out of the cache even if the hook wrote it.
   */
  judge(path: string, startedAt: number, isSource: boolean): boolean {
    const hasChanged = hasChangedSince(path, startedAt);
    if (this.#seen.has(path)) return hasChanged;
    this.#seen.add(path);
    const earlier = this.#writes.get(path);
    if (!hasChanged) {
      // The hook has not undone someone else's edit.
      if (earlier?.digest === undefined) this.#writes.delete(path);
      if (!this.#writes.get(path)?.isOwn) this.#stable.add(path);
      return false;
    }

    const { build } = this.context;
    const digest = build.digestOf(path);
    const isSame = earlier?.digest === digest;
    const streak = (this.#last.streaks[path] ?? 0) + (isSame ? 0 : 1);
    const isAdded = !earlier && !this.#stable.has(path);
    const addingRuns = isAdded ? this.#last.addingRuns + 1 : 0;
    const runs = Math.max(streak, isSource ? 0 : addingRuns);
    const isOwn = earlier?.isOwn === true || (runs >= RUNS_TO_BE_SURE && !this.#stable.has(path));
    this.#hasAdded ||= isAdded;
    this.#streaks[path] = streak;
    this.#writes.set(path, { state: stateOf(path), digest, isOwn });

    const isIgnored = isOwn || Math.max(streak, addingRuns) >= MAX_RUNS;
    if (isIgnored) build.wrote(path);
    if (isIgnored && isAdded)
      for (const folder of ancestors(dirname(path)))
        if (isInside(this.hook.package.root, folder)) build.wrote(folder);
    if (isSame || (isOwn && !isSource)) return true;
    this.step.doNotStore(`${basename(path)} changed while it ran`);
    if (isIgnored) {
      build.report({
        code: "build-hook-rewrites-source",
        severity: "warning",
        message: `${titleOf(this.hook)} runs in every build, because this file has new contents after each run.`,
        hint: "Have the hook write the file to its output folder. If it was you who saved it, save it once more.",
        location: { file: path },
      });
    }
    return true;
  }

  /** Call this once every file is judged. The package's Dart files are no inputs, but a hook that writes one wakes a watch too. */
  finish(dartFiles: readonly string[], startedAt: number): void {
    for (const path of dartFiles.filter((each) => hasChangedSince(each, startedAt))) {
      const streak = (this.#last.streaks[path] ?? 0) + 1;
      this.#streaks[path] = streak;
      if (streak >= MAX_RUNS) this.context.build.wrote(path);
      if (GENERATED_DART.test(basename(path)))
        this.#writes.set(path, { state: stateOf(path), digest: undefined, isOwn: false });
    }
    // The result does not hold the Dart files that the hook wrote, so it serves only while they stay as they are.
    for (const path of dartFiles)
      if (path in this.#streaks || this.#writes.has(path)) this.context.build.track(path);
    const removed = this.#existing.find((path) => !status(path));
    if (removed) this.step.doNotStore(`${basename(removed)} was removed while it ran`);
    const addingRuns = this.#hasAdded ? this.#last.addingRuns + 1 : 0;
    const stable = [...this.#stable].filter((path) => status(path));
    const lastRun: LastRun = { stable, streaks: this.#streaks, addingRuns };
    writeAtomically(this.#lastRunFile, JSON.stringify(lastRun));
    const writes = [...this.#writes].filter(([path]) => status(path));
    writeAtomically(writesFile(this.hook, this.context), JSON.stringify(writes));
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
