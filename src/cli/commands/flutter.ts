import type { Command } from "commander";
import { type LaunchOptions, planFlutter } from "../../flutter/tool/launch.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { reserveStdout } from "../render/stdout.ts";

export function register(program: Command): void {
  program
    .command("flutter")
    .description("run the project's Flutter, with the config's transforms")
    .argument("[args...]", "Flutter's own arguments")
    .helpOption(false)
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args: string[]) => {
      process.exitCode = await runFlutter(args);
    });
}

/** Does what `dart-build flutter <args>` does, and gives Flutter's exit status. */
export async function runFlutter(args: readonly string[], options?: LaunchOptions): Promise<number> {
  // Flutter's output may be meant for a program, so what plugins print as they load goes to standard error.
  reserveStdout();
  const { argv, env, warnings } = await planFlutter(args, options);
  for (const warning of warnings) printDiagnostic(warning);
  return runAttached(argv, env);
}
