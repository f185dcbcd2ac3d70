import { type Command, Option } from "commander";
import { type InitOptions, init } from "../../commands/init.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printDiagnostics } from "../render/diagnostic.ts";
import { initDialogue, printOutcome } from "../render/init.ts";
import { printJson } from "../render/json.ts";

export function register(program: Command): void {
  const command = program
    .command("init")
    .description("write a config beside the pubspec, and offer to wire a Flutter app in")
    .option("--compress", "switch compression on in the new config")
    .option("--wire", "edit a Flutter app's native projects without asking")
    .addOption(new Option("--undo", "take those edits back").conflicts(["wire", "compress"]))
    .addOption(
      new Option("--types", "write only what an editor needs for the config and plugins").conflicts([
        "wire",
        "undo",
        "compress",
      ]),
    )
    .option("--dry-run", "show what would change, and write nothing");
  addOutputFlags(command).action(async (flags: OutputFlags & InitOptions) => {
    const report = await init(process.cwd(), flags, initDialogue(flags));
    await printDiagnostics(report.diagnostics ?? [], flags.verbose);
    if (flags.json) printJson(report);
    else printOutcome(report, flags);
    if (!report.ok) process.exitCode = 1;
  });
}
