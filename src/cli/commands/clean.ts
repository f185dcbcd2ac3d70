import type { Command } from "commander";
import { type CleanOptions, clean } from "../../commands/clean.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printDiagnostics } from "../render/diagnostic.ts";
import { printJson } from "../render/json.ts";
import { showBytes, showPath } from "../render/text.ts";

export function register(program: Command): void {
  const command = program
    .command("clean")
    .description("remove the outputs of the package or workspace; split symbols and the cache stay")
    .option("-o, --out <dir>", "the output folder (default: the config's, and build/<mode>)")
    .option("--config <file>", "the config file")
    .option("--flavor <name>", "the flavor, for the config")
    .option("--dry-run", "list the files and remove none")
    .option("-q, --quiet", "print only warnings and errors");
  addOutputFlags(command).action(async (flags: OutputFlags & CleanOptions) => {
    const { removed, bytes, diagnostics } = await clean(flags);
    await printDiagnostics(diagnostics, flags.verbose);
    const summary = `Removed ${showBytes(bytes)} in ${removed.length} ${removed.length === 1 ? "file" : "files"}.`;
    if (flags.json) printJson({ ok: true, removed, bytes, diagnostics });
    else if (flags.dryRun) for (const path of removed) process.stdout.write(`${showPath(path)}\n`);
    else if (!flags.quiet) process.stdout.write(`${summary}\n`);
  });
}
