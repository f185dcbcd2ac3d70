import type { BuildOptions } from "../config/schema.ts";
import { runBuild } from "../core/builder.ts";
import type { BuildResult } from "../core/result.ts";
import { registry } from "../plugins/registry.ts";
import type { OutputFlags } from "./build-flags.ts";
import { interruptible } from "./interrupt.ts";
import { createReporter } from "./render/reporter.ts";

/** One build, with its progress and diagnostics on standard error. Without `options.signal`, Ctrl-C ends it. */
export async function reportedBuild(options: BuildOptions, flags: OutputFlags): Promise<BuildResult> {
  const reporter = await createReporter({ ...flags, dryRun: options.dryRun });
  const run = (signal: AbortSignal): Promise<BuildResult> =>
    runBuild({ ...options, signal, onEvent: reporter.onEvent }, registry);
  try {
    return await (options.signal ? run(options.signal) : interruptible(run));
  } finally {
    await reporter.finish();
  }
}
