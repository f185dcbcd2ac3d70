import { type Command, Option } from "commander";
import { BuildFailure } from "../../core/result.ts";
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
      .argument("[entry...]", "the Dart files with main()")
      .option("--all", "build every executable and app of the package or workspace")
      .option("--keep-going", "build the other programs when one fails");
    addBuildFlags(command).addOption(
      new Option("-w, --watch", "build again whenever an input changes").conflicts(["json", "dryRun", "all"]),
    );
    command.action(async (entries: string[], { watch, ...flags }: BuildFlags & { watch?: boolean }) => {
      if (flags.all && entries.length > 0)
        command.error("--all finds the entry points itself. Leave it out, or name none.");
      if (watch && entries.length > 1) command.error("--watch is for one program.");
      const options =
        entries.length > 1
          ? { ...toBuildOptions(mode, undefined, flags), entries }
          : toBuildOptions(mode, entries[0], flags);
      if (watch) return (await import("../watch-builds.ts")).watchBuilds(options, flags);
      const result = await reportedBuild(options, flags).catch((error) => {
        // Some of several programs may have been built.
        if (error instanceof BuildFailure && error.result.targets.length > 0 && !flags.json && !flags.quiet)
          printSummary(error.result);
        throw error;
      });
      if (flags.json) printJson(result);
      else if (!flags.dryRun && !flags.quiet) printSummary(result);
    });
  }
}
