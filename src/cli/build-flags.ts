import { type Command, Option } from "commander";
import { REMOTE_STEPS } from "../config/remote.ts";
import type { BuildOptions } from "../config/schema.ts";
import { parseDefine } from "../dart/project/defines.ts";
import { OPTIMIZE_CHOICES } from "../plugins/aot/config-keys.ts";
import { COMPRESSION_KINDS } from "../plugins/compress/config-keys.ts";
import { FORMATS, type Mode } from "../targets/target.ts";

export interface OutputFlags {
  readonly json?: boolean;
  readonly verbose?: boolean;
  readonly quiet?: boolean;
}

/** The flags that have another name or shape as options. The rest carry over as they are. */
export interface BuildFlags extends OutputFlags, Omit<BuildOptions, "targets" | "defines" | "defineFiles"> {
  readonly target?: string[];
  readonly define?: string[];
  readonly defineFromFile?: string[];
}

export const collect = (value: string, previous: string[] = []): string[] => [...previous, value];

/** Flutter's spelling of a flag. Both fill one list, so that their order counts. */
function spelledAlso(flags: string, key: keyof BuildFlags): Option {
  return Object.assign(new Option(flags).argParser(collect).hideHelp(), { attributeName: () => key });
}

export function compressionFlag(): Option {
  const help = "compress: fast to start, or small to download (default: fast)";
  return new Option("--compression <kind>", help).choices(COMPRESSION_KINDS);
}

export function optimizeFlag(): Option {
  const help = "trade the program's speed for a quicker build, or for size";
  return new Option("--optimize <goal>", help).choices(OPTIMIZE_CHOICES);
}

export function addOutputFlags(command: Command): Command {
  return command
    .option("--verbose", "show each command, and stacks")
    .option("--json", "print one JSON document");
}

/** The flags that say which project is meant and what it is built with. */
export function addSetupFlags(command: Command): Command {
  return command
    .option("--config <file>", "the config file")
    .option("--dart-sdk <dir>", "the Dart SDK")
    .option("--flutter-sdk <dir>", "the Flutter SDK")
    .option("--cache-dir <dir>", "the local cache");
}

export function addBuildFlags(command: Command): Command {
  command
    .option("-t, --target <name>", "what to build for; repeatable (default: this machine)", collect)
    .option("-o, --out <dir>", "the output folder (default: build/<mode>)")
    .addOption(new Option("--format <format>", "the kind of output").choices(FORMATS))
    .option("-D, --define <key=value>", "a compile-time constant; repeatable", collect)
    .option("--define-from-file <file>", "constants from a JSON or .env file; repeatable", collect)
    .addOption(spelledAlso("--dart-define <key=value>", "define"))
    .addOption(spelledAlso("--dart-define-from-file <file>", "defineFromFile"))
    .option("--flavor <name>", "the flavor, for the config, the code and Flutter's assets")
    .option("--build-name <x.y.z>", "a Flutter app's version (default: the pubspec's)")
    .option("--build-number <number>", "its build number (default: the pubspec's)")
    .option("--tree-shake-icons", "cut icon fonts down to the icons in use (default)")
    .option("--no-tree-shake-icons", "keep them whole")
    .option("--compress", "compress the snapshot's data")
    .option("--no-compress", "do not, whatever the config says")
    .addOption(compressionFlag())
    .addOption(optimizeFlag())
    .option("--obfuscate", "replace names with short ones")
    .option("--split-debug-info <dir>", "move debug information to this folder")
    .addOption(new Option("--until <stage>", "stop early").choices(["kernel", "snapshot"]))
    .option("--from-snapshot <file>", "package a snapshot that was made elsewhere")
    .option("--gen-snapshot <file>", "a gen_snapshot in place of the SDK's")
    .option("--sign <identity>", "sign Apple frameworks with this identity (default: ad hoc)")
    .option("--no-sign", "leave them unsigned")
    .option("--depfile <file>", "list the inputs for Make, Ninja or Xcode")
    .option("--dump-kernel", "write the kernel as text before and after each transform")
    .option("--no-cache", "neither read nor write any cache")
    .option("--remote-cache <url>", "a Bazel cache, over HTTP or gRPC")
    .option("--remote-executor <url>", "a Bazel remote executor, whose workers run tools")
    .addOption(
      new Option("--remote-steps <which>", "which tools go to workers (default: needed)").choices(
        REMOTE_STEPS,
      ),
    )
    .option("-j, --jobs <count>", "how many programs and targets build at once", Number)
    .option("--offline", "resolve packages from the pub cache, and use no remote cache or executor")
    .option("--enforce-lockfile", "fail rather than change pubspec.lock")
    .option("--dry-run", "print each command and run none")
    .option("--explain", "say why each step ran")
    .option("--trace <file>", "write a timeline that Perfetto opens")
    .option("-q, --quiet", "print only warnings and errors");
  return addOutputFlags(addSetupFlags(command));
}

/** The build flags of a command that runs what it builds, on this machine. */
const RUNNING_FLAGS =
  `--define --define-from-file --dart-define --dart-define-from-file --flavor --no-cache --remote-cache
  --offline --explain --config --dart-sdk --cache-dir --verbose --quiet`.split(/\s+/);

export function addRunningFlags(command: Command, more: readonly string[]): void {
  for (const option of addBuildFlags(command.createCommand()).options)
    if ([...RUNNING_FLAGS, ...more].includes(option.long ?? "")) command.addOption(option);
}

/** The words before and after `--`, which the parser drops. */
export function splitAtDashes({ args }: Command): [before: string[], after: string[]] {
  const dashes = process.argv.indexOf("--");
  const own = args.length - (dashes < 0 ? 0 : process.argv.length - dashes - 1);
  return [args.slice(0, own), args.slice(own)];
}

/** Takes only the flags of `addBuildFlags`: a command removes its own first. */
export function toBuildOptions(mode: Mode, entry: string | undefined, flags: BuildFlags): BuildOptions {
  const {
    json: _json,
    verbose: _verbose,
    quiet: _quiet,
    target,
    define = [],
    defineFromFile,
    cache,
    ...same
  } = flags;
  return {
    ...same,
    mode,
    entry,
    targets: target,
    defines: Object.fromEntries(define.map(parseDefine)),
    defineFiles: defineFromFile,
    // The parser fills in true for a flag that was not given, which must not beat the config.
    cache: cache === false ? false : undefined,
  };
}
