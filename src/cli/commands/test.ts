import { type Command, Option } from "commander";
import { runTests, type TestRequest, watchTests } from "../../commands/test/index.ts";
import { addRunningFlags, type BuildFlags, splitAtDashes, toBuildOptions } from "../build-flags.ts";
import { interruptible } from "../interrupt.ts";
import { printProblem } from "../render/diagnostic.ts";
import { repeats } from "../render/repeats.ts";
import { printStatus, showList } from "../render/status.ts";
import { reserveStdout } from "../render/stdout.ts";
import { printTestPlan, printTestSummary, showRerunFlags, stepPrinter } from "../render/tests.ts";
import { showPath } from "../render/text.ts";

type TestFlags = BuildFlags & Partial<Record<"affected" | "watch" | "coverage", boolean>>;

export function register(program: Command): void {
  const command = program
    .command("test")
    .description("run the tests with the config's transforms, defines and generators")
    .usage("[options] [paths...] [-- runner arguments...]")
    .argument("[paths...]", "files or folders (default: all tests of the package or workspace)")
    .option("--affected", "skip a suite that has passed with the same code, arguments and data")
    .option("-w, --watch", "after each change, run the suites that it affects")
    .addOption(new Option("--coverage", "write coverage/lcov.info").conflicts(["affected", "watch"]));
  addRunningFlags(command, ["--flutter-sdk", "--enforce-lockfile", "--jobs"]);
  command.action((_, { affected, watch, coverage, ...flags }: TestFlags) =>
    interruptible(async (signal) => {
      const writers = { stdout: reserveStdout(), stderr: process.stderr.write.bind(process.stderr) };
      const [paths, runnerArgs] = splitAtDashes(command);
      const options = toBuildOptions("debug", undefined, flags);
      const rerunFlags = showRerunFlags(flags);
      const request: TestRequest = {
        ...{ paths, runnerArgs, affected, coverage, rerunFlags },
        options: {
          ...options,
          signal,
          onEvent: stepPrinter(flags),
        },
        listener: {
          onPlan(plan) {
            repeats.summarize();
            printTestPlan(plan, affected === true);
          },
          onDiagnostic: printProblem,
          onOutput: (stream, chunk) => void writers[stream](chunk),
        },
        onResults: (results) => printTestSummary(results, rerunFlags, runnerArgs),
      };
      const onChange = (changed: readonly string[]): void =>
        printStatus(`Changed: ${showList(changed.map(showPath))}`);
      const onIdle = (): void => printStatus("Watching for changes.");
      const run = watch ? watchTests(request, { onChange, onIdle }).closed.then(() => 0) : runTests(request);
      process.exitCode = await run.finally(() => signal.throwIfAborted());
    }),
  );
}
