import type { Command } from "commander";
import { BuildFailure } from "../../builds.ts";
import { InterruptedError } from "../../core/failure.ts";
import { starterPath } from "../../flutter/starter.ts";
import { interruptible } from "../interrupt.ts";
import { formatDiagnostics, printProblem } from "../render/diagnostic.ts";
import { reserveStdout } from "../render/stdout.ts";
import { colorsFor } from "../render/text.ts";

export function register(program: Command): void {
  program
    .command("frontend-server")
    .description("stand in for Dart's frontend_server, with the project's plugins")
    .argument("[args...]", "frontend_server's own arguments")
    .option("--starter-path", "print the path of the Dart program by which Flutter starts this command")
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args: string[], flags: { starterPath?: boolean }) => {
      if (flags.starterPath) process.stdout.write(`${starterPath}\n`);
      else process.exitCode = await interruptible((signal) => standIn(args, signal));
    });
}

async function standIn(args: readonly string[], signal: AbortSignal): Promise<number> {
  const answer = reserveStdout();
  const { serve } = await import("../../flutter/frontend-server/serve.ts");
  try {
    return await serve(args, {
      input: process.stdin,
      signal,
      answer,
      warn: (text) => process.stderr.write(`${text}\n`),
      describe: (diagnostics) => formatDiagnostics(diagnostics, colorsFor(process.stdout)),
    });
  } catch (error) {
    // Flutter ends its compiler with a signal, and shows whatever that prints as an error.
    if (signal.reason instanceof InterruptedError) return 130;
    if (error instanceof BuildFailure)
      for (const diagnostic of error.result.diagnostics) printProblem(diagnostic);
    throw error instanceof BuildFailure ? error : (signal.reason ?? error);
  }
}
