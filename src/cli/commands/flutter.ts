import type { Command } from "commander";
import { runFlutter } from "../../flutter/tool/launch.ts";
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
      // Flutter's output may be meant for a program, so what plugins print as they load goes to standard error.
      reserveStdout();
      process.exitCode = await runFlutter(args, { onDiagnostic: printDiagnostic });
    });
}
