import { type Watcher, watchTask } from "../../core/watch-loop.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { fingerprint, status } from "../../system/files/status.ts";
import type { TestRequest } from "./request.ts";
import { runTests } from "./run.ts";

export interface TestListener {
  onChange(paths: readonly string[]): void;
  onIdle(): void;
}

/** After each change, runs the suites that it affects and those that failed, until the request's signal fires. */
export function watchTests(request: TestRequest, { onChange, onIdle }: TestListener): Watcher {
  const passed = new Map<string, string>();
  /** The fingerprint of each file that a plugin generated in the last run. */
  const generated = new Map<string, string>();
  let inputs = new Set<string>();

  async function run({ restart: isFirst, signal }: { restart: boolean; signal: AbortSignal }): Promise<void> {
    const read = new Set<string>();
    const track = (path: string, isGenerated = false): void => {
      read.add(path);
      if (isGenerated) generated.set(path, fingerprint(status(path)));
    };
    generated.clear();
    const options = { ...request.options, signal };
    const exitCode = await runTests({ ...request, options }, { passed, track }).catch((error) => {
      if (isFirst || signal.aborted || !(error instanceof BuildError)) throw error;
      request.onDiagnostic(error.diagnostic);
      return error.exitCode;
    });
    // A run that failed may not have come across every input.
    inputs = exitCode === 0 ? read : new Set([...inputs, ...read]);
  }

  return watchTask(
    {
      onStart: (changed) => (changed.length > 0 ? onChange(changed) : undefined),
      run,
      inputs: () => inputs,
      generated: (path) => generated.get(path) === fingerprint(status(path)),
      onResult: onIdle,
    },
    request.options.signal,
  );
}
