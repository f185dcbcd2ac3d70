import {
  type Build,
  BuildError,
  type Kernel,
  type Snapshot,
  type StepContext,
  type ToolCall,
  toolFailed,
} from "../../api.ts";
import type { AotSettings } from "./options.ts";
import { collectSymbols, symbolFlags, symbolInputs } from "./symbols.ts";

const OUTPUTS = {
  direct: { format: "elf", name: "app.so", kind: "app-aot-elf", flag: "--elf" },
  assembly: { format: "assembly", name: "snapshot_assembly.S", kind: "app-aot-assembly", flag: "--assembly" },
} as const;

export function generateSnapshot(kernel: Kernel, settings: AotSettings, build: Build): Promise<Snapshot> {
  const tool = build.target.genSnapshot(build.sdks, build.mode);
  const { format, name, kind, flag } = OUTPUTS[settings.route];
  return build.step<Snapshot>({
    name: "gen_snapshot",
    supportsDryRun: true,
    inputs: {
      gen_snapshot: tool.files.map((path) => build.file(path)),
      "the kernel": kernel.file,
      aot: { ...symbolInputs(settings), route: settings.route },
    },
    async run(step) {
      const output = [`--snapshot_kind=${kind}`, `${flag}=${step.path(name)}`];
      await compile(step, {
        ...tool,
        args: ["--deterministic", ...output, ...symbolFlags(settings, step), kernel.file.path],
      });
      return { format, file: step.output(name), ...collectSymbols(settings, step) };
    },
  });
}

/** The executable formats of macOS and Windows are left to the SDK, which keeps them signed and loadable. */
export function compileExecutable(kernel: Kernel, settings: AotSettings, build: Build): Promise<Snapshot> {
  const { dart, genKernel, genSnapshot } = build.sdks.dart;
  const kernelArgs = (kernel.pendingArgs ?? []).map((arg) => `--extra-gen-kernel-options=${arg}`);
  return build.step<Snapshot>({
    name: "dart compile exe",
    supportsDryRun: true,
    inputs: {
      "the Dart SDK": [dart, genKernel, genSnapshot]
        .flatMap(({ files }) => files)
        .map((path) => build.file(path)),
      "the kernel": kernel.file,
      "the tfa options": kernelArgs,
      aot: symbolInputs(settings),
    },
    async run(step) {
      const snapshotArgs = ["--deterministic", ...symbolFlags(settings, step)].map(
        (arg) => `--extra-gen-snapshot-options=${arg}`,
      );
      const files = ["--output", step.path("app.exe"), step.stage(kernel.file, "app.dill")];
      await compile(step, { ...dart, args: ["compile", "exe", ...kernelArgs, ...snapshotArgs, ...files] });
      return { format: "executable", file: step.output("app.exe"), ...collectSymbols(settings, step) };
    },
  });
}

async function compile(step: StepContext, call: ToolCall): Promise<void> {
  const result = await step.exec({ ...call, allowFailure: true });
  if (result.exitCode === 0) return;
  if (!result.stderr.includes("Missing table selector metadata")) throw toolFailed(call, result);
  throw new BuildError({
    code: "snapshot-needs-tfa",
    message: "This SDK's gen_snapshot cannot compile a kernel that has not been through type flow analysis.",
    hint: 'Use the tfa option "typeFlow: false" only with --until kernel.',
  });
}
