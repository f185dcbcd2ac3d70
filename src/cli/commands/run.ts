import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { BuildOptions } from "../../builds.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { createScratch, removeScratch } from "../../files/scratch.ts";
import { isInFlutterProject } from "../../project/project.ts";
import { hostTargetName } from "../../targets/index.ts";
import { addBuildFlags, type BuildFlags, toBuildOptions } from "../build-flags.ts";
import { reserveStdout } from "../render/stdout.ts";
import { runOnce } from "../run/once.ts";

interface RunFlags extends BuildFlags {
  readonly release?: boolean;
  readonly watch?: boolean;
  readonly rerun?: boolean;
}

/** The build flags that still apply when standard output is the program's, and the program is for this machine. */
const BUILD_FLAGS = new Set(
  `--out --flavor --define --define-from-file --dart-define --dart-define-from-file --compress --no-compress --obfuscate
  --split-debug-info --dump-kernel --no-cache --remote-cache --offline --explain --trace --config --dart-sdk
  --cache-dir --verbose`.split(/\s+/),
);

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("build a Dart program and run it")
    .usage("[options] [entry] [-- args...]")
    .argument("[entry]", "the Dart file with main()")
    .argument("[args...]", "the program's arguments")
    .option("--release", "compile ahead of time, without asserts")
    .option("-w, --watch", "reload the running program whenever a source changes")
    .addOption(
      new Option(
        "--rerun",
        "like --watch, but when the program ends, run it again after the next change",
      ).implies({ watch: true }),
    )
    .addOption(
      new Option("--format <format>", "how to run it (default: kernel, or aot with --release)").choices([
        "kernel",
        "jit",
        "aot",
        "exe",
      ]),
    );
  for (const option of addBuildFlags(program.createCommand()).options) {
    if (option.long === "--out") option.description = "keep the output in this folder";
    if (BUILD_FLAGS.has(option.long ?? "")) command.addOption(option);
  }
  command.action(async (_entry, _args, flags: RunFlags) => {
    // The parser drops the "--", and it decides whether the first word is the entry point.
    const dashes = process.argv.indexOf("--");
    const own = command.args.length - (dashes < 0 ? 0 : process.argv.length - dashes - 1);
    const entry = own > 0 ? command.args[0] : undefined;
    process.exitCode = await run(entry, command.args.slice(own > 0 ? 1 : 0), flags);
  });
}

async function run(
  entry: string | undefined,
  args: readonly string[],
  { release, watch, rerun, ...flags }: RunFlags,
): Promise<number> {
  if (entry !== undefined && !entry.endsWith(".dart")) {
    throw new UsageError({
      code: "usage",
      message: `"${entry}" is not a Dart file.`,
      hint: `To pass it to the program, put it after two dashes: dart-build run -- ${entry}`,
    });
  }
  refuseFlutter(entry);
  reserveStdout();
  const format = flags.format ?? (release ? "aot" : "kernel");
  // In a folder of its own, it replaces no build's output, and no other run can replace it.
  const scratch = createScratch(tmpdir(), "dart-build-run-");
  const options: BuildOptions = {
    ...toBuildOptions(release || format === "aot" || format === "exe" ? "release" : "debug", entry, flags),
    format,
    entries: [],
    targets: [hostTargetName],
    out: flags.out ?? scratch,
    env: { ...process.env, DART_BUILD_SMOKE_TEST: "0" },
  };
  try {
    if (!watch) return await runOnce(options, args, flags);
    return await (await import("../run/watch.ts")).runAndWatch(options, args, { ...flags, rerun }, scratch);
  } finally {
    removeScratch(scratch);
  }
}

/** Said before anything else, since the formats of `run` would only give a puzzling message there. */
function refuseFlutter(entry: string | undefined): void {
  if (!isInFlutterProject(resolve(entry ?? "_", ".."))) return;
  throw new UsageError({
    code: "run-needs-flutter",
    message: "This is a Flutter app, which only Flutter's own tool can start.",
    hint: 'It applies the transforms too: flutter run --frontend-server-starter-path="$(dart-build frontend-server --starter-path)"',
  });
}
