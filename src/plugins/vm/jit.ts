import { basename } from "node:path";
import type { Bundle, Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { singleFileProgram, vmLauncher } from "../../output/program.ts";
import type { TrialRun } from "./options.ts";
import { type Purpose, runTrial } from "./trial.ts";

const TRAINING: Purpose = {
  tool: "training",
  code: "training-failed",
  title: "The training run",
  hint: 'A JIT snapshot is written when a run of the program ends with status 0. Give it arguments that make it do so: ["vm", { training: { args: [...] } }].',
};

/** Runs the program once, and keeps the VM's heap with all the code that it compiled. */
export async function packageJit(kernel: Kernel, training: TrialRun, build: Build): Promise<Bundle> {
  const { dart, runtime } = build.sdks.dart;
  // The VM only loads a snapshot with the setting that it was trained with.
  const launcher = vmLauncher(dart.command, build);
  const libraries = build.nativeAssets.flatMap((asset) =>
    asset.link === "bundled" ? [build.file(asset.path)] : [],
  );
  const file = await build.step({
    name: "jit",
    supportsDryRun: true,
    inputs: {
      // dartaotruntime has the SDK's version in it as well, and is far smaller than the JIT VM.
      dart: [build.file(dart.command), build.file(runtime), launcher.slice(1)],
      "the kernel": kernel.file,
      "the native libraries": libraries,
      "the training run": training,
    },
    passEnv: training.passEnv,
    async run(step) {
      for (const library of libraries) step.stage(library, `lib/${basename(library.path)}`);
      const flags = ["--snapshot-kind=app-jit", `--snapshot=${step.path("app.jit")}`];
      const program = step.stage(kernel.file, "app.dill");
      await runTrial(program, [...launcher, ...flags], training, TRAINING, step, build);
      return step.output("app.jit");
    },
  });
  return singleFileProgram(build, ".jit", file, launcher);
}
