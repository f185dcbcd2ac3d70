import { resolve } from "node:path";
import type { Command } from "commander";
import { describeFile, type KernelInspection } from "../../commands/inspect/describe.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printJson } from "../render/json.ts";

export function register(program: Command): void {
  const command = program
    .command("inspect")
    .description("describe a kernel file, snapshot, framework or executable")
    .argument("<file>", "any output of dart-build, Dart or Flutter")
    .option("--print <library>", "of a kernel file: print a library, or library#member, as text")
    .option("--verify", "of a kernel file: decode every node, encode it again and compare");
  addOutputFlags(command).action(async (input: string, flags: OutputFlags & KernelInspection) => {
    const { text, json } = await describeFile(input, flags);
    if (flags.json) printJson({ ok: true, file: resolve(input), ...json });
    else process.stdout.write(text);
  });
}
