import { type BuildOptions, type BuildResult, build } from "../builds.ts";
import { interruptible } from "./interrupt.ts";
import { createReporter, type ReportFlags } from "./render/reporter.ts";

/** One build, with its progress and diagnostics on standard error. Without `options.signal`, Ctrl-C ends it. */
export async function reportedBuild(options: BuildOptions, flags: ReportFlags): Promise<BuildResult> {
  const reporter = await createReporter({ ...flags, dryRun: options.dryRun });
  const run = (signal: AbortSignal): Promise<BuildResult> =>
    build({ ...options, signal, onEvent: reporter.onEvent });
  try {
    return await (options.signal ? run(options.signal) : interruptible(run));
  } finally {
    await reporter.finish();
  }
}
