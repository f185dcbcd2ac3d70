import { resolve } from "node:path";
import type { Command } from "commander";
import { type Check, type VerifyOptions, verifyFile } from "../../commands/verify.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { printDiagnostics } from "../render/diagnostic.ts";
import { printJson } from "../render/json.ts";
import { colorsFor, showPath } from "../render/text.ts";

export function register(program: Command): void {
  const command = program
    .command("verify")
    .description("check that a runtime will load a file, without running either")
    .argument("<file>", "a kernel file, snapshot, library, framework or executable")
    .option(
      "--runtime <file>",
      "dartaotruntime, dart, Flutter.framework, libflutter.so, or a jar or APK that holds it",
    )
    .option("--dart-sdk <dir>", "the Dart SDK whose runtime is the default");
  addOutputFlags(command).action(verify);
}

async function verify(input: string, flags: OutputFlags & VerifyOptions): Promise<void> {
  const { runtime, runtimeName, checks, diagnostics } = await verifyFile(input, flags);
  if (diagnostics.length > 0) process.exitCode = 1;
  await printDiagnostics(diagnostics, flags.verbose);
  if (flags.json)
    printJson({ ok: diagnostics.length === 0, file: resolve(input), runtime, checks, diagnostics });
  else printChecks(input, runtimeName, checks);
}

function printChecks(file: string, runtime: string | undefined, checks: readonly Check[]): void {
  const colors = colorsFor(process.stdout);
  const paint = { passed: colors.green, failed: colors.red, unchecked: colors.yellow };
  const count = (status: Check["status"]): number => checks.filter((check) => check.status === status).length;
  const rows = checks.map(({ status, name, detail, cpu }) => {
    const label = cpu ? `${cpu} ${name}` : name;
    return `  ${paint[status](status.padEnd(10))}${label.padEnd(cpu ? 18 : 12)}${status === "failed" ? "" : detail}`.trimEnd();
  });
  const where = runtime ? ` in ${runtime}` : "";
  const open = `${count("unchecked")} of ${checks.length} checks could not be made.${runtime ? "" : " Name the runtime with --runtime."}`;
  const verdict =
    count("failed") > 0
      ? `${showPath(file)} will not load${where}.`
      : count("unchecked") > 0
        ? `Nothing was found wrong with ${showPath(file)}, but ${open}`
        : `${showPath(file)} passes the load checks${runtime ? ` of ${runtime}` : ""}.`;
  process.stdout.write(`${[...rows, verdict].join("\n")}\n`);
}
