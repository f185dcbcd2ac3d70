import { Argument, type Command } from "commander";
import { buildForGradle, type GradleTask, settingsForGradle } from "../../flutter/gradle.ts";
import { MODES, type Mode } from "../../targets/target.ts";
import { addOutputFlags, compressionFlag, type OutputFlags, optimizeFlag } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { reportedBuild } from "../reported-build.ts";

type GradleFlags = OutputFlags & Omit<GradleTask, "mode" | "targets">;

/** The other half of `resources/gradle/dart-build.gradle`. The two ship together, so this is not for users. */
export function register(program: Command): void {
  const command = program
    .command("gradle", { hidden: true })
    .addArgument(new Argument("<mode>").choices(MODES))
    .argument("<targets...>")
    .requiredOption("--out <dir>", "the build's own output folder")
    .requiredOption("--intermediates <dir>", "where Flutter's task would leave its outputs")
    .option("--compress", "compress the snapshot's data")
    .addOption(compressionFlag())
    .addOption(optimizeFlag());
  addOutputFlags(command).action(async (mode: Mode, targets: string[], flags: GradleFlags) => {
    const { json: _json, verbose: _verbose, ...task } = flags;
    const result = await buildForGradle({ ...task, mode, targets }, process.env, (options) =>
      reportedBuild(options, flags),
    );
    if (flags.json) printJson(result);
  });
  addOutputFlags(program.command("gradle-settings", { hidden: true }))
    .addArgument(new Argument("<mode>").choices(MODES))
    .argument("<targets...>")
    .action(async (mode: Mode, targets: string[]) =>
      printJson({ ok: true, ...(await settingsForGradle(mode, targets, process.env)) }),
    );
}
