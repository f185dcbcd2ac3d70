import { resolve } from "node:path";
import type { Command } from "commander";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { fileKind } from "../../plugins/vm/checks/file-kind.ts";
import { about } from "../../snapshot/load.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import type { KernelInspection } from "../inspect/kernel.ts";
import { type Description, inspectAot, inspectBytecode, inspectJit } from "../inspect/snapshot.ts";
import { readProgramFile } from "../program-file.ts";
import { printJson } from "../render/json.ts";

export function register(program: Command): void {
  const command = program
    .command("inspect")
    .description("describe a kernel file, snapshot, framework or executable")
    .argument("<file>", "any output of dart-build, Dart or Flutter")
    .option("--print <library>", "of a kernel file: print a library, or library#member, as text")
    .option("--verify", "of a kernel file: decode every node, encode it again and compare");
  addOutputFlags(command).action(async (input: string, flags: OutputFlags & KernelInspection) => {
    const { bytes } = await readProgramFile(input);
    const { text, json } = await about(input, () => describe(bytes, flags));
    if (flags.json) printJson({ ok: true, file: resolve(input), ...json });
    else process.stdout.write(text);
  });
}

async function describe(bytes: Buffer, options: KernelInspection): Promise<Description> {
  const kind = fileKind(bytes);
  if (kind === "kernel") return (await import("../inspect/kernel.ts")).inspectKernel(bytes, options);
  if (options.print !== undefined || options.verify) {
    throw new UsageError({
      code: "usage",
      message: "--print and --verify are for kernel files, and this is not one.",
      hint: 'Build with --until kernel to get one. "dart-build verify" checks a snapshot.',
    });
  }
  return kind === "jit"
    ? inspectJit(bytes)
    : kind === "bytecode"
      ? inspectBytecode(bytes)
      : inspectAot(bytes);
}
