import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { InterruptedError } from "../../contract/failure.ts";
import { buildForXcode, compressForXcode, type XcodeFlags } from "../../hosts/embedding/xcode.ts";
import { readXcodeSettings } from "../../hosts/embedding/xcode-settings.ts";
import { interruptible } from "../interrupt.ts";

export function register(program: Command): void {
  program
    .command("xcode")
    .description("build a Flutter app from a Run Script phase, with Xcode's settings")
    .option("--compress", "compress the snapshot's data")
    .addOption(
      new Option(
        "--compress-only",
        "only compress the App.framework that Flutter's phase has built",
      ).conflicts(["config", "depfile"]),
    )
    .option("--config <file>", "the config file", (path) => resolve(path))
    .option("--depfile <file>", "where to list the inputs (default: $DERIVED_FILE_DIR/dart-build.d)")
    .option("--verbose", "show each command")
    .action(async ({ compressOnly, ...flags }: XcodeFlags & { compressOnly?: boolean }) => {
      const xcode = readXcodeSettings(process.env);
      await interruptible((signal) =>
        compressOnly
          ? compressForXcode(xcode, signal).catch((error) =>
              Promise.reject(signal.aborted ? new InterruptedError() : error),
            )
          : buildForXcode(xcode, process.env, flags, signal),
      );
    });
}
