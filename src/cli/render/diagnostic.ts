import type { Diagnostic, SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { maskDiagnostic } from "../../system/secrets.ts";
import { formatAnnotation } from "./annotation.ts";
import { RepeatLimit, repeats } from "./repeats.ts";
import { flushOutput } from "./stdout.ts";
import { type Colors, colorsFor, showPath } from "./text.ts";

function showLocation({ file, line, column }: SourceLocation): string {
  return [showPath(file), line, line && column].filter(Boolean).join(":");
}

export function formatDiagnostic(diagnostic: Diagnostic, colors: Colors, verbose: boolean): string {
  const { severity, code, message, hint, location, program, plugin, hook, cause } = diagnostic;
  const paint = { error: colors.red, warning: colors.yellow, info: colors.cyan }[severity];
  const place = location ? `${colors.bold(showLocation(location))}: ` : "";
  // The compiler's messages are about the user's code, not about the plugin that passed them on.
  const origin = plugin && !code.startsWith("compile-") ? `, from ${plugin} in ${hook}` : "";
  const [headline, ...more] = message.split("\n");
  const details = [
    ...more,
    ...(location?.frame?.split("\n") ?? []),
    ...(hint ? `${colors.cyan("hint:")} ${hint}`.split("\n") : []),
    ...(verbose && cause instanceof Error ? colors.dim(cause.stack).split("\n") : []),
  ];
  const first = `${place}${paint(colors.bold(`${severity}:`))} ${headline} ${colors.dim(`[${code}${origin}${program ? `, for ${program}` : ""}]`)}`;
  return [first, ...details.map((line) => `  ${line}`)].join("\n");
}

/** The lines that a log would show for these diagnostics, for a caller that prints them itself. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], colors: Colors): string[] {
  const [limit, shown] = [new RepeatLimit(), [] as Diagnostic[]];
  for (const diagnostic of diagnostics) limit.show(diagnostic, (each) => shown.push(each));
  limit.summarize();
  return shown.flatMap((diagnostic) => formatDiagnostic(diagnostic, colors, false).split("\n"));
}

/** Resolves once they have left the process, so that the command's closing line comes after them. */
export async function printDiagnostics(diagnostics: readonly Diagnostic[], verbose = false): Promise<void> {
  for (const diagnostic of diagnostics) printDiagnostic(diagnostic, verbose);
  await flushOutput();
}

/** Without `verbose`, a long diagnostic is shortened, and a code that comes too often is only counted. */
export function printDiagnostic(diagnostic: Diagnostic, verbose = false): void {
  if (verbose) write(diagnostic, true);
  else repeats.show(diagnostic, write);
}

function write(given: Diagnostic, verbose = false): void {
  // An error from outside a build has not been through its event log.
  const diagnostic = maskDiagnostic(given);
  process.stderr.write(`${formatDiagnostic(diagnostic, colorsFor(process.stderr), verbose)}\n`);
  if (process.env.GITHUB_ACTIONS === "true" && diagnostic.severity !== "info")
    process.stderr.write(`${formatAnnotation(diagnostic)}\n`);
}

export function printProblem(diagnostic: Diagnostic): void {
  if (diagnostic.severity !== "info") printDiagnostic(diagnostic);
}
