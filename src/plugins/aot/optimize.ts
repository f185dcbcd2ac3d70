import type { Build } from "../../core/build.ts";
import type { SdkTool } from "../../dart/sdk/dart-sdk.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { Optimize } from "./config-keys.ts";
import { knownFlags } from "./plan.ts";
import { lacksGenSnapshot } from "./refusals.ts";

interface Flags {
  readonly genKernel: readonly string[];
  readonly genSnapshot: readonly string[];
}

/** docs/optimize.md has what each choice gains and costs. */
const FLAGS: Record<Optimize, Flags> = {
  default: { genKernel: [], genSnapshot: [] },
  // Much of gen_snapshot's time goes to optimizing code that it has inlined.
  quick: { genKernel: [], genSnapshot: ["--inlining_depth_threshold=1"] },
  size: {
    // The rapid first pass of type flow analysis keeps classes that the full one would find unused.
    genKernel: ["--no-rta"],
    // A function is inlined only if it is about as small as the call to it.
    genSnapshot: [
      "--inlining_size_threshold=8",
      "--inlining_callee_call_sites_threshold=0",
      "--inlining_small_leaf_size_threshold=12",
    ],
  },
};

export function optimizeFlags({ options, precompiled }: Pick<Build, "options" | "precompiled">): Flags {
  return FLAGS[precompiled && !options.fromSnapshot ? (options.optimize ?? "default") : "default"];
}

/** Refuses, before anything is compiled, a choice whose flags the SDK does not have. */
export async function checkOptimize(build: Build): Promise<void> {
  const { options, target, sdks, mode, precompiled } = build;
  const { optimize = "default" } = options;
  // One config serves every mode, so a debug build passes over the choice in silence.
  if (optimize === "default" || mode === "debug" || target.embedder === "browser") return;
  if (!precompiled || options.fromSnapshot) {
    build.report({
      code: "optimize-unused",
      severity: "warning",
      message: `This build compiles no machine code, so --optimize ${optimize} does nothing.`,
      hint: options.fromSnapshot
        ? "Ask for it in the build that makes the snapshot."
        : "Use --format exe or aot.",
    });
    return;
  }
  if (options.dryRun) return;
  const demand = (tool: string, wanted: readonly string[], known: readonly string[]): void => {
    const lacking = wanted.filter((flag) => !known.includes(flag));
    if (lacking.length === 0) return;
    throw new UsageError({
      code: "optimize-unsupported",
      message: `--optimize ${optimize} needs ${lacking.join(" ")}, which this SDK's ${tool} does not have.`,
      hint: "Use --optimize default, or another version of the SDK.",
    });
  };
  const { genKernel, genSnapshot } = FLAGS[optimize];
  if (genKernel.length > 0)
    demand("gen_kernel", genKernel, await knownKernelFlags(sdks.dart.genKernel, genKernel, build));
  // Where there is no gen_snapshot, another plugin may supply the snapshot, or `aot` refuses the build later.
  if (options.until !== "kernel" && !lacksGenSnapshot(build))
    demand("gen_snapshot", genSnapshot, await knownFlags(target.genSnapshot(sdks, mode), genSnapshot, build));
}

function knownKernelFlags(
  tool: SdkTool,
  wanted: readonly string[],
  build: Build,
): Promise<readonly string[]> {
  return build.step({
    name: "ask gen_kernel",
    quiet: true,
    inputs: { gen_kernel: tool.files.map((path) => build.file(path)), flags: wanted },
    async run(step) {
      // Under another name, since what `toolArgs` adds is meant for a compile. An older one ends its help with a failure.
      const { stdout } = await step.exec({
        ...tool,
        tool: "gen_kernel --help",
        args: ["--help"],
        allowFailure: true,
      });
      const listed = new Set(stdout.match(/(?<=--(\[no-\])?)[\w-]+/g));
      return wanted.filter((flag) => listed.has(flag.replace(/^--(no-)?/, "")));
    },
  });
}
