import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel, Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type ToolCall, toolFailed } from "../../system/processes/tool.ts";
import { optimizeFlags } from "./optimize.ts";
import type { AotSettings } from "./options.ts";
import { planSnapshot, type SnapshotPlan } from "./plan.ts";
import { collectSymbols, symbolFiles, symbolFlags, symbolInputs } from "./symbols.ts";
import { extractDsym, programsOf, symbolToolsFor } from "./tools.ts";

const OUTPUTS: Record<SnapshotPlan["format"], { kind: string; name: string }> = {
  elf: { kind: "app-aot-elf", name: "app.so" },
  macho: { kind: "app-aot-macho-dylib", name: "App.framework/App" },
  assembly: { kind: "app-aot-assembly", name: "snapshot_assembly.S" },
};

/** The library records this path, so it is relative. */
const MACHO_OBJECT = "app.o";

export async function generateSnapshot(
  kernel: Kernel,
  settings: AotSettings,
  build: Build,
): Promise<Snapshot> {
  const tool = build.target.genSnapshot(build.sdks, build.mode);
  const { format, cpuFlags } = await planSnapshot(tool, settings, build);
  const symbolTools = format === "macho" ? await symbolToolsFor(build) : undefined;
  const { kind, name } = OUTPUTS[format];
  const flags = [
    ...(format === "macho" ? machOFlags(settings) : []),
    // An Apple library keeps its symbols until dsymutil has seen them.
    ...(settings.strip && build.target.container === "elf" ? ["--strip"] : []),
    ...cpuFlags,
    ...optimizeFlags(build).genSnapshot,
  ];
  return build.step<Snapshot>({
    name: "gen_snapshot",
    supportsDryRun: true,
    inputs: {
      gen_snapshot: tool.files.map((path) => build.file(path)),
      dsymutil: programsOf(symbolTools, build),
      "the kernel": kernel.file,
      aot: { ...symbolInputs(settings), format, flags },
    },
    remote: ["gen_snapshot", "the kernel"],
    async run(step) {
      const output = [`--snapshot_kind=${kind}`, `--${format}=${step.path(name)}`];
      await compile(step, {
        ...tool,
        args: ["--deterministic", ...output, ...flags, ...symbolFlags(settings, step), kernel.file.path],
        outputs: [name, ...(format === "macho" ? [MACHO_OBJECT] : []), ...symbolFiles(settings)],
      });
      const dsym = symbolTools && (await extractDsym(symbolTools, step.path(name), step));
      return { format, file: step.output(name), dsym, ...collectSymbols(settings, step) };
    },
  });
}

function machOFlags({ minOS, rpaths = [], libraryName }: AotSettings): string[] {
  return [
    `--macho-object=${MACHO_OBJECT}`,
    `--macho-min-os-version=${minOS}`,
    `--macho-rpath=${rpaths.join(",")}`,
    `--macho-install-name=${libraryName}`,
  ];
}

/** The executable formats of macOS and Windows are left to the SDK, which keeps them signed and loadable. */
export function compileExecutable(kernel: Kernel, settings: AotSettings, build: Build): Promise<Snapshot> {
  const { dart, genKernel, genSnapshot } = build.sdks.dart;
  const optimize = optimizeFlags(build);
  const kernelArgs = [...(kernel.pendingArgs ?? []), ...optimize.genKernel].map(
    (arg) => `--extra-gen-kernel-options=${arg}`,
  );
  return build.step<Snapshot>({
    name: "dart compile exe",
    supportsDryRun: true,
    inputs: {
      "the Dart SDK": [dart, genKernel, genSnapshot]
        .flatMap(({ files }) => files)
        .map((path) => build.file(path)),
      "the kernel": kernel.file,
      "the tfa options": kernelArgs,
      aot: { ...symbolInputs(settings), strip: settings.strip, flags: optimize.genSnapshot },
    },
    async run(step) {
      const snapshotArgs = [
        "--deterministic",
        ...(settings.strip ? ["--strip"] : []),
        ...optimize.genSnapshot,
        ...symbolFlags(settings, step),
        // These are split at commas, which the scratch folder's path may have.
      ].map((arg) => `--extra-gen-snapshot-options=${arg.replace(step.dir, ".")}`);
      const files = ["--output", step.path("app.exe"), step.stage(kernel.file, "app.dill")];
      await compile(step, {
        ...dart,
        args: ["compile", "exe", ...kernelArgs, ...snapshotArgs, ...files],
        cwd: step.dir,
      });
      return { format: "executable", file: step.output("app.exe"), ...collectSymbols(settings, step) };
    },
  });
}

async function compile(step: StepContext, call: ToolCall): Promise<void> {
  const result = await step.exec({ ...call, allowFailure: true });
  if (result.exitCode === 0) return;
  const mismatch =
    /Invalid kernel binary format version \(expected (\d+), found (\d+)\)|Invalid SDK hash/.exec(
      result.stderr,
    );
  if (mismatch) throw await fromAnotherSdk(call, mismatch[1], mismatch[2]);
  if (!result.stderr.includes("Missing table selector metadata")) throw toolFailed(call, result);
  throw new BuildError({
    code: "snapshot-needs-tfa",
    message: "This SDK's gen_snapshot cannot compile a kernel that has not been through type flow analysis.",
    hint: 'Use the tfa option "typeFlow: false" only with --until kernel.',
  });
}

/** Two SDKs may share a kernel format, and then only their hashes differ. */
async function fromAnotherSdk(
  { command }: ToolCall,
  expected: string | undefined,
  found: string | undefined,
): Promise<BuildError> {
  const { supportedFormats } = await import("../../kernel/index.ts");
  const describe = (format: string | undefined): string => {
    const dart = supportedFormats.find(({ version }) => String(version) === format)?.dart;
    return dart ? `${format} (Dart ${dart})` : String(format);
  };
  const formats = expected
    ? ` It reads kernel format ${describe(expected)}, and the kernel has ${describe(found)}.`
    : "";
  return new BuildError({
    code: "gen-snapshot-mismatch",
    message: `${command} is from another SDK than the one that compiled the kernel.${formats}`,
    hint: 'Use a gen_snapshot of the SDK that builds the app, or build with that gen_snapshot\'s SDK. "dart-build doctor" shows what was found.',
  });
}
