import { createInterface } from "node:readline/promises";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { applyEdits, planWiring } from "../hosts/wiring/index.ts";
import { printDiagnostic } from "./render/diagnostic.ts";
import { renderEdits } from "./render/edits.ts";
import { colorsFor } from "./render/text.ts";

export interface WiringFlags {
  readonly wire?: boolean;
  readonly undo?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

export interface WiringReport {
  readonly ok: boolean;
  readonly wiring: { readonly applied: boolean; readonly files: readonly string[] };
  readonly diagnostics: readonly Diagnostic[];
}

/** Shows the edits of a Flutter app's native projects, and makes them if a flag or the user says so. */
export async function offerWiring(root: string, flags: WiringFlags): Promise<WiringReport> {
  const say = (...lines: string[]): unknown => flags.json || process.stdout.write(`${lines.join("\n")}\n`);
  const { edits, problems } = planWiring(root, flags.undo ? "undo" : "wire");
  const isAsked = Boolean(flags.wire || flags.undo);
  if (edits.length > 0) {
    const heading = flags.undo
      ? "These changes take dart-build out of the native projects:"
      : "With these changes, plain Flutter, Xcode and Android Studio build through dart-build:";
    say(heading, "", ...renderEdits(edits, colorsFor(process.stdout)), "");
  }
  const applied = edits.length > 0 && !flags.dryRun && (isAsked || (!flags.json && (await confirm())));
  if (applied) applyEdits(edits);

  if (applied && flags.undo) say("Done. The config is left as it is.");
  else if (applied)
    say('Done. "dart-build doctor" shows what is in force, and "dart-build init --undo" takes it back.');
  else if (edits.length > 0)
    say(`Not applied. To apply them: dart-build init ${flags.undo ? "--undo" : "--wire"}`);
  else if (problems.length === 0) say(flags.undo ? "Nothing is wired in." : "The app is wired in already.");

  const failed = (isAsked || applied) && problems.length > 0;
  const diagnostics = problems.map(
    (problem): Diagnostic => ({ ...problem, severity: failed ? "error" : "warning" }),
  );
  for (const diagnostic of diagnostics) printDiagnostic(diagnostic);
  if (failed) process.exitCode = 1;
  return { ok: !failed, wiring: { applied, files: edits.map(({ file }) => file) }, diagnostics };
}

async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question("Apply them? [y/N] ").catch(() => ""), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
