import { tmpdir } from "node:os";
import { type Command, Option } from "commander";
import { planRun, type RunRequest } from "../../commands/run/plan.ts";
import { launchCommand } from "../../plugins/vm/index.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { RunningProgram } from "../../system/processes/running-program.ts";
import { onSignals } from "../../system/processes/signals.ts";
import { addRunningFlags, type BuildFlags, collect, splitAtDashes, toBuildOptions } from "../build-flags.ts";
import { reserveStdout } from "../render/stdout.ts";
import { reportedBuild } from "../reported-build.ts";

type RunFlags = BuildFlags & RunRequest & Partial<Record<"watch" | "rerun", boolean>>;

export function register(program: Command): void {
  const rerun = "like --watch, but when the program ends, run it again after the next change";
  const format = "how to run it (default: kernel, or aot with --release)";
  const command = program
    .command("run")
    .description("build a Dart program and run it")
    .usage("[options] [entry] [-- args...]")
    .argument("[entry]", "the Dart file with main()")
    .argument("[args...]", "the program's arguments")
    .option("--release", "compile ahead of time, without asserts")
    .option("-w, --watch", "reload the running program whenever a source changes")
    .addOption(new Option("--rerun", rerun).implies({ watch: true }))
    .option("--observe", "print the VM service's address, for DevTools and IDEs")
    .addOption(
      new Option("--observe-port <port>", "its port (default: a free one)").implies({ observe: true }),
    )
    .option("--vm-flag <flag>", "a flag for the VM; repeatable", collect)
    .addOption(new Option("--format <format>", format).choices(["kernel", "jit", "aot", "exe"]))
    .option("-o, --out <dir>", "keep the output in this folder");
  addRunningFlags(command, [
    "--compress",
    "--no-compress",
    "--obfuscate",
    "--split-debug-info",
    "--dump-kernel",
    "--trace",
  ]);
  command.action(async (_entry, _args, flags: RunFlags) => {
    const [[entry, ...more], after] = splitAtDashes(command);
    const scratch = createScratch(tmpdir(), "dart-build-run-");
    reserveStdout();
    process.exitCode = await run(entry, [...more, ...after], flags, scratch).finally(() =>
      removeScratch(scratch),
    );
  });
}

async function run(
  entry: string | undefined,
  args: string[],
  given: RunFlags,
  scratch: string,
): Promise<number> {
  const { release, observe, observePort, vmFlag, watch, rerun, ...flags } = given;
  const plan = planRun(
    toBuildOptions("debug", entry, flags),
    { release, observe, observePort, vmFlag },
    scratch,
  );
  if (watch) return (await import("../run/watch.ts")).runAndWatch({ ...plan, args, scratch, rerun }, flags);
  const result = await reportedBuild(plan.options, { ...flags, quiet: true });
  const stop = onSignals((name, fromKeyboard) => fromKeyboard || program.signal(name));
  const program = new RunningProgram([...launchCommand(result, plan.vmFlags), ...args], "inherit");
  return program.ended.finally(stop);
}
