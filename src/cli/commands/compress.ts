import { resolve } from "node:path";
import type { Command } from "commander";
import { InterruptedError } from "../../core/failure.ts";
import { type CompressRequest, compressFile } from "../../plugins/compress/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { commandLine, runTool } from "../../system/processes/tool.ts";
import { addOutputFlags, compressionFlag, type OutputFlags } from "../build-flags.ts";
import { interruptible } from "../interrupt.ts";
import { printDiagnostics } from "../render/diagnostic.ts";
import { printJson } from "../render/json.ts";
import { showCommand } from "../render/text.ts";

interface CompressFlags extends OutputFlags, Pick<CompressRequest, "compression" | "allowNewUuid"> {
  readonly out: string;
  readonly sign?: string;
}

export function register(program: Command): void {
  const command = program
    .command("compress")
    .description("compress a library or framework that was built elsewhere")
    .argument("<file>", "a libapp.so, an App.framework or its binary, or an AOT snapshot")
    .requiredOption("-o, --out <file>", "where to write it; may be the input")
    .addOption(compressionFlag())
    .option("--allow-new-uuid", "compress even if the dSYM would no longer fit")
    .option("--sign <identity>", "sign a Mach-O output with codesign; - signs it ad hoc");
  addOutputFlags(command).action(compress);
}

async function compress(
  input: string,
  { out, sign, compression, allowNewUuid, json, verbose }: CompressFlags,
): Promise<void> {
  const { summary, ...result } = await interruptible((signal) =>
    compressFile({ input, output: out, sign, compression, allowNewUuid, signal }, (call) => {
      if (verbose) process.stderr.write(`$ ${showCommand(commandLine(call))}\n`);
      return runTool(call, signal);
    }).catch((error) => {
      throw signal.aborted ? new InterruptedError() : error;
    }),
  );
  const diagnostics = [...result.diagnostics, ...(result.mustSign ? [mustSign(out)] : [])];
  await printDiagnostics(diagnostics, verbose);
  if (json) printJson({ ok: true, artifact: resolve(out), ...result, diagnostics });
  else process.stdout.write(`${summary}\n`);
}

function mustSign(out: string): Diagnostic {
  return {
    code: "compress-must-sign",
    severity: "warning",
    message: "The output has no signature, and must be signed before it can be loaded.",
    hint: `Pass --sign, or run: ${showCommand(["codesign", "--force", "--sign", "IDENTITY", out])}`,
  };
}
