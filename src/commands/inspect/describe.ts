import { fileKind } from "../../dart/load-checks/file-kind.ts";
import { readProgramFile } from "../../dart/load-checks/program-file.ts";
import { about } from "../../snapshot/load.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { KernelInspection } from "./kernel.ts";
import { type Description, inspectAot, inspectBytecode, inspectJit } from "./snapshot.ts";

export type { KernelInspection };

/** Describes a compiled Dart program of any kind. */
export async function describeFile(input: string, options: KernelInspection): Promise<Description> {
  const { bytes } = await readProgramFile(input);
  return about(input, () => describe(bytes, options));
}

async function describe(bytes: Buffer, options: KernelInspection): Promise<Description> {
  const kind = fileKind(bytes);
  if (kind === "kernel") return (await import("./kernel.ts")).inspectKernel(bytes, options);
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
