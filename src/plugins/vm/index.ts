import { readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { hasMain, missingMain } from "../../dart/load-checks/main.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { packageJit } from "./jit.ts";
import { parseVmOptions, type TrialRun, type VmOptions } from "./options.ts";
import { smokeTest } from "./smoke-test.ts";
import { verifyOutput } from "./verify.ts";

export { HotReload, launchCommand, serviceFlags } from "./reload/hot-reload.ts";
export type { TrialRun, VmOptions };

/** Makes sure that the VM will start what was built, and trains JIT snapshots. */
export function vm(options?: VmOptions): Plugin {
  const settings = parseVmOptions(options);
  const at = (stage: number): { name: string; stage: number } => ({ name: "vm", stage });
  return definePlugin({
    name: "vm",
    incremental: true,
    apply({ hooks }) {
      // After the transforms, and before the slow tools that would stumble over it.
      hooks.compileKernel.tapPromise(at(Stage.inspect), async (kernel, build) => {
        if (kernel && !kernel.delta && build.format !== "bytecode") await requireMain(kernel, build);
      });
      hooks.package.tapPromise(at(Stage.produce), async (bundle, build) => {
        if (bundle || build.format !== "jit" || !build.kernel) return bundle;
        return packageJit(build.kernel, settings.training ?? {}, build);
      });
      if (settings.loadChecks !== false) hooks.verify.tapPromise(at(Stage.produce), verifyOutput);
      const trial = settings.smokeTest === true ? {} : settings.smokeTest;
      if (trial)
        hooks.verify.tapPromise(at(Stage.finish), (output, build) => smokeTest(output, trial, build));
    },
  });
}

async function requireMain({ file }: Kernel, build: Build): Promise<void> {
  const found = await build.step({
    name: "find main",
    quiet: true,
    inputs: { "the kernel": file },
    async run() {
      const bytes = readFileSync(file.path);
      if ((await import("../../kernel/binary/container.ts")).isKernel(bytes)) return hasMain(bytes) !== false;
      throw new BuildError({
        code: "load-damaged",
        message: "The program's kernel is not a kernel file.",
        hint: "A cache or a plugin that taps compileKernel has given something else. Try --no-cache.",
      });
    },
  });
  if (!found) throw new BuildError(missingMain("The entry point", build.project.entry));
}
