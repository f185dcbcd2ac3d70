import { existsSync } from "node:fs";
import type { Registry } from "../config/plugins.ts";
import type { BuildOptions } from "../config/schema.ts";
import type { Output } from "../contract/artifacts.ts";
import { toBuildError } from "../contract/failure.ts";
import { writeAtomically } from "../files/atomic.ts";
import { renderDepfile } from "../output/depfile.ts";
import { scriptArgument } from "../toolchain/process.ts";
import { runGraph } from "./graph.ts";
import { BuildFailure, type BuildResult, Journal, type TargetResult } from "./result.ts";
import { Session } from "./session.ts";

/** One whole build, with these built-ins. Whatever goes wrong, it rejects with a `BuildFailure` and leaves nothing running. */
export async function runBuild(options: BuildOptions, registry: Registry): Promise<BuildResult> {
  const journal = new Journal(options.onEvent);
  try {
    const session = await Session.open(options, registry, journal);
    let targets: TargetResult[];
    try {
      targets = await complete(session);
    } catch (cause) {
      await fail(session, journal, cause);
      throw cause;
    } finally {
      await session.close();
    }
    return journal.result(true, targets);
  } catch (cause) {
    const error = toBuildError(cause);
    journal.report(error.diagnostic);
    throw new BuildFailure(error, journal.result(false, []));
  }
}

async function complete(session: Session): Promise<TargetResult[]> {
  const { dryRun, depfile } = session.options;
  const outputs = await runGraph(session);
  if (!dryRun) {
    const artifacts = [...new Set(outputs.map(({ artifact }) => artifact))];
    // Make and Ninja would run every time for an input that does not exist.
    if (depfile)
      writeAtomically(depfile, renderDepfile(artifacts, [...session.inputs].filter(existsSync).sort()));
    await session.call("done", outputs, session.builds);
  }
  return outputs.map((output) => describeOutput(session, output));
}

async function fail(session: Session, journal: Journal, cause: unknown): Promise<void> {
  const error = toBuildError(cause);
  session.abort(error);
  journal.report(error.diagnostic);
  await session.driver
    .call("failed", [...journal.diagnostics])
    .catch((another) => journal.report(toBuildError(another).diagnostic));
}

function describeOutput(session: Session, { target, directory, artifact, bundle }: Output): TargetResult {
  const { format, details } = session.buildOf(target);
  const main = bundle.artifacts[target];
  const sizes = bundle.entries.map((entry) =>
    "file" in entry && (entry.path === main || entry.path.startsWith(`${main}/`)) ? entry.file.size : 0,
  );
  const { launcher } = bundle;
  const command = launcher && [...launcher, launcher.length > 0 ? scriptArgument(artifact) : artifact];
  return { target, format, artifact, bytes: sizes.reduce((a, b) => a + b, 0), directory, command, details };
}
