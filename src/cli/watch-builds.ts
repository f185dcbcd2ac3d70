import { type BuildOptions, watch } from "../builds.ts";
import { InterruptedError } from "../core/failure.ts";
import type { OutputFlags } from "./build-flags.ts";
import { interruptible } from "./interrupt.ts";
import { createReporter, type Reporter } from "./render/reporter.ts";
import { printStatus, showList } from "./render/status.ts";
import { printSummary } from "./render/summary.ts";
import { showPath } from "./render/text.ts";

/** `--watch`: builds, and builds again after each change, until it is interrupted. */
export function watchBuilds(options: BuildOptions, flags: OutputFlags): Promise<void> {
  return interruptible(async (signal) => {
    let reporter: Reporter | undefined;
    const finishReport = async (): Promise<void> => {
      await reporter?.finish();
      reporter = undefined;
    };
    const { closed } = watch({
      ...options,
      signal,
      onEvent: (event) => reporter?.onEvent(event),
      async onStart(changed) {
        if (changed.length > 0) printStatus(`Changed: ${showList(changed.map(showPath))}`);
        reporter = await createReporter(flags);
      },
      async onResult(result) {
        await finishReport();
        if (result.ok && !flags.quiet) printSummary(result);
        printStatus("Watching for changes.");
      },
    });
    await closed.finally(finishReport);
    if (!(signal.reason instanceof InterruptedError)) throw signal.reason;
    process.exitCode = 130;
  });
}
