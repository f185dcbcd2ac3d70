import type { StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { TrialRun } from "./options.ts";

const SHOWN_LINES = 20;

export interface Purpose {
  /** Its name for `toolArgs`. */
  readonly tool: string;
  readonly code: string;
  /** Starts a sentence. */
  readonly title: string;
  readonly hint: string;
}

/** Runs the user's program as a part of the build, and fails the build unless it succeeds in time. */
export async function runTrial(
  program: string,
  [vm, ...launchArgs]: readonly string[],
  { args = [], input, env, timeoutSeconds = 60 }: TrialRun,
  { tool, code, title, hint }: Purpose,
  step: StepContext,
  build: Build,
): Promise<void> {
  const { exitCode, timedOut, stdout, stderr } = await step.exec({
    tool,
    ...(vm === undefined ? { command: program } : { command: vm, launchArgs, script: program }),
    args,
    input,
    env,
    cwd: build.project.root,
    timeoutMs: timeoutSeconds * 1000,
    spawnsChildren: true,
    allowFailure: true,
  });
  if (exitCode === 0) return;
  const how = timedOut
    ? `did not end within ${timeoutSeconds} s`
    : exitCode < 0
      ? "crashed"
      : `ended with status ${exitCode}`;
  const output = [stdout, stderr].flatMap((text) => (text ? text.split(/\r?\n/).slice(-SHOWN_LINES) : []));
  throw new BuildError({ code, message: [`${title} ${how}.`, ...output].join("\n"), hint });
}
