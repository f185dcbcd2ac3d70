import type { Command } from "commander";
import { type SymbolsOptions, symbolize } from "../../commands/symbolize/index.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { printJson } from "../render/json.ts";
import { reserveStdout } from "../render/stdout.ts";

export function register(program: Command): void {
  const command = program
    .command("symbolize")
    .description("turn a crash's addresses and short names into functions, files and lines")
    .argument("[file]", "a log with the stack trace (default: standard input)")
    .option(
      "--symbols <path>",
      "a folder to search for that build's symbols, or the file itself (default: the config's splitDebugInfo)",
    )
    .option("--config <file>", "the config file")
    .option("--flavor <name>", "the flavor, for the config");
  addOutputFlags(command).action(async (file: string | undefined, flags: OutputFlags & SymbolsOptions) => {
    const write = reserveStdout();
    const result = await symbolize(file === "-" ? undefined : file, flags);
    if (flags.json) printJson(result);
    else write(result.text.replace(/[^\n]$/, "$&\n"));
    for (const diagnostic of result.diagnostics) printDiagnostic(diagnostic);
    if (!result.ok) process.exitCode = 1;
  });
}
