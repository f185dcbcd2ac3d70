import type { Command } from "commander";
import { runFlutter } from "../../flutter/tool/launch.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { printStatus } from "../render/status.ts";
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
      let hasPrinted = false;
      const onDiagnostic = (diagnostic: Diagnostic): void => {
        hasPrinted = true;
        printDiagnostic(diagnostic);
      };
      process.exitCode = await runFlutter(args, { onDiagnostic });
      // Those of a web build come after Flutter's own closing line.
      if (hasPrinted) printStatus(process.exitCode === 0 ? "Flutter has finished." : "Flutter has failed.");
    });
}
