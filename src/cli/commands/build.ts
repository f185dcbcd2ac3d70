import { type Command, Option } from "commander";
import type { Mode } from "../../targets/target.ts";
import { addBuildFlags, type BuildFlags, toBuildOptions } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { printSummary } from "../render/summary.ts";
import { reportedBuild } from "../reported-build.ts";

const DESCRIPTIONS: Record<Mode, string> = {
  release: "build optimised machine code",
  profile: "build a Flutter app for profiling",
  debug: "build a kernel file with asserts",
};

export function register(program: Command): void {
  for (const [mode, description] of Object.entries(DESCRIPTIONS) as [Mode, string][]) {
    const command = program
      .command(mode)
      .description(description)
      .argument("[entry]", "the Dart file with main()");
    addBuildFlags(command).addOption(
      new Option("-w, --watch", "build again whenever an input changes").conflicts(["json", "dryRun"]),
    );
    command.action(
      async (entry: string | undefined, { watch, ...flags }: BuildFlags & { watch?: boolean }) => {
        const options = toBuildOptions(mode, entry, flags);
        if (watch) return (await import("../watch-builds.ts")).watchBuilds(options, flags);
        const result = await reportedBuild(options, flags);
        if (flags.json) printJson(result);
        else if (!flags.dryRun) printSummary(result);
      },
    );
  }
}
