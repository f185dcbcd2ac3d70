import type { Output } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { TrialRun } from "./options.ts";
import { type Purpose, runTrial } from "./trial.ts";

const SMOKE_TEST: Purpose = {
  tool: "smoke-test",
  code: "smoke-test-failed",
  title: "The smoke test",
  hint: 'The previous output was kept. Correct the program, or the "smokeTest" option of the vm plugin.',
};

/** Runs the finished program. One that has passed is not run again until it changes. */
export async function smokeTest({ artifact, bundle }: Output, trial: TrialRun, build: Build): Promise<void> {
  if (build.options.env.DART_BUILD_SMOKE_TEST === "0") return;
  const { launcher } = bundle;
  if (!launcher || !build.target.runsHere) {
    build.report({
      code: "smoke-test-skipped",
      severity: "info",
      message: `The smoke test was skipped: this machine cannot run the output for ${build.target.name}.`,
    });
    return;
  }
  await build.step({
    name: "smoke test",
    inputs: {
      "the output": bundle.entries,
      "the runtime": launcher.map((word, index) => (index === 0 ? build.file(word) : word)),
      "the smoke test": trial,
    },
    passEnv: trial.passEnv,
    run: (step) => runTrial(artifact, launcher, trial, SMOKE_TEST, step, build),
  });
}
