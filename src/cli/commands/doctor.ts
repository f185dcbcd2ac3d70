import type { Command } from "commander";
import { loadSettings } from "../../builds.ts";
import { examine } from "../../commands/doctor/examine.ts";
import type { BuildOptions } from "../../config/schema.ts";
import { addOutputFlags, addSetupFlags, type OutputFlags } from "../build-flags.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { renderExamination } from "../render/doctor.ts";
import { printJson } from "../render/json.ts";
import { colorsFor } from "../render/text.ts";

export function register(program: Command): void {
  const command = program.command("doctor").description("show what was found, and what can be built here");
  addOutputFlags(addSetupFlags(command)).action(doctor);
}

async function doctor({ json, verbose, ...given }: OutputFlags & BuildOptions): Promise<void> {
  const report = await examine((await loadSettings(given)).options);
  if (json) printJson(report);
  else {
    process.stdout.write(`${renderExamination(report, colorsFor(process.stdout), verbose).join("\n")}\n`);
    for (const diagnostic of report.diagnostics) printDiagnostic(diagnostic, verbose);
  }
  if (!report.ok) process.exitCode = 3;
}
