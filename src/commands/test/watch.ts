import { type Watcher, watchTask } from "../../core/watch-loop.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { fingerprint, status } from "../../system/files/status.ts";
import type { WatchState } from "./package-run.ts";
import type { TestRequest } from "./request.ts";
import { runTests } from "./run.ts";

/** A person may save a file during two runs in a row. One that changes during more is taken to be the tests' own. */
const MAX_CHANGES_IN_RUNS = 3;

export interface WatchListener {
  onChange(paths: readonly string[]): void;
  onIdle(): void;
}

/** After each change, runs the suites that it affects and those that failed, until the request's signal fires. */
export function watchTests(request: TestRequest, { onChange, onIdle }: WatchListener): Watcher {
  const passed = new Map<string, string>();
  /** The fingerprint of each file that a plugin generated in the last run. */
  const generated = new Map<string, string>();
  /** What the last run watched only because a test may read it. */
  const data = new Set<string>();
  let inputs = new Set<string>();
  let wasSuperseded = false;
  /** For each path, in how many runs it has changed since it last changed between two runs. */
  const changesInRuns = new Map<string, number>();
  const isWrittenByTests = (path: string): boolean =>
    data.has(path) && (changesInRuns.get(path) ?? 0) >= MAX_CHANGES_IN_RUNS;

  async function run({ restart: isFirst, signal }: { restart: boolean; signal: AbortSignal }): Promise<void> {
    const [read, sources] = [new Set<string>(), new Set<string>()];
    const track: WatchState["track"] = (path, role) => {
      read.add(path);
      if (role !== "data") sources.add(path);
      if (role === "generated") generated.set(path, fingerprint(status(path)));
    };
    generated.clear();
    const options = { ...request.options, signal };
    const exitCode = await runTests({ ...request, options }, { passed, track }).catch((error) => {
      if (isFirst || signal.aborted || !(error instanceof BuildError)) throw error;
      request.listener.onDiagnostic(error.diagnostic);
      return error.exitCode;
    });
    data.clear();
    for (const path of read) if (status(path)?.isDirectory() || !sources.has(path)) data.add(path);
    // A run that failed may not have come across every input.
    inputs = exitCode === 0 ? read : new Set([...inputs, ...read]);
  }

  return watchTask(
    {
      onStart(changed) {
        for (const path of changed) {
          changesInRuns.set(path, wasSuperseded ? (changesInRuns.get(path) ?? 0) + 1 : 0);
          if (isWrittenByTests(path)) request.listener.onDiagnostic(writtenByTests(path));
        }
        if (changed.length > 0) onChange(changed);
      },
      run,
      inputs: () => inputs,
      generated: (path) => isWrittenByTests(path) || generated.get(path) === fingerprint(status(path)),
      onResult(_, superseded) {
        wasSuperseded = superseded;
        onIdle();
      },
    },
    request.options.signal,
  );
}

function writtenByTests(file: string): Diagnostic {
  return {
    code: "test-data-changed",
    severity: "warning",
    message: "The tests seem to write here, so a change during a run no longer starts another.",
    hint: 'Let them use a temporary folder, or name what they read under "testData".',
    location: { file },
  };
}
