import coerce from "semver/functions/coerce.js";
import type { Build } from "../../core/build.ts";
import type { SdkTool } from "../../dart/sdk/dart-sdk.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { runsHere } from "../../system/executable.ts";
import type { AotSettings } from "./options.ts";

/** What this gen_snapshot will be asked for. */
export interface SnapshotPlan {
  readonly format: "elf" | "macho" | "assembly";
  readonly cpuFlags: readonly string[];
}

/** Dart 3.11 writes Mach-O too, but without the encryption command that the App Store asks for. */
const DIRECT_MACHO_FLAGS = ["--macho-min-os-version", "--macho-rpath", "--macho-encryptable"];

export async function planSnapshot(
  tool: SdkTool,
  settings: AotSettings,
  build: Build,
): Promise<SnapshotPlan> {
  const { container } = build.target;
  const mayBeDirectMachO = container === "macho" && settings.route !== "assembly";
  const wanted = [...settings.cpuFlags, ...(mayBeDirectMachO ? DIRECT_MACHO_FLAGS : [])];
  const known = wanted.length === 0 ? [] : await knownFlags(tool, wanted, build);
  const lacking = mayBeDirectMachO ? DIRECT_MACHO_FLAGS.filter((flag) => !known.includes(flag)) : [];
  if (settings.route === "direct" && lacking.length > 0) {
    throw new UsageError({
      code: "route-unsupported",
      message: `${tool.command} cannot write a framework's binary itself: it has no ${lacking.join(", ")}.`,
      hint: 'Leave the aot option "route" unset, or use Flutter 3.44 or later.',
    });
  }
  return {
    format: settings.route === "assembly" || lacking.length > 0 ? "assembly" : container,
    cpuFlags: settings.cpuFlags.filter((flag) => known.includes(flag)),
  };
}

/** Those of `wanted` that the tool lists. The cache remembers the answer for as long as the tool is the same. */
export async function knownFlags(
  tool: SdkTool,
  wanted: readonly string[],
  build: Build,
): Promise<readonly string[]> {
  if (build.options.dryRun) {
    // A dry run starts no program, so it goes by the version.
    const old = coerce(build.sdks.flutter?.release.dartSdkVersion)?.compare("3.12.0") === -1;
    return wanted.filter((flag) => !old || !DIRECT_MACHO_FLAGS.includes(flag));
  }
  return build.step({
    name: "ask gen_snapshot",
    // On a worker, it may have to wait in a queue.
    quiet: runsHere(tool.command),
    inputs: { gen_snapshot: tool.files.map((path) => build.file(path)), flags: wanted },
    remote: ["gen_snapshot"],
    async run(step) {
      // Under another name, since what `toolArgs` adds is meant for a compile.
      const { stdout, stderr } = await step.exec({
        ...tool,
        tool: "gen_snapshot --help",
        args: ["--help", "--verbose"],
      });
      const listed = new Set(`${stdout}\n${stderr}`.match(/^\w+(?=: )/gm));
      return wanted.filter((flag) => listed.has(flag.replace(/^--(no-)?|=.*/g, "").replaceAll("-", "_")));
    },
  });
}
