import { chmodSync, constants, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { hashFile } from "../../system/digest.ts";
import { isFile } from "../../system/files/paths.ts";
import type { ToolCall, ToolResult } from "../../system/processes/tool.ts";
import type { EarlierRun } from "./earlier-run.ts";
import type { Observations } from "./observations.ts";
import type { StepContext } from "./step.ts";

export interface StepSetting extends EarlierRun {
  readonly name: string;
  readonly dir: string;
  readonly dryRun: boolean;
  readonly signal: AbortSignal;
  readonly observations: Observations;
  /** `ownArgs` are the call's arguments as they were before `toolArgs`. */
  runTool(call: ToolCall, ownArgs: readonly string[]): Promise<ToolResult>;
}

export function createStepContext(setting: StepSetting): StepContext {
  const { name: stepName, dir, dryRun, signal, observations } = setting;
  const path = (name: string): string => {
    const file = resolve(dir, name);
    mkdirSync(dirname(file), { recursive: true });
    return file;
  };
  return {
    dir,
    dryRun,
    signal,
    path,
    exec: async (call) =>
      setting.runTool({ cwd: dir, ...call, args: await observations.call(call.tool, call.args) }, call.args),
    output(name) {
      const file = path(name);
      // Each placeholder differs, or a dry run would take all later steps of two targets for the same.
      if (dryRun && !isFile(file)) writeFileSync(file, file);
      if (isFile(file)) return hashFile(file);
      throw new BuildError({
        code: "step-output-missing",
        message: `Step "${stepName}" did not write ${name}.`,
        hint: "Write the file to step.path(name) before asking for step.output(name).",
      });
    },
    stage(file, name) {
      const copy = path(name);
      copyFileSync(file.path, copy, constants.COPYFILE_FICLONE);
      chmodSync(copy, 0o644);
      return copy;
    },
    discovered(paths) {
      for (const file of paths) observations.didRead(resolve(dir, file));
    },
    doNotStore(reason) {
      observations.uncacheableReason ??= reason;
    },
    previous: setting.previous,
    isSeeded: setting.isSeeded,
    sincePrevious: setting.sincePrevious,
  };
}
