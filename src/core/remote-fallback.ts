import type { BuildError } from "../system/diagnostics/diagnostic.ts";
import type { PassResult } from "./event-log.ts";
import type { Pass, PassSetting } from "./pass.ts";
import { interruptedBy } from "./settle.ts";

/** Ends a pass, without a report, that is to be repeated without the remote cache. */
class SuspectDownload extends Error {}

/**
 * A downloaded result can pass every check and still be unusable, as when it emits a file that the build also writes. So a pass that
 * fails after a download is repeated without the remote cache, and only a failure of that second pass counts.
 */
export async function withRemoteFallback(
  setting: PassSetting,
  run: (setting: PassSetting) => Promise<PassResult>,
): Promise<PassResult> {
  const { options, controller, residents, log } = setting;
  if (!options.remoteCache) return run(setting);
  try {
    // A pass that fails aborts its controller, so the first one gets its own.
    return await interruptedBy([controller.signal], (own) => run({ ...setting, controller: own }));
  } catch (error) {
    if (!(error instanceof SuspectDownload)) throw error;
  }
  await residents.close();
  const result = await run({ ...setting, options: { ...options, remoteCache: undefined } });
  log.report({
    code: "remote-cache-failed",
    severity: "warning",
    message: "The build failed with results from the remote cache, and succeeded without them.",
    hint: "Find out who can upload to that cache. To replace the bad entries, empty it.",
  });
  return result;
}

/** Called with the error that ends a pass, before that is reported. It throws if the pass is worth repeating. */
export function suspectDownloads({ runner, setting }: Pass, error: BuildError): void {
  const isUsersOwn = error.exitCode !== 1 || error.code === "compile-error";
  // A reported error cannot be taken back, and nor can what `done` taps have published.
  const isFinal =
    error.diagnostic.hook === "done" || setting.log.diagnostics.some(({ severity }) => severity === "error");
  if (runner.hasDownloads && !isUsersOwn && !isFinal) throw new SuspectDownload();
}
