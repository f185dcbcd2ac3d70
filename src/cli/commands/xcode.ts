import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { BuildEvent } from "../../builds.ts";
import { InterruptedError } from "../../core/failure.ts";
import type { Compressed, Wrapping } from "../../flutter/xcode/flutter-step.ts";
import { readXcodeSettings } from "../../flutter/xcode/settings.ts";
import { buildForXcode, type XcodeOptions } from "../../flutter/xcode/xcode.ts";
import { compressionFlag, optimizeFlag } from "../build-flags.ts";
import { interruptible } from "../interrupt.ts";
import { printForXcode, showInXcode } from "../render/xcode.ts";

interface XcodeFlags extends XcodeOptions {
  readonly compressOnly?: boolean;
  readonly verbose?: boolean;
}

export function register(program: Command): void {
  program
    .command("xcode")
    .description("build a Flutter app from a Run Script phase, with Xcode's settings")
    .argument("[step...]", "after --, Flutter's own step, to run it with the config instead of replacing it")
    .option("--compress", "compress the snapshot's data")
    .addOption(compressionFlag())
    .option("--allow-new-uuid", "compress even if the dSYM would no longer fit")
    .addOption(optimizeFlag())
    .addOption(
      new Option(
        "--compress-only",
        "only compress the App.framework that Flutter's phase has built",
      ).conflicts(["config", "depfile", "optimize"]),
    )
    .option("--config <file>", "the config file", (path) => resolve(path))
    .option("--depfile <file>", "where to list the inputs (default: $DERIVED_FILE_DIR/dart-build.d)")
    .option("--verbose", "show each command")
    .action(async (command: string[], { compressOnly, verbose, ...options }: XcodeFlags) => {
      const { env } = process;
      const xcode = readXcodeSettings(env);
      if (command.length > 0 || compressOnly) {
        const steps = await import("../../flutter/xcode/flutter-step.ts");
        const { compression, allowNewUuid } = options;
        if (command.length > 0)
          await runWrapped(command, await steps.wrapFlutterStep(command, xcode, env, options));
        else
          await compress((signal) => steps.compressOnly(xcode, env, { compression, allowNewUuid, signal }));
        return;
      }
      const onEvent = (event: BuildEvent): void =>
        showInXcode(event, verbose || Boolean(env.VERBOSE_SCRIPT_LOGGING));
      await interruptible((signal) => buildForXcode(xcode, env, { ...options, signal, onEvent }));
    });
}

async function runWrapped(
  command: readonly string[],
  { env, after, warnings = [] }: Wrapping,
): Promise<void> {
  for (const warning of warnings) printForXcode(warning);
  const { runAttached } = await import("../../system/processes/run-attached.ts");
  process.exitCode = await runAttached(command, env);
  if (after && process.exitCode === 0) await compress(after);
}

async function compress(action: (signal: AbortSignal) => Promise<Compressed>): Promise<void> {
  const { summary, diagnostics } = await interruptible((signal) =>
    action(signal).catch((error) => Promise.reject(signal.aborted ? new InterruptedError() : error)),
  );
  for (const diagnostic of diagnostics) printForXcode(diagnostic);
  process.stdout.write(`${summary}\n`);
}
