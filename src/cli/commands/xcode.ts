import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { BuildEvent } from "../../builds.ts";
import { InterruptedError } from "../../contract/failure.ts";
import { readXcodeSettings, type XcodeSettings } from "../../hosts/xcode/settings.ts";
import { buildForXcode, compressForXcode, type XcodeOptions } from "../../hosts/xcode/xcode.ts";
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
    .option("--compress", "compress the snapshot's data")
    .addOption(compressionFlag())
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
    .action(async ({ compressOnly, verbose, ...options }: XcodeFlags) => {
      const { env } = process;
      const xcode = readXcodeSettings(env);
      const onEvent = (event: BuildEvent): void =>
        showInXcode(event, verbose || Boolean(env.VERBOSE_SCRIPT_LOGGING));
      await interruptible((signal) =>
        compressOnly
          ? compress(xcode, options.compression, signal)
          : buildForXcode(xcode, env, { ...options, signal, onEvent }),
      );
    });
}

async function compress(
  xcode: XcodeSettings,
  compression: XcodeOptions["compression"],
  signal: AbortSignal,
): Promise<void> {
  const { summary, diagnostics } = await compressForXcode(xcode, { compression, signal }).catch((error) =>
    Promise.reject(signal.aborted ? new InterruptedError() : error),
  );
  for (const diagnostic of diagnostics) printForXcode(diagnostic);
  process.stdout.write(`${summary}\n`);
}
