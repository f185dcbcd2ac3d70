import type { BuildEvent } from "../../builds.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { maskDiagnostic } from "../../system/secrets.ts";
import { repeats } from "./repeats.ts";
import { StepLog } from "./steps.ts";
import { showCommand } from "./text.ts";

const steps = new StepLog(process.stdout);

export function showInXcode(event: BuildEvent, verbose: boolean): void {
  if (event.type === "diagnostic") (verbose ? write : printForXcode)(event.diagnostic);
  steps.onEvent(event);
  if (event.type === "command" && verbose) process.stdout.write(`$ ${showCommand(event.argv)}\n`);
}

export function printForXcode(diagnostic: Diagnostic): void {
  repeats.show(diagnostic, write);
}

/** Xcode shows a line of the form `/absolute/path:line:column: error: text` in the editor, and its notes under it. */
function write(diagnostic: Diagnostic): void {
  const { severity, code, message, hint, location } = maskDiagnostic(diagnostic);
  const place = location ? `${[location.file, location.line ?? 1, location.column ?? 1].join(":")}: ` : "";
  const [headline, ...more] = message.split("\n");
  const lines = [
    `${place}${severity === "info" ? "note" : severity}: ${headline} [${code}]`,
    ...[...more, ...(location?.frame?.split("\n") ?? [])].map((line) => `  ${line}`),
    ...(hint ? [`${place}note: ${hint}`] : []),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
}
