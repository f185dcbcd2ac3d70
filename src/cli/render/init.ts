import { createInterface } from "node:readline/promises";
import type { InitDialogue, InitOptions, InitReport } from "../../commands/init.ts";
import type { Edit } from "../../flutter/wiring/index.ts";
import { colorsFor, showPath } from "./text.ts";

const say = (...lines: string[]): void => void process.stdout.write(`${lines.join("\n")}\n`);

export function initDialogue({ json, dryRun, undo }: InitOptions & { json?: boolean }): InitDialogue {
  if (json) return { showConfig() {}, showEdits() {}, confirm: async () => false };
  return {
    showConfig(file, plugins, buildCommand) {
      const note = plugins.includes("build-runner") ? ", which runs build_runner" : "";
      say(
        `${dryRun ? "Would write" : "Wrote"} ${showPath(file)}${note}. Build with: dart-build ${buildCommand}`,
      );
    },
    showEdits(edits) {
      const heading = undo
        ? "These changes take dart-build out of the app's projects:"
        : "With these changes, plain Flutter, Xcode and Android Studio build through dart-build:";
      say(heading, "", ...edits.flatMap(renderEdit), "");
    },
    confirm,
  };
}

export function printOutcome({ wiring, diagnostics = [] }: InitReport, { undo }: InitOptions): void {
  if (!wiring) return;
  if (wiring.applied && wiring.files.some((file) => file.endsWith("pubspec.yaml")))
    say('The dependencies have changed. Run "flutter pub get" to update the lock file.');
  if (wiring.applied && undo) say("Done. The config is left as it is.");
  else if (wiring.applied && diagnostics.some(({ severity }) => severity === "error"))
    say('These changes are made, but a part of the app is not wired in. "dart-build doctor" shows which.');
  else if (wiring.applied)
    say('Done. "dart-build doctor" shows what is in force, and "dart-build init --undo" takes it back.');
  else if (wiring.files.length > 0)
    say(`Not applied. To apply them: dart-build init ${undo ? "--undo" : "--wire"}`);
  else if (diagnostics.length === 0) say(undo ? "Nothing is wired in." : "The app is wired in already.");
}

async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question("Apply them? [y/N] ").catch(() => ""), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** The file's name, and under it the lines that go and come. */
function renderEdit({ file, before, after }: Edit): string[] {
  const colors = colorsFor(process.stdout);
  const name = colors.bold(showPath(file));
  if (after === undefined) return [`${name} (removed)`];
  if (before === undefined) return [`${name} (new)`];
  return [
    name,
    ...linesOnlyIn(before, after).map((line) => colors.red(`  - ${line}`)),
    ...linesOnlyIn(after, before).map((line) => colors.green(`  + ${line}`)),
  ];
}

function linesOnlyIn(text: string, other: string): string[] {
  const linesOf = (whole: string): string[] => whole.split("\n").map((line) => line.trim());
  const others = new Set(linesOf(other));
  return linesOf(text).filter((line) => line && !others.has(line));
}
